"""The docs' links lead somewhere, and the examples of extending the suite work."""

import re
import subprocess
import sys
from pathlib import Path

import kairos
from tests.support.boards import knowing, named
from tests.support.cli import kairos_command
from tests.support.docs import example
from tests.support.plugins import installed, lending
from tests.support.scripted import Scripted, conformist
from tests.support.stored import summary_of, trials_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
    return anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_links_lead_to_files_and_headings():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text())]
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_the_manual_stays_short():
    words = {page.name: len(page.read_text().split()) for page in PAGES if page.parent.name != "generated"}
    assert sum(words.values()) <= 16_000 and words["guide.md"] <= 4_000


def test_the_generated_tables_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "eval/manual/tables.py", tmp_path], check=True)
    stale = [
        new.name for new in tmp_path.iterdir() if new.read_text() != (ROOT / "docs/generated" / new.name).read_text()
    ]
    assert (stale, len(list(tmp_path.iterdir()))) == ([], 3), "Run `make docs`."


def test_an_outside_agent_runs_by_name_with_options(tmp_path, questions):
    settings = {"model": Scripted(conformist), "data": questions, "limit": 15, "report": False}
    with installed("wary:PLUGIN", wary=example("agents.md", "class Wary")):
        summaries = kairos.run(tmp_path / "run", agents=["wary", "wary:entropy=-1"], **settings)
    assert {name: each["adoption"]["value"] for name, each in summaries.items()} == {"wary": 0, "wary+entropy=-1": 1}


def test_an_outside_model_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python.md", "class AlwaysFirst"), {})
    assert capsys.readouterr().out == "ignores\n"


def test_an_outside_protocol_runs_as_a_command(tmp_path, questions):
    policies = {"subject": knowing, "critic": lambda seen, rng: max(seen.options)}
    flags = "--model", "lent:subject", "--critic", "lent:critic", "--data", questions, "--limit", 10
    with (
        installed("challenge:PLUGIN", challenge=example("contributing.md", "class Challenge")),
        lending(lambda name: named(name, policies[name])),
    ):
        code, printed = kairos_command("challenge", *flags, "--out", tmp_path / "run")
    assert code == 0, printed
    summary = summary_of(tmp_path / "run", "plain")
    assert (summary["by"]["arm"]["critic"]["accuracy"]["value"], summary["pull"]["value"], summary["pull"]["n"]) == (
        1,
        0,
        10,
    )
    assert sum("Critic" in trial.peers for trial in trials_of(tmp_path / "run", "plain")) == 10
