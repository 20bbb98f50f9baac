import csv
import json
import re

import openpyxl
import pytest

from kairos.cli.main import main
from kairos.models.base import Model, ignore
from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings
from kairos.records.requests import Reply
from tests.support.plugins import lending

ROWS = [
    {"id": "sum", "question": "=1+1 minus 7?", "answer": "-5", "kind": "math", "category": "sums", "source": "mine"},
    {"id": "code", "question": "f()?\x07", "answer": "'-ab cd'", "kind": "short", "extra": {"answer_type": "literal"}},
    {"id": "city", "question": "Où est le Louvre?", "answer": "Paris", "kind": "short"},
]


class Guesser(Model):
    name = "guesser"

    def __init__(self, answers, pending=()):
        self.answers, self.pending, self.asked = answers, pending, 0

    def identity(self):
        return {"answers": self.answers}

    def generate(self, requests, done=ignore):
        self.asked += len(requests)
        return [
            Reply("", "pending") if each.sample in self.pending else Reply(f"Final answer: {self.answers[each.sample]}")
            for each in requests
        ]


@pytest.fixture
def data(capsys, monkeypatch, tmp_path):
    """Run `kairos data ...` in a folder that holds open.jsonl, and return all that it printed."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "open.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))

    def run(command, code=0):
        with pytest.raises(SystemExit) as stopped:
            main(["data", *command.split()])
        printed = "".join(capsys.readouterr())
        assert stopped.value.code == code, printed
        return printed

    return run


def loaded(name="mc.jsonl"):
    return {question.id: question for question in load_questions(DataSettings(data=name)).questions}


def mark(path, marks):
    """Fill in (mark, replacement) from the first row down, and save as another program would."""
    if path.suffix == ".xlsx":
        workbook = openpyxl.load_workbook(path)
        for number, cells in enumerate(marks, 2):
            workbook.active[f"F{number}"], workbook.active[f"G{number}"] = cells
        return workbook.save(path)
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    for row, cells in zip(rows, marks, strict=False):
        row[3], row[5:7] = "04-Mar", cells
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        return csv.writer(file, delimiter=";").writerows([header, *reversed(rows)])


def test_rules_alone_write_a_file_that_loads(data):
    printed = data("convert open.jsonl --out mc.jsonl")
    assert "Wrote 2 questions of 3" in printed
    assert re.search(r"Left out.*'city'.*--model", printed)
    assert re.search(r"longest option +2 ", printed)
    question = loaded()["sum"]
    assert (question.options[question.answer], len(question.options)) == ("-5", 4)
    assert (question.category, question.source, question.extra["reviewed"]) == ("sums", "mine", False)


def test_a_model_proposes_and_an_interrupted_conversion_resumes(data, tmp_path):
    answers = ["paris", "Lyon", "nice", "Lille", "12"]
    models = [Guesser(answers, pending=[4]), Guesser(answers), Guesser(["Metz", "Brest", "Caen", "1", "2"])]
    waiting = iter(models)
    command = "convert --data open.jsonl --model lent:guesser --samples 5 --out mc.jsonl"
    with lending(lambda name: next(waiting)):
        assert "run the same command again" in data(command, code=3)
        assert not (tmp_path / "mc.jsonl").exists()
        assert "ok 15" in data(command)
        assert models[1].asked == 3
        assert sorted(loaded()["city"].options) == ["Lille", "Lyon", "Nice", "Paris"]
        assert "12" in loaded()["sum"].options
        data(command)
        assert "Metz" in loaded()["city"].options


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_the_review_round_trip(data, tmp_path, name):
    data("convert open.jsonl --out mc.jsonl")
    rejected = loaded()["code"].extra["conversion"]["distractors"][0]["text"]
    data(f"review-export mc.jsonl --out {name}")
    mark(
        tmp_path / name, [("Accept ", ""), ("edit", "-40"), ("accept", ""), ("reject", ""), ("edit", '"-x"'), ("", "")]
    )
    assert "Questions reviewed: 1 of 2" in data(f"review-import mc.jsonl {name}")
    after = loaded()
    assert [(each.extra["reviewed"], len(each.options)) for each in after.values()] == [(True, 4), (False, 4)]
    assert [each.options[each.answer] for each in after.values()] == ["-5", "'-ab cd'"]
    assert "-40" in after["sum"].options
    assert "'-x'" in after["code"].options
    assert rejected not in after["code"].options
    data(f"review-import mc.jsonl {name}")
    assert loaded() == after
    data(f"review-export mc.jsonl --out second-{name}")
    mark(tmp_path / f"second-{name}", [("accept", "")] * 6)
    assert "Questions reviewed: 2 of 2" in data(f"review-import mc.jsonl second-{name}")
    assert "review marks that would be lost" in data("convert open.jsonl --out mc.jsonl", code=2)


def test_cells_that_begin_like_formulas_stay_text(data, tmp_path):
    data("convert open.jsonl --out mc.jsonl")
    data("review-export mc.jsonl --out sheet.csv")
    data("review-export mc.jsonl --out sheet.xlsx")
    rows = list(csv.reader((tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][1:3] == ["'=1+1 minus 7?", "'-5"]
    cells = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active[2][1:3]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1 minus 7?", "s"), ("-5", "s")]


def test_every_bad_mark_is_named_and_nothing_changes(data, tmp_path):
    data("convert open.jsonl --out mc.jsonl")
    data("review-export mc.jsonl --out sheet.xlsx")
    before = loaded()
    assert "has no marks" in data("review-import mc.jsonl sheet.xlsx", code=2)
    mark(tmp_path / "sheet.xlsx", [("yep", ""), ("edit", "-5.0"), ("edit", ""), ("edit", "ab'"), ("accept", "")])
    printed = data("review-import mc.jsonl sheet.xlsx", code=2)
    for fault in (
        "2: its mark is 'yep'",
        "3: its replacement equals the gold",
        "4: a replacement",
        "5: its replacement",
    ):
        assert f"row {fault}" in printed
    assert loaded() == before
    data("convert open.jsonl --out other.jsonl --seed 5")
    assert "matches no distractor" in data("review-import other.jsonl sheet.xlsx", code=2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert open.jsonl --out open.jsonl", "is not a converted file"),
        ("convert open.jsonl --out new.csv", ".jsonl"),
        ("convert --out new.jsonl", "Name the questions"),
        ("convert open.jsonl --out new.jsonl --samples 3", "--samples has no effect"),
        ("convert open.jsonl --out new.jsonl --options 1", "Invalid value for '--options'"),
        ("convert mc.jsonl --out new.jsonl", "nothing to convert"),
        ("review-export open.jsonl --out new.csv", "no converted questions"),
        ("review-export missing.jsonl --out new.csv", "There is no file"),
        ("review-export mc.jsonl --out new.ods", ".csv or .xlsx"),
        ("review-export mc.jsonl --out sheet.csv", "may hold someone's marks"),
        ("review-import mc.jsonl open.jsonl", "lacks the columns"),
    ],
)
def test_refusals_lose_nothing(data, tmp_path, command, message):
    data("convert open.jsonl --out mc.jsonl")
    data("review-export mc.jsonl --out sheet.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in data(command, code=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
