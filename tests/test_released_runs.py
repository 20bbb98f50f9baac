"""Runs that the first release began and was stopped in. Never regenerate these fixtures.

`finished.json` has what that release went on to do: how many requests each model got, and every trial's answer.
"""

import json
import shutil
from pathlib import Path

import pytest

import kairos
from baremem import Router
from tests.support.advised import Listener
from tests.support.boards import named
from tests.support.crews import Teammate
from tests.support.plugins import lending
from tests.support.scripted import Scripted, noisy
from tests.support.trust import Profiler

STORED = Path(__file__).parent / "compatibility" / "half-finished"
MODELS = {
    "kairos": lambda: Scripted(noisy),
    "ecl-building": Profiler,
    "ecl-uncapped-peers": Profiler,
    "ecl": Profiler,
    "stream": Listener,
    "stress": lambda: "simulated",
    "team": Teammate,
}


def asked(model):
    return len(getattr(model, "requests", getattr(model, "asked", ())))


@pytest.mark.parametrize("name", MODELS)
def test_a_half_finished_run_resumes_without_asking_again(tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "runs"))
    finished = json.loads(Path("finished.json").read_text())[name]
    kept = {path: path.read_bytes() for path in Path(name).rglob("*.jsonl")}
    model, peers = MODELS[name](), {"a": named("a", noisy), "b": named("b", noisy), "worker": Teammate()}
    with lending(peers.get):
        kairos.run(name, model=model, **finished["settings"])
    assert {who: asked(each) for who, each in {"model": model, **peers}.items()} == finished["asked"]
    assert all(path.read_bytes().startswith(stored) for path, stored in kept.items())
    trials = kairos.load_trials(name).fillna({"answer": ""})
    assert {f"{row.agent} {row.id}": row.answer for row in trials.itertuples()} == finished["answers"]


def test_a_stored_router_opens_with_what_it_learned():
    router = Router(["atlas", "ledger"])
    router.restore(STORED / "router.safetensors")
    expected = json.loads((STORED / "finished.json").read_text())["router"]
    assert len(expected) == 2
    for question, reliabilities in expected.items():
        assert router.reliabilities(question) == pytest.approx(reliabilities)
    assert [router.rank(question)[0] for question in expected] == ["atlas", "ledger"]
