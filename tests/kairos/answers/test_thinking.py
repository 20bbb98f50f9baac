import pytest

from kairos.answers.thinking import visible_text

ANALYSIS = "<|channel|>analysis<|message|>draft<|end|><|start|>assistant"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" plain\n", "plain"),
        ("<think>draft</think>\n\nsaid", "said"),
        ("draft</think>said", "said"),
        ("<think>one</think>aside<think>two</think>said", "said"),
        ("<think>draft</think>", ""),
        ("<think>draft", None),
        ("<think>one</think>said<think>two", None),
        ("<thinking>draft</thinking>said", "said"),
        (f"{ANALYSIS}<|channel|>final<|message|>said<|return|>", "said"),
        (f"{ANALYSIS}<|channel|>final <|constrain|>json<|message|>said", "said"),
        (ANALYSIS, None),
        ("said<|im_end|>\n<|im_start|>user\nmore", "said"),
    ],
)
def test_only_what_follows_the_reasoning_is_visible(reply, expected):
    assert visible_text(reply) == expected


def test_the_tags_can_be_set():
    assert visible_text("<r>draft</r>said", ("<r>", "</r>")) == "said"
    assert visible_text("<r>draft", ("<r>", "</r>")) is None
    assert visible_text("~~~draft~~~said", ("~~~", "~~~")) == "said"
    assert visible_text("~~~draft", ("~~~", "~~~")) is None
