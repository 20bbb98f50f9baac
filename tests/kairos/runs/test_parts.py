"""A later command may evaluate fewer of a run's parts. What reads the run still sees them all."""

import re

import pytest

import kairos
from tests.support.boards import make_run
from tests.support.cli import kairos_command
from tests.support.scripted import stubborn


@pytest.fixture
def run(tmp_path):
    make_run(tmp_path / "run", "x", stubborn, protocol="ecl", limit=4, agents=["single"])
    make_run(tmp_path / "run", "x", stubborn, protocol="ecl", limit=4, agents=["one-stage"], tests="normal")
    return tmp_path / "run"


def test_rescoring_reads_every_part_and_starts_none(run):
    assert "Read 24 trials again" in kairos_command("rescore", run)[1]
    assert len(kairos.load_trials(run)) == 24
    assert not (run / "results/one-stage/flip.jsonl").exists()


def test_the_browser_lists_every_part(run):
    assert kairos_command("report", run)[0] == 0
    pieces = re.findall(r'id="data-([\w-]+)"', (run / "report.html").read_text())
    assert pieces == [*(f"chunk-{number}" for number in range(6)), "index"]
