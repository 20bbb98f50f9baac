"""Carry each seat's record from one question to the next."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from baremem.trust.library import Trust
from kairos.records.questions import Answer, Question

_HEARD = 0.5
"""A seat is heard while its reliability is at least this share of the best seat's."""


@dataclass(frozen=True)
class Repute:
    """What the records say before a question's outcome is known."""

    audible: tuple[str, ...]
    answer: Answer | None
    """The choice among the first answers."""


def reputes(
    questions: Sequence[Question], first: Mapping[str, Mapping[str, Answer | None]], verified: Container[str]
) -> Iterator[Repute]:
    """The record is that of the answers given alone. No seat can borrow one, and no debate has to wait for another."""
    trust = Trust()
    for question in questions:
        choice = trust.choose(first[question.id], None, question.text, range(len(question.options)))
        least = _HEARD * max(
            (each for name, each in choice.reliabilities.items() if first[question.id][name] is not None), default=0
        )
        yield Repute(tuple(name for name, each in choice.reliabilities.items() if each >= least), choice.answer)
        if question.id in verified:
            trust.update(choice, question.answer)
