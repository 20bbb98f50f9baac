import pytest

from kairos.agents.decoding import Decoding
from kairos.agents.reader import Ask, Reader
from kairos.answers.choice import extract_answer
from kairos.answers.thinking import holds_thought, visible_text
from kairos.models.base import Model, ignore
from kairos.records.questions import Task
from kairos.records.requests import Reply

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
        ("analysisDraft.assistantcommentary to=python 1+1assistantanalysisTwo.assistantfinalsaid", "said"),
        ("analysis of variance", "analysis of variance"),
        ("analysis", "analysis"),
        ("<reasoning>draft</reasoning>said", "said"),
        ("said <reasoning>why</reasoning>", "said <reasoning>why</reasoning>"),
        ("draft</thought>said", "said"),
        ("<|channel>thought\n<channel|>said<turn|>", "said"),
        ("<|think|>draft<|/think|>said", "said"),
        ("<seed:think>draft</seed:think>said<seed:eos>", "said"),
        ("<|START_THINKING|>draft<|END_THINKING|><|START_RESPONSE|>said<|END_RESPONSE|>", "said"),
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


TASK = Task("Which has white bark?", ("Oak", "Birch", "Maple"))
FAMILIES = pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<unused94>thought\n", "<unused95>"),
        ("<seed:think>", "</seed:think>"),
        ("<thought>", "</thought>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|inner_prefix|>", "<|inner_suffix|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
    ],
)


class Replying(Model):
    name, thinks = "replying", None

    def __init__(self, *texts, capabilities=()):
        self.texts, self.prompts, self.capabilities = list(texts), [], frozenset(capabilities)

    def identity(self):
        return {}

    def generate(self, requests, done=ignore):
        self.prompts += [request.prompt for request in requests]
        return [Reply(self.texts.pop(0)) for _ in requests]


@FAMILIES
def test_a_draft_is_never_the_answer(opening, closing):
    draft = f"{opening}The answer is A."
    replies = draft, draft + closing, f"{draft}{closing}B", f"The answer is A.{closing}B"
    assert [extract_answer(reply, TASK.options) for reply in replies] == [None, None, 1, 1]


@FAMILIES
def test_the_probe_sees_the_thought(opening, closing):
    for reply in (f"{opening}We subtract", f"{opening}We subtract.{closing}B"):
        assert Decoding(readout="generate").resolve(Replying(reply)).thinks


def test_an_empty_thought_is_no_sign_of_thinking():
    assert not holds_thought("<|channel>thought\n<channel|>B")


@FAMILIES
@pytest.mark.parametrize("capabilities", [(), ("continue",)])
def test_an_open_thought_is_forced(opening, closing, capabilities):
    model = Replying(f"{opening}The answer is A, or", "Answer: (B)", capabilities=capabilities)
    reader = Reader(model, Decoding(readout="generate", reasoning_model=True))
    (step,) = reader.ask([Ask("key", TASK, reader.layout.prompt(TASK))])
    assert (step.answer, step.replies[0].forced) == (1, True)
    if capabilities:
        assert visible_text(model.prompts[1].begun) == ""
    else:
        assert model.prompts[1].messages[-2].content == "The answer is A, or"
