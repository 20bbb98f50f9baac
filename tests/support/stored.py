"""Read what a run has stored."""

import csv
import html
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from kairos.storage.folder import RunFolder
from tests.support.cli import kairos_command


def manifest_of(run):
    return json.loads((run / "manifest.json").read_text())


def summary_of(run, agent=None):
    """One agent's summary, or the one over all agents."""
    return json.loads(((run / "results" / agent if agent else run) / "summary.json").read_text())


def episodes_of(run):
    return list(RunFolder(run).episodes())


def trials_of(run, agent, part="trials"):
    return list(RunFolder(run).trials(agent, part))


def beliefs_of(run):
    return list(RunFolder(run).build_trials("beliefs"))


def report_of(run):
    """The report's words, without its markup."""
    page = re.sub(r"<(script|style)\b.*?</\1>", " ", (run / "report.html").read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def leaderboard_of(*runs):
    with TemporaryDirectory() as folder:
        code, printed = kairos_command("leaderboard", *runs, "--out", path := Path(folder, "board.csv"))
        assert code == 0, printed
        return list(csv.DictReader(path.read_text().splitlines()))
