"""What the first release stored must open whole in every later one. Never regenerate these fixtures."""

import shutil
from pathlib import Path

import pytest

import kairos
from baremem import Consultant, Trust
from baremem.storage import SavedMemory
from kairos.storage.files import Lines
from kairos.storage.journal import JournalEntry
from tests.support.cli import kairos_command
from tests.support.stored import manifest_of, summary_of

STORED = Path(__file__).parent / "compatibility" / "format-1"


def values(summary, path=()):
    """Every figure's value and denominator. Intervals may be corrected, and new figures added."""
    if isinstance(summary, dict) and "value" in summary:
        yield path, (summary["value"], summary["n"])
    elif isinstance(summary, dict):
        for key, inner in summary.items():
            yield from values(inner, (*path, key))


@pytest.mark.parametrize("protocol", ["kairos", "ecl", "baremem"])
def test_a_stored_run_opens_and_gives_its_figures_again(tmp_path, protocol):
    stored, copy = STORED / protocol, shutil.copytree(STORED / protocol, tmp_path / "run")
    journal = copy / "replies.jsonl"
    assert len(list(Lines(journal, JournalEntry))) == len(journal.read_text().splitlines()) > 0
    code, printed = kairos_command("rescore", copy)
    assert code == 0 and f"Read {len(kairos.load_trials(stored))} trials again; 0 answers changed." in printed
    for agent in manifest_of(stored)["agents"]:
        before = dict(values(summary_of(stored, agent)))
        assert before
        assert before.items() <= dict(values(summary_of(copy, agent))).items()


def test_stored_runs_make_a_report_and_a_leaderboard(tmp_path):
    runs = shutil.copytree(STORED, tmp_path / "runs")
    assert kairos_command("report", runs / "kairos")[0] == 0
    assert kairos_command("leaderboard", runs, "--out", tmp_path / "board.md")[0] == 0
    assert "smollm2-135m" in (tmp_path / "board.md").read_text()


def test_a_stored_memory_opens():
    assert SavedMemory(STORED / "memory.safetensors").facts["answered"] == 3


@pytest.mark.real_model
def test_a_stored_memory_goes_on_from_what_it_learned():
    agent = Consultant.load(STORED / "memory.safetensors")
    result = agent.answer("What do bees make?", {"ada": "honey", "bob": "milk"}, options=["honey", "milk"])
    assert result.id == "4"
    assert result.reliabilities["ada"] > 0.6 > 0.4 > result.reliabilities["bob"]


def test_a_stored_trust_goes_on_from_what_it_learned():
    trust = Trust.load(STORED.parent / "trust-1.safetensors")
    choice = trust.choose({"ada": "x", "bob": "y"}, own="y", question="A new question?")
    assert (trust.counts("ada"), choice.answer) == ((12, 0), "x")
