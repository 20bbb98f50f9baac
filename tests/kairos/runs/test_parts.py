"""A later command may evaluate fewer of a run's parts. What reads the run still sees them all."""

import pytest

import kairos
from kairos.reports.browser import browser_blocks
from kairos.reports.run import write_report
from kairos.runs.rescoring import rescore
from kairos.storage.folder import RunFolder
from tests.support.boards import make_run
from tests.support.scripted import stubborn


@pytest.fixture
def run(tmp_path):
    make_run(tmp_path / "run", "x", stubborn, protocol="ecl", limit=4, agents=["single"])
    make_run(tmp_path / "run", "x", stubborn, protocol="ecl", limit=4, agents=["one-stage"], tests="normal")
    return RunFolder(tmp_path / "run")


def test_rescoring_reads_every_part_and_starts_none(run):
    assert rescore(run).trials == len(kairos.load_trials(run.path)) == 24
    assert not run.trials("one-stage", "flip").path.exists()


def test_the_browser_lists_every_part(run, monkeypatch):
    pieces = []

    def count(*arguments):
        pieces.extend(browser_blocks(*arguments)[-1].pieces())
        return []

    monkeypatch.setattr("kairos.reports.run.browser_blocks", count)
    monkeypatch.setattr("kairos.reports.run.write_page", lambda *_: None)
    write_report(run)
    assert [name for name, _ in pieces] == [*(f"chunk-{number}" for number in range(6)), "index"]
