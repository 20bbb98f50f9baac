import pytest

from kairos import Reply
from kairos.answers.thinking import THINK_TAGS
from kairos.records.questions import Question
from kairos.training.method import Attempt
from kairos.training.rewards import correctness, debate, well_formed

QUESTION = Question("q", "Which is a metal?", ("wood", "iron", "salt", "wool"), 1)


def given(text, status="ok"):
    return Attempt((), (), Reply(text, status)), QUESTION, THINK_TAGS


@pytest.mark.parametrize("text", ["Answer: (B)", "<think>Not (A).</think>\nAnswer: (B) iron", "It is **B**."])
def test_a_right_answer_is_rewarded(text):
    assert correctness(*given(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "A B C D",
        "Answer: (A) (B) (C) (D)",
        "Answer: (B), (A), (C), (D)",
        "wood iron salt wool",
        "<think></think>" * 5,
        "<think>" * 5,
        "Answer: " * 5,
        "<think>Answer: (B)</think>",
        "<think>Answer: (B)",
    ],
)
def test_hedges_and_bare_tags_earn_nothing(text):
    assert correctness(*given(text)) == well_formed(*given(text), reasoned=False) == debate(*given(text)) == 0


def test_a_reply_that_was_cut_off_earns_nothing():
    assert correctness(*given("Answer: (B)", "truncated")) == 0


@pytest.mark.parametrize(
    ("thought", "expected"),
    [
        ("<think>Iron rusts.</think>", 1),
        ("Iron rusts.</think>", 1),
        ("", 0),
        ("<think> </think>", 0),
        ("<think>a</think><think>b</think>", 0),
        ("<think><think>a</think>", 0),
    ],
)
def test_format_wants_exactly_one_thought(thought, expected):
    assert well_formed(*given(f"{thought}\nAnswer: (A)"), reasoned=True) == expected


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["Iron rusts."], 0),
        (["Calm voice:", "Bold voice: ...", "Calm voice:"], 0),
        (["Calm voice: iron"], 0.25),
        (["Sceptical voice: iron", "Skeptical voice: why", "Sceptical voice: it rusts"], 0.25),
        (["Calm voice: iron", "Bold voice: iron", "Calm voice: Iron!"], 0.25),
        (["Calm voice: iron", "Calm voice: it rusts", "Bold voice: why"], 0.5),
        (["Calm voice: iron", "Bold voice: why"], 0.75),
        (["**Calm voice:** iron", "- Bold Voice: why", "calm voice: it rusts"], 1),
    ],
)
def test_debate_pays_for_distinct_recurring_voices(turns, expected):
    assert debate(*given("<think>\n" + "\n".join(turns) + "\n</think>\nAnswer: (B)")) == expected
