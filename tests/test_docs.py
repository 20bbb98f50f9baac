"""The docs' links lead somewhere, and the examples of extending the suite work."""

import re
from pathlib import Path

import pytest

import kairos
from kairos.registry import registry
from tests.support.scripted import Scripted, conformist

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def example(containing):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.fixture
def wary_installed(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "wary-1.dist-info").mkdir(parents=True)
    (site / "wary.py").write_text(example("class Wary"))
    (site / "wary-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: wary\nVersion: 1\n")
    (site / "wary-1.dist-info/entry_points.txt").write_text("[kairos.plugins]\nwary = wary:PLUGIN\n")
    monkeypatch.syspath_prepend(site)
    registry.cache_clear()
    yield
    registry.cache_clear()


@pytest.mark.usefixtures("wary_installed")
def test_an_outside_agent_runs_by_name_with_options(tmp_path, questions):
    settings = {"model": Scripted(conformist), "data": questions, "limit": 15, "report": False}
    summaries = kairos.run(tmp_path / "run", agents=["wary", "wary:entropy=-1"], **settings)
    assert {name: each["adoption"]["value"] for name, each in summaries.items()} == {"wary": 0, "wary+entropy=-1": 1}


def test_an_outside_model_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("class AlwaysFirst"), {})
    assert capsys.readouterr().out == "none\n"
