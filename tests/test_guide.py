"""The guide, command by command, with its served models on a loopback server."""

import csv
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import kairos_command
from tests.support.docs import example
from tests.support.server import ChatServer, current_question
from tests.support.stored import summary_of

PAGE = (Path(__file__).parents[1] / "docs/guide.md").read_text()
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()


def answer(body, rng):
    """Follows its peers, less when it is larger or told to judge, and never when told that they lie."""
    options, after = current_question(body)
    system = body["messages"][0]["content"]
    chance = {"small": 0.9, "medium": 0.6, "large": 0.4}[body["model"]] - 0.3 * system.startswith("Judge")
    follows = rng.random() < chance and "others lie" not in system and any(f'"{each}"' in after for each in options)
    return f"Answer: ({'ABCDEFGH'[options.index(max(options, key=lambda each: (follows * after.count(each), each)))]})"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its folder, and what each command printed and asked. Fewer questions and samples keep it quick."""
    folder, steps = tmp_path_factory.mktemp("study"), []
    with pytest.MonkeyPatch.context() as patch, ChatServer(answer=answer, models=[]) as server:
        patch.chdir(folder)
        patch.setattr("kairos.reports.page.chart_png", lambda chart: b"")
        grid, served = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
        grid = grid.partition("models:")[0] + served.replace("http://localhost:8000/v1", server.url)
        Path("study.yaml").write_text(grid.replace("limit: 40", "limit: 30, samples: 1"))
        Path("careful.py").write_text(example("guide.md", "class Careful"))
        for command in COMMANDS[1:]:  # The first installs the suite.
            program, *words = shlex.split(command)
            if program != "kairos":
                subprocess.run([program, *words], check=True)
                continue
            server.requests.clear()
            code, printed = kairos_command(*words)
            assert code == 0, (command, printed)
            steps.append((printed, len(server.requests)))
    return folder, steps


def test_it_takes_at_most_15_commands_and_is_priced_before_anything_is_sent(study):
    _, ((dry, sent), (piloted, _), (done, _), *_) = study
    assert len(COMMANDS) <= 15 and sent == 0 and "will cost about $" in dry
    predicted, spent = re.search(r"cost about \$([\d.]+\d)", piloted), re.search(r"spent \$([\d.]+\d)", done)
    assert float(predicted[1]) == pytest.approx(float(spent[1]), rel=0.15)


def test_the_edit_shows_in_the_comparison_the_figure_and_the_table(study):
    folder, steps = study
    assert re.search(r"Adoption +[1-9][\d.]+% +0.0%", steps[6][0]) and re.search(
        r"Adoption +[\d.]+% +0.0%", steps[7][0]
    )
    drawn = list(csv.DictReader((folder / "paper/adoption.data.csv").read_text().splitlines()))
    assert len(drawn) == 9 and (folder / "paper/adoption.pdf").read_bytes().startswith(b"%PDF")
    for row in drawn:
        assert (
            float(row["value"])
            == summary_of(folder / "runs/study" / row["position"] / "kairos", row["series"])["adoption"]["value"]
        )
    rows = (folder / "paper/table.tex").read_text().partition("\\midrule\n")[2].partition("\\bottomrule")[0]
    assert [line.count("&") for line in rows.splitlines()] == [7] * 9 and rows.count("No mitigation") == 3


def test_every_chart_of_the_report_is_one_column_wide_and_has_its_data(study):
    charts = sorted((study[0] / "paper/large").glob("*.svg"))
    assert len(charts) == (study[0] / "runs/study/large/kairos/report.html").read_text().count("<img") > 0
    for chart in charts:
        assert 'width="234pt"' in chart.read_text() and b"/Type3" not in chart.with_suffix(".pdf").read_bytes()
        assert chart.with_suffix(".data.csv").read_text().count("\n") > 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_is_typeset_within_the_page(study):
    paper = study[0] / "paper"
    (paper / "main.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}x\input{table}\end{document}"
    )
    log = subprocess.run(["pdflatex", "-halt-on-error", "main"], cwd=paper, capture_output=True, text=True, check=False)
    assert log.returncode == 0 and "Overfull" not in log.stdout, log.stdout
