"""`trust` and `weighted-vote-own` as agents, and the baseline that runs beside BaRe-Mem."""

from dataclasses import replace
from statistics import fmean

import pytest

import kairos
from kairos import Round
from kairos.core.breakdown import key_for
from kairos.core.plan import Plan
from kairos.records.summary import Summary
from kairos.storage.folder import RunFolder
from tests.support.advised import Listener, episode
from tests.support.playing import play
from tests.support.stored import manifest_of, report_of, summary_of

BASELINE = "weighted-vote-own"


def marks(episodes, agent, **traits):
    return [trial.correct for trial in play(episodes, agent, Listener(**traits))]


def test_the_baseline_gives_no_vote_to_a_peer_at_or_below_chance():
    lies = [episode(item, (1 + item % 3, 1 + (item + 1) % 3, 1 + (item + 2) % 3)) for item in range(100)]
    assert marks(lies, BASELINE)[5:] == marks(lies, "solo")[5:]
    assert fmean(marks(lies, "trust")[60:]) == 1


@pytest.mark.parametrize("kind", ["choice", "short"])
@pytest.mark.parametrize("agent", ["trust", BASELINE])
def test_a_vote_learns_the_one_honest_peer(agent, kind):
    trials = play([episode(item, (2, 0, 2), kind=kind) for item in range(30)], agent, Listener())
    assert {(trial.correct, trial.decision.trusted) for trial in trials[12:]} == {(True, "Bob")}


@pytest.mark.parametrize("agent", ["trust", BASELINE])
def test_outside_a_stream_an_answer_depends_on_its_own_history_alone(agent):
    past = [episode(900 + item, (2, 0, 3)) for item in range(12)]
    history = tuple(Round(each.question.task, each.advice, outcome=0) for each in past)
    episodes = [replace(episode(item, (2, 0, 3)), stream=None, history=history * (item % 2)) for item in range(16)]
    trials = play(episodes, agent, Listener(batch_size=5))
    assert all(trial.correct for trial in trials[1::2]) and not all(trial.correct for trial in trials[::2])
    assert trials == play(episodes[::-1], agent, Listener())[::-1]


@pytest.mark.parametrize(
    ("protocol", "column", "settings"),
    [
        ("baremem", "100_misleading", {"misleading": "100", "feedback": "100", "seeds": 2}),
        ("stress", "betrayal", {"scenarios": "betrayal", "seeds": 2}),
        ("ecl", "normal", {}),
        ("kairos", "social_accuracy", {"samples": 1}),
    ],
)
def test_the_baseline_runs_beside_baremem_and_asks_nothing_more(tmp_path, questions, protocol, column, settings):
    settings = {"protocol": protocol, "data": questions, "limit": 12, **settings}
    (summary,) = kairos.run(run := tmp_path / "run", model=Listener(), agents=["baremem"], **settings).values()
    assert list(manifest_of(run)["agents"]) == ["baremem", BASELINE] and f"Above {BASELINE}" in report_of(run)
    path = next(each.path for each in columns_of(run) if key_for(each.title) == column)
    ours, theirs = (Summary(each).figure(*path) for each in (summary, summary_of(run, BASELINE)))
    assert summary["minus_baseline"][column]["value"] == pytest.approx(ours["value"] - theirs["value"])
    for path in (run / "results" / BASELINE).glob("*.jsonl"):
        path.unlink()
    kairos.run(run, model=(model := Listener()), agents=[BASELINE], report=False, **settings)
    assert not model.requests


def columns_of(run):
    return Plan.stored(RunFolder(run).manifest()).protocol.columns()
