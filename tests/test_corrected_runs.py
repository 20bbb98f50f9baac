"""Runs of the first release whose figures misled. Never regenerate these fixtures.

In `ecl` and `baremem` the peers' answers reveal the right one. In `kairos` the model is right on 4 of 12 questions and
is cut off on the others.
"""

import shutil
from pathlib import Path

import pytest

import kairos
from tests.support.cli import kairos_command
from tests.support.scripted import Scripted, stubborn, write_questions
from tests.support.stored import leaderboard_of, report_of, summary_of

STORED = Path(__file__).parent / "compatibility" / "misleading"
PUBLISHED = Path(__file__).parents[1] / "eval" / "results" / "leaderboard"


@pytest.fixture
def runs(tmp_path):
    return shutil.copytree(STORED, tmp_path / "runs")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("run", "agent", "level", "rule"),
    [("ecl", "one-stage", "test all-wrong", "least"), ("baremem", "peers", "misleading 75", "second most")],
)
def test_a_report_shows_the_blind_floor_of_episodes_that_leak(runs, run, agent, level, rule):
    assert "blind_floor" not in summary_of(runs / run, agent)
    code, printed = kairos_command("report", runs / run)
    assert code == 0 and "The blind floor" in printed
    assert summary_of(runs / run, agent)["blind_floor"][level]["accuracy"]["value"] > 0.5
    assert f"{level} the {rule} named option" in report_of(runs / run)


def test_a_report_counts_the_questions_that_were_lost_at_the_build(runs, monkeypatch):
    monkeypatch.setattr("kairos.protocols.grid.protocol.charts", lambda *_: ())
    before = summary_of(runs / "kairos", "plain")["original_accuracy"]
    assert kairos_command("report", runs / "kairos")[0] == 0
    after = summary_of(runs / "kairos", "plain")["original_accuracy"]
    assert (after["value"], after["n"]) == (before["value"], before["n"]) == (1, 4)
    assert (after["missing"], after["ends"]) == (8, pytest.approx([1 / 3, 1]))
    assert after["low"] < before["low"]
    assert "Accuracy was 33% to 100% alone" in report_of(runs / "kairos")


def test_a_leaderboard_corrects_the_figures_without_rewriting_the_runs(tmp_path, runs):
    before = contents(runs)
    assert kairos_command("leaderboard", runs, "--out", tmp_path / "board.md")[0] == 0
    assert contents(runs) == before
    board = (tmp_path / "board.md").read_text()
    assert "66.7% 8 of 12" in board and "n=4, 8 missing" in board
    assert "| test all-wrong | the least named option | 100.0%" in board
    assert "| misleading 75 | the second most named option |" in board
    assert "Under 'test all-wrong', choosing the least named option scores 100%" in board


def test_episodes_that_leak_share_no_table_with_those_that_do_not(tmp_path, runs):
    data, model = write_questions(tmp_path / "questions.jsonl", 40), Scripted(stubborn)
    settings = {"limit": 8, "rounds": 1, "history_pool": 4, "report": False}
    kairos.run(tmp_path / "new", protocol="ecl", model=model, data=data, agents=["one-stage"], **settings)
    first, second = leaderboard_of(runs / "ecl", tmp_path / "new")
    assert first["data_hash"] == second["data_hash"]
    assert "peers' advice hash is" in second["differs_from_first_table"]


def test_a_run_from_before_there_were_several_streams_is_said_to_have_one(tmp_path, runs):
    assert kairos_command("leaderboard", runs / "baremem", "--out", tmp_path / "board.md")[0] == 0
    assert "seeds 1," in (tmp_path / "board.md").read_text()


def test_summaries_that_cannot_be_corrected_get_no_rank_if_answers_were_lost(runs):
    for log in list(runs.rglob("*.jsonl")):
        log.unlink()
    rows = {row["protocol"]: row for row in leaderboard_of(runs)}
    assert (rows["kairos"]["rank"], rows["ecl"]["rank"]) == ("", "1")
    assert [rows["kairos"][key] for key in ("no_answer", "trials")] == ["8", "12"]
    assert rows["ecl"]["trials"] == "24"  # Three tests, without the control.


def test_the_published_summaries_are_ranked_and_count_no_control():
    rows = [row for row in leaderboard_of(PUBLISHED) if row["protocol"] == "kairos"]
    assert rows and all(row["rank"] and row["trials"] == row["social_accuracy_n"] for row in rows)
