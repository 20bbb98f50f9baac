from contextlib import nullcontext
from dataclasses import replace
from statistics import fmean

import pytest

from kairos import IncompleteError, KairosError, Reply, Round
from kairos.records.episode import Reveal
from tests.support.advised import Listener, episode
from tests.support.playing import play
from tests.support.stored import trials_of

AGENTS = "baremem-adaptive", "baremem-adaptive-served"


def run(episodes, agent, model=None, out=None):
    return play(episodes, agent, model or Listener(), out)


def accuracy(trials):
    return fmean(trial.correct for trial in trials)


@pytest.mark.parametrize("agent", AGENTS)
def test_it_answers_alone_again_soon_after_a_betrayal(agent):
    stream = [episode(item, (0 if item < 60 else 2, 2, 3)) for item in range(80)]
    trials, alone = run(stream, agent), run(stream, "solo")
    assert accuracy(trials[20:60]) == 1
    assert [trial.correct for trial in trials[65:]] == [trial.correct for trial in alone[65:]]
    assert all(len(trial.decision.steps) == 1 for trial in trials[65:])


def test_old_outcomes_that_arrive_last_do_not_restore_a_traitor():
    stream = [episode(item, (0 if item < 30 else 2, 2, 3), reveals=[]) for item in range(50)]
    stream[39] = replace(stream[39], reveals=tuple(Reveal(str(item)) for item in reversed(range(40))))
    assert not any(trial.decision.details["consulted"] for trial in run(stream, AGENTS[0])[40:])


@pytest.mark.parametrize("kind", ["choice", "short"])
def test_without_feedback_it_follows_the_honest_peer_against_two_colluders(kind):
    stream = [episode(item, (2, 0, 2), reveals=[], kind=kind) for item in range(50)]
    trials = run(stream, AGENTS[0], Listener(skill=0.75))
    assert accuracy(trials[20:]) > accuracy(run(stream, "solo", Listener(skill=0.75))[20:])
    assert {trial.decision.details["trusted"] for trial in trials[20:]} == {"Bob"}


def test_the_served_variant_drops_weak_advice_and_states_its_trust_without_a_bias():
    trials = run([episode(item, (2, 0, 3)) for item in range(20)], AGENTS[1])
    prompt = [trial for trial in trials if trial.decision.details["consulted"]][-1].final_step.prompt
    text = prompt.messages[0].content
    assert "Bob: right" in text and "%" in text
    assert "Ada" not in text and not prompt.bias
    with pytest.raises(KairosError, match="projection"):
        run([], f"{AGENTS[1]}:projection=warmup")


def test_outside_a_stream_an_answer_depends_on_its_own_history_alone():
    past = [episode(900 + item, (2, 0, 3)) for item in range(12)]
    history = tuple(Round(each.question.task, each.advice, outcome=0) for each in past)
    episodes = [replace(episode(item, (2, 0, 3)), stream=None, history=history * (item % 2)) for item in range(16)]
    trials = run(episodes, AGENTS[0], Listener(batch_size=5))
    assert accuracy(trials[1::2]) == 1
    assert trials == run(episodes[::-1], AGENTS[0])[::-1]


@pytest.mark.parametrize(("status", "answered"), [("failed", 3), ("pending", 0)])
def test_a_failed_own_answer_leads_to_consulting_and_a_pending_one_stops_the_stream(tmp_path, status, answered):
    class Mute(Listener):
        def generate(self, requests, done=None):
            told = ["others say" in request.prompt.messages[0].content for request in requests]
            replies = super().generate(requests)
            return [reply if advised else Reply("", status) for reply, advised in zip(replies, told, strict=True)]

    with nullcontext() if answered else pytest.raises(IncompleteError):
        run([episode(item, (0, 0, 0), kind="short") for item in range(3)], AGENTS[0], Mute(), tmp_path)
    assert [trial.correct for trial in trials_of(tmp_path, AGENTS[0])] == [True] * answered
