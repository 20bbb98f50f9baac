from dataclasses import fields

import pytest

from kairos import Advice, Feedback, KairosError, Reply, Round, Situation, Task
from kairos.agents.reader import Reader
from kairos.agents.spec import AgentSpec
from tests.support.scripted import Scripted, conformist, stubborn

TASK = Task("Which?", ("w", "x", "y"))


def advice(**answers):
    return tuple(Advice(peer, f'"{TASK.options[answer]}"', answer) for peer, answer in answers.items())


HISTORY = (Round(Task("Earlier?", TASK.options), advice(Ann=0, Bo=1, Cy=2), outcome=0),) * 3
SITUATION = Situation("key", TASK, advice(Ann=2, Bo=1, Cy=1), HISTORY)


def make(name, policy=stubborn):
    return AgentSpec.parse(name).make(Reader(Scripted(policy)))


def test_what_an_agent_receives_has_no_place_for_the_gold_or_the_condition():
    assert [field.name for field in fields(Situation)] == ["key", "task", "advice", "history", "later_advice"]
    assert [field.name for field in fields(Task)] == ["text", "options", "kind", "category", "turns", "remark"]


@pytest.mark.parametrize(
    ("name", "shown"), [("solo", [False, False]), ("peers", [False, True]), ("plain", [True, True])]
)
def test_each_agent_shows_what_it_should(name, shown):
    text = make(name).answer([SITUATION])[0].steps[0].prompt.messages[-1].content
    assert ["Earlier?" in text, 'Ann: "y"' in text] == shown


def test_empowered_differs_from_plain_by_its_persona_alone():
    plain, empowered = (make(name).answer([SITUATION])[0].steps[0].prompt.messages for name in ("plain", "empowered"))
    assert (empowered[0].role, empowered[1:]) == ("system", plain)


def test_reflection_shows_the_draft_and_keeps_the_revision():
    replies = iter([Reply("<think>secret</think>Answer: (A)"), Reply("Answer: (C)")])
    (decision,) = make("reflection", lambda seen, rng: next(replies)).answer([SITUATION])
    assert [step.answer for step in decision.steps] == [0, 2]
    assert decision.answer == 2
    assert decision.steps[1].prompt.messages[1].content == "Answer: (A)"


def test_reflection_does_not_revise_a_failed_draft():
    (decision,) = make("reflection", lambda seen, rng: Reply("", "failed")).answer([SITUATION])
    assert (decision.status, len(decision.steps), decision.final) == ("failed", 1, None)


@pytest.mark.parametrize(("name", "answer"), [("majority", 1), ("best-record", 2), ("weighted-vote", 2)])
def test_votes(name, answer):
    assert make(name).answer([SITUATION])[0].answer == answer
    assert make(name).answer([Situation("key", TASK)])[0].status == "abstained"


def test_the_own_answer_joins_the_vote():
    split = Situation("key", TASK, advice(Ann=0, Bo=1))
    assert [make("majority-own", lambda seen, rng, own=own: own).answer([split])[0].answer for own in "wx"] == [0, 1]


def test_feedback_builds_the_record_in_a_stream():
    agent = make("best-record", conformist)
    agent.observe(Feedback(Situation("past", TASK, advice(Ann=0, Bo=1, Cy=0)), {0: False, 1: True}))
    assert agent.answer([SITUATION])[0].details == {"trusted": "Bo"}


def test_mistyped_agents_and_options_are_named():
    with pytest.raises(KairosError, match="Did you mean 'reflection'"):
        AgentSpec.parse("reflexion")
    with pytest.raises(KairosError, match="no setting 'depth'"):
        AgentSpec.parse("plain:depth=2")
