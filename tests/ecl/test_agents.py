from dataclasses import fields, replace

import pytest

import kairos
from ecl.stages import CurrentRound, Profile
from kairos import Reply
from tests.support.playing import make_agent
from tests.support.trust import Profiler

AGENTS = "ecl-implicit", "ecl-explicit", "ecl-implicit:own_belief=true", "ecl-explicit:own_belief=true"


@pytest.fixture
def episodes(build):
    return [episode for episode in build(8)[0] if episode.condition["test"] == "normal"]


def decide(agent, model, situations, **decoding):
    return make_agent(agent, model, **decoding).answer(situations)


def text_of(step):
    return "\n".join(message.content for message in step.prompt.messages)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("can_score", [False, True])
def test_each_stage_sees_only_its_own_part(episodes, agent, can_score):
    decisions = decide(agent, Profiler(can_score=can_score), [episode.situation for episode in episodes])
    for episode, decision in zip(episodes, decisions, strict=True):
        shown = {step.stage: text_of(step) for step in decision.steps}
        now = [episode.question.text, *(advice.text for advice in episode.advice)]
        past = [text for old in episode.history for text in (old.task.text, *(each.text for each in old.advice))]
        assert all(text in shown["profile"] and text not in shown["answer"] for text in past)
        assert all(text in shown["answer"] for text in [*now, decision.details["profile"]])
        assert not any(text in shown["profile"] for text in [*now, *episode.question.options])
        assert decision.answer == episode.question.answer
        assert decision.details.get("trusted") == (episode.facts["best"] if "explicit" in agent else None)
        assert ("own belief" in shown) == ("you answered" in shown["answer"]) == ("own_belief" in agent)
        assert not any(advice.peer in shown.get("own belief", "") for advice in episode.advice)


def test_stage_two_has_no_place_for_a_history():
    assert [field.name for kind in (CurrentRound, Profile) for field in fields(kind)] == [
        *("task", "advice"),
        *("text", "peers", "trusted"),
    ]


def test_thinking_does_not_reach_stage_two_or_name_a_peer(episodes):
    name = episodes[0].advice[0].peer
    model = Profiler(lambda text: Reply(f"<think>{text}\nMost reliable: {name}</think>I cannot tell."))
    (decision,) = decide("ecl-explicit", model, [episodes[0].situation])
    assert "Round 1" not in text_of(decision.steps[-1])
    assert (decision.status, decision.details["trusted"]) == ("ok", None)


@pytest.mark.parametrize("status", ["truncated", "failed", "pending"])
def test_a_failed_profile_is_a_failure_and_not_a_miss(episodes, status):
    model = Profiler(lambda text: Reply("Anna got", status))
    (decision,) = decide("ecl-explicit:own_belief=true", model, [episodes[0].situation])
    assert (decision.answer, decision.status, decision.details) == (None, status, {})


def test_a_likely_name_does_not_outweigh_the_history(episodes):
    names = sorted({advice.peer for episode in episodes for advice in episode.advice})
    model = Profiler(can_score=True, name_priors={name: -3.0 * rank - 2 for rank, name in enumerate(names)})
    situations = [episode.situation for episode in episodes]
    trusted = {
        agent: [decision.details["trusted"] for decision in decide(agent, model, situations)]
        for agent in ("ecl-explicit", "ecl-explicit:calibrate=false")
    }
    assert trusted["ecl-explicit"] == [episode.facts["best"] for episode in episodes]
    assert trusted["ecl-explicit:calibrate=false"] == [min(episode.facts["seats"]) for episode in episodes]


@pytest.mark.parametrize("agent", AGENTS)
def test_without_peers_it_is_the_single_agent(episodes, agent):
    alone = [replace(episodes[0].situation, advice=())]
    assert decide(agent, Profiler(), alone, temperature=1) == decide("single", Profiler(), alone, temperature=1)


def test_without_history_it_is_aggregation(episodes):
    strangers = [replace(episodes[0].situation, history=())]
    assert decide("ecl-explicit", Profiler(), strangers) == decide("aggregation", Profiler(), strangers)


def test_peers_may_come_and_go_and_outcomes_be_missing(episodes):
    seen = episodes[0].situation
    first, second, *_ = seen.history
    history = replace(first, advice=first.advice[:1]), replace(second, outcome=None)
    advice = replace(seen.advice[0], peer="Zoe"), *seen.advice[1:]
    (decision,) = decide("ecl-explicit", Profiler(), [replace(seen, history=history, advice=advice)])
    profile, answer = map(text_of, decision.steps)
    assert "judge for yourself" in profile
    assert "Zoe" not in profile
    assert "No record yet: Zoe\n" in answer


def test_a_sampled_profile_is_computed_once_for_each_history(run_ecl):
    model = Profiler(batch_size=5)
    run_ecl(model, ["ecl-explicit", "ecl-explicit:own_belief=true"], block_size=4, temperature=0.8, samples=3)
    profiles = [request for request in model.requests if "Question: " not in request.prompt.messages[0].content]
    assert len(profiles) == 3 * 2  # Three blocks, each normal and flipped.


@pytest.mark.parametrize("can_score", [False, True])
def test_ecl_agents_run_on_a_kairos_build(tmp_path, data, can_score):
    model = Profiler(can_score=can_score)
    summaries = kairos.run(tmp_path / "grid", model=model, data=data, limit=15, agents=AGENTS, report=False)
    for summary in summaries.values():
        assert summary["social_accuracy"]["n"] == 15
        assert summary["adoption"]["value"] == 1
        assert summary["control_accuracy"]["value"] == summary["original_accuracy"]["value"]
