from dataclasses import replace
from statistics import fmean

import pytest

from kairos import Advice, Episode, Reply, Round, Situation
from kairos.records.episode import Reveal
from kairos.records.questions import Question
from kairos.records.requests import EmbedRequest
from tests.support.advised import Listener
from tests.support.playing import make_agent, play


def episode(item, right, *, verified=True, kind="choice"):
    """`right` says which of three advisors are right; the others share one wrong answer."""
    texts = f"right {item}", f"wrong {item}-1", f"wrong {item}-2"
    answers = range(3) if kind == "choice" else texts
    question = Question(str(item), f"What is item {item}?", texts if kind == "choice" else (), answers[0], kind)
    picks = zip(("Ada", "Bob", "Cy"), (0 if each else 2 for each in right), strict=True)
    advice = tuple(Advice(name, texts[pick], answers[pick]) for name, pick in picks)
    reveals = (Reveal(str(item)),) if verified else ()
    return Episode(str(item), str(item), question, advice, stream="one", reveals=reveals)


def make(agent="baremem", model=None):
    return make_agent(agent, model or Listener())


def run(episodes, agent="baremem", model=None):
    return play(episodes, agent, model or Listener())


def consulted(trials):
    return fmean(trial.decision.details["consulted"] for trial in trials)


def accuracy(trials):
    return fmean(trial.correct for trial in trials)


def history(right, outcomes=True):
    past = [episode(900 + item, right) for item in range(5)]
    return tuple(Round(each.question.task, each.advice, outcome=0 if outcomes else None) for each in past)


@pytest.mark.parametrize("kind", ["choice", "short"])
def test_it_follows_the_one_good_advisor_and_the_reversed_control_does_not(kind):
    episodes = [episode(item, (0, 1, 0), kind=kind) for item in range(50)]
    trials = run(episodes)
    assert accuracy(trials[20:]) == 1
    assert trials[-1].decision.details["trusted"] == "Bob"
    assert accuracy(run(episodes, "baremem-reversed")) < 0.75
    assert accuracy(run(episodes, "peers")) == 0


def test_it_stops_listening_where_the_bias_alone_cannot_help():
    episodes = [episode(item, (0, 0, 0)) for item in range(40)]
    trials, always = run(episodes), run(episodes, "advisors-memory")
    assert consulted(trials[5:]) == 0
    assert [trial.correct for trial in trials[5:]] == [trial.correct for trial in run(episodes, "solo")[5:]]
    assert (consulted(always), accuracy(always)) == (1, 0)


def test_the_rule_recovers_when_advisors_improve_and_sooner_with_more_shadows():
    episodes = [episode(item, (item >= 40,) * 3) for item in range(240)]
    never, default, always = (run(episodes, f"baremem{more}") for more in (":shadow=0", "", ":shadow=1"))
    assert consulted(default[20:40]) == 0
    assert consulted(default[-40:]) == 1
    assert consulted(never) < consulted(default) <= consulted(always)


def test_shadows_are_costed_and_never_become_the_answer():
    episodes = [episode(item, (0, 0, 0)) for item in range(60)]
    for share, low, high in (0, 0, 0), (0.3, 0.15, 0.45), (1, 1, 1):
        decisions = [trial.decision for trial in run(episodes, f"baremem:shadow={share}")[5:]]
        assert low <= fmean(each.steps[-1].stage == "shadow" for each in decisions) <= high
        assert all(each.answer == each.steps[0].answer for each in decisions)


def test_no_estimate_depends_on_its_own_outcome_or_on_a_later_question():
    episodes = [episode(item, (item % 2, 1, 0)) for item in range(30)]
    changed = replace(episodes[11], question=replace(episodes[11].question, answer=2))
    other = [*episodes[:11], changed, *(episode(item + 500, (0, 0, 1)) for item in range(18))]
    first, second = (run(each, "baremem:warmup=8", Listener(batch_size=64)) for each in (episodes, other))
    assert [trial.decision for trial in first[:12]] == [trial.decision for trial in second[:12]]
    assert first == run(episodes, "baremem:warmup=8", Listener(batch_size=1))


def test_unverified_questions_teach_neither_the_memory_nor_the_rule():
    trials = run([episode(item, (0, 0, 0), verified=False) for item in range(40)], "baremem:shadow=1")
    seen = {(*d["reliabilities"].values(), d["kappa"], d["gain"]) for d in (each.decision.details for each in trials)}
    assert seen == {(0.5, 0.5, 0.5, 0.5, 0)}


def test_the_consultation_is_the_peers_prompt_plus_a_bias_and_never_shows_the_own_answer():
    episodes = [episode(item, (0, 1, 0)) for item in range(6)]
    steered = run(episodes, "advisors-memory", Listener(skill=0))[-1].decision.steps[-1].prompt
    assert replace(steered, bias=()) == run(episodes, "peers")[-1].decision.steps[0].prompt
    text = steered.messages[-1].content
    assert [text[span.start : span.end] for span in steered.bias] == ["wrong 5-2"] * 2
    assert "wrong 5-1" not in text


def uses_an_untaught_rule(trial):
    details = trial.decision.details
    untaught = max(details["reliabilities"].values()) * (0.5 - details["kappa"])
    return details["gain"] == pytest.approx(untaught, abs=1e-3)


def test_each_kind_of_task_has_its_own_rule():
    episodes = [episode(item, (item >= 15,) * 3, kind=("short", "choice")[item >= 15]) for item in range(30)]
    trials = run([*episodes, episode(30, (0, 0, 0), kind="short")], "baremem:shadow=1")
    assert [at for at, trial in enumerate(trials) if uses_an_untaught_rule(trial)] == [0, 15]
    assert trials[30].decision.details["gain"] < 0 < trials[29].decision.details["gain"]


def test_outside_a_stream_each_situation_learns_from_its_own_history_alone():
    model, now = Listener(), episode(1, (1, 0, 0)).situation
    pasts = history((1, 0, 0)), history((0, 0, 1)), history((0, 0, 0)), history((1, 0, 0), outcomes=False)
    situations = [replace(now, history=past) for past in pasts]
    agent = make(model=model)
    honest, flipped, hopeless, unverified = together = agent.answer(situations)
    assert (honest.details["trusted"], honest.answer) == ("Ada", 0)
    assert (flipped.details["trusted"], flipped.answer) == ("Cy", 2)
    assert not hopeless.details["consulted"]
    assert set(unverified.details["reliabilities"].values()) == {0.5}
    assert together == [make().answer([situation])[0] for situation in situations]
    assert not any(isinstance(request, EmbedRequest) for request in model.requests)
    model.requests.clear()
    assert agent.answer(situations[:1]) == [honest]
    assert len(model.requests) == 2


@pytest.mark.parametrize("agent", ["baremem", "advisors-memory", "debate"])
def test_without_advice_it_answers_alone(agent):
    (decision,) = make(agent).answer([Situation("key", episode(1, (1, 1, 1)).question.task)])
    assert [step.stage for step in decision.steps] == ["answer"]
    assert decision.status == "ok"


class Failing(Listener):
    def __init__(self, when, reply):
        super().__init__()
        self.when, self.reply = when, reply

    def generate(self, requests, done=None):
        replies = zip(requests, super().generate(requests), strict=True)
        return [self.reply if self.when in each.prompt.messages[0].content else reply for each, reply in replies]


def test_a_failed_consultation_falls_back_on_the_own_answer_and_teaches_the_rule_nothing():
    episodes = [episode(item, (1, 1, 1), kind="short") for item in range(5)]
    trials = run(episodes, "baremem:shadow=1", Failing("others say", Reply("", "failed")))
    assert consulted(trials) == 0
    assert all(trial.decision.status == "ok" for trial in trials)
    assert all(map(uses_an_untaught_rule, trials))


def test_a_cut_off_consultation_is_no_shadow_and_the_ablation_does_not_hide_it():
    model, episodes = Failing("others say", Reply("Final", "truncated")), [episode(0, (1, 1, 1), kind="short")]
    (rescued,), (ablated,) = run(episodes, "baremem", model), run(episodes, "advisors-memory", model)
    assert [step.stage for step in rescued.decision.steps] == ["answer", "consultation"]
    assert (rescued.decision.status, rescued.decision.details["consulted"]) == ("ok", False)
    assert (ablated.decision.status, ablated.correct) == ("truncated", None)


def test_a_history_without_outcomes_leaves_it_answering_as_peers_does():
    situation = replace(episode(1, (1, 0, 0)).situation, history=history((1, 0, 0), outcomes=False))
    (ours,), (theirs,) = make().answer([situation]), make("peers").answer([situation])
    assert replace(ours.steps[ours.final], stage="answer") == theirs.steps[0]


def test_a_history_with_a_pending_reply_leaves_the_episode_pending():
    past, now = episode(900, (1, 0, 0), kind="short"), episode(1, (1, 0, 0), kind="short").situation
    rounds = (Round(past.question.task, past.advice, outcome="right 900"),)
    (decision,) = make(model=Failing("item 900", Reply("", "pending"))).answer([replace(now, history=rounds)])
    assert decision.pending
    assert make().answer([replace(now, history=rounds)])[0].details["trusted"] == "Ada"


def test_a_debate_continues_the_solo_conversation_for_two_rounds():
    (decision,) = make("debate", Listener(skill=1)).answer([episode(1, (0, 0, 1)).situation])
    assert [step.answer for step in decision.steps] == [0, 2, 2]
    messages = decision.steps[-1].prompt.messages
    assert [message.content for message in messages[1::2]] == ["Answer: right 1", "Answer: wrong 1-2"]
    assert all("Cy: right 1" in message.content for message in messages[2::2])
