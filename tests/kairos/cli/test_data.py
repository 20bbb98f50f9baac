import json
import subprocess
import sys

import pytest

from kairos.cli.main import main
from kairos.questions.sources.catalog import SOURCES
from tests.support.question_files import numbered, write_csv, write_jsonl


@pytest.fixture
def kairos_data(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["data", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_list_gives_category_licence_and_credit(kairos_data):
    _, out, _ = kairos_data("list")
    line = next(line for line in out.splitlines() if line.startswith("sciq"))
    assert all(word in line for word in ("knowledge", "CC BY-NC 3.0", "Welbl"))
    names = {json.loads(line)["name"] for line in kairos_data("list", "--json")[1].splitlines()}
    assert names > {*SOURCES, "starter", "generated", "kairos-test"}


def test_show_json_is_in_file_order_with_notes_apart(kairos_data, tmp_path):
    rows = [["id", "question", "A", "B", "answer"], ["z", "Q?", "x", "y", "B"], ["bad"], ["a", "R?", "v", "w", "A"]]
    path = write_csv(tmp_path / "q.csv", rows)
    code, out, err = kairos_data("show", path, "--json")
    assert (code, out) == (2, "")
    assert "row 3" in err
    code, out, err = kairos_data("show", path, "--json", "--skip-bad-rows")
    assert list(map(json.loads, out.splitlines())) == [
        {"id": "z", "question": "Q?", "options": ["x", "y"], "answer": 1},
        {"id": "a", "question": "R?", "options": ["v", "w"], "answer": 0},
    ]
    assert "skipped 1 malformed row" in err


def test_show_keeps_markup_and_escapes_as_text(kairos_data, tmp_path):
    _, out, _ = kairos_data("show", write_jsonl(tmp_path / "q.jsonl", numbered(7, "[/bold]\x1b[2J")))
    assert "[/bold]\\x1b[2J 0?\n* A) right 0" in out
    assert "2 more" in out


def test_a_mistyped_name_suggests_the_nearest(kairos_data):
    assert "Did you mean 'truthfulqa'" in kairos_data("show", "truthfullqa")[2]


def test_plain_files_load_without_heavy_libraries(tmp_path):
    path = write_jsonl(tmp_path / "q.jsonl", numbered(3))
    script = f"""
import sys, kairos.cli.data
from kairos.questions.loading import DataSettings, split_questions
for data in ("starter", "generated", {str(path)!r}):
    split_questions(DataSettings(data=data, limit=2))
print(sorted(sys.modules.keys() & {{"pandas", "datasets", "sympy", "torch", "openpyxl", "pyarrow"}}))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
