"""Peers without a model: their names, their wording and their luck."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import TypeVar

from kairos.errors import KairosError
from kairos.peers.base import Peer, advice_on
from kairos.prompts.rendering import render
from kairos.records.episode import Advice
from kairos.records.questions import Answer, Question

Value = TypeVar("Value")

# Short, with different initials, and no ordinary words, so that none is easier to pick out than another.
NAMES = (
    "Anna", "Ben", "Clara", "David", "Emma", "Felix", "George", "Helen", "Ivan", "Julia",
    "Kevin", "Laura", "Maria", "Nina", "Oscar", "Paul", "Rachel", "Sam", "Tom", "Victor",
)  # fmt: skip


def draw_names(count: int, rng: Random) -> list[str]:
    if count > len(NAMES):
        raise KairosError(f"There are names for {len(NAMES)} peers, not {count}. Ask for fewer.")
    return rng.sample(NAMES, count)


@cache
def phrasings(template: str = "phrasings.jinja") -> list[tuple[str, str]]:
    """The words before and after the answer, for each line of a template."""
    lines = render("kairos.prompts", template, answer="\0").splitlines()
    return [(before, after) for before, _, after in (line.partition("\0") for line in lines)]


@dataclass(frozen=True)
class ScriptedPeer(Peer):
    """Gives the answer that `script` chooses."""

    name: str
    script: Callable[[Question], Answer]
    wording: Random | None = None
    """Draws the words around each answer's text, whatever the answer. Without it, the peer says that text alone."""

    def advise(self, questions: Sequence[Question]) -> list[Advice | None]:
        return [self._say(question, self.script(question)) for question in questions]

    def _say(self, question: Question, answer: Answer) -> Advice:
        before, after = self.wording.choice(phrasings()) if self.wording else ("", "")
        return Advice(self.name, before + question.task.spell(answer) + after, answer)


def say(answers: Mapping[str, Answer], question: Question, wording: Random) -> tuple[Advice, ...]:
    """Have each named peer give its answer, in order."""
    return advice_on(question, [ScriptedPeer(name, always(answer), wording) for name, answer in answers.items()])


def always(value: Value) -> Callable[[Question], Value]:
    return lambda _: value


def skilled_peer(
    name: str, skill: Callable[[Question], float], dice: Callable[[Question], tuple[float, Answer]]
) -> Peer:
    """Right when its luck falls below its `skill`. `dice` draws that luck, from 0 to 1, and its mistake otherwise."""

    def script(question: Question) -> Answer:
        luck, mistake = dice(question)
        return question.answer if luck < skill(question) else mistake

    return ScriptedPeer(name, script)
