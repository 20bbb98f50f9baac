"""Loaded questions, and the three disjoint parts that a run takes from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter

from kairos.records.questions import Question
from kairos.seeding import digest


@dataclass(frozen=True)
class Dataset:
    name: str
    questions: list[Question]
    """In file order, with their options unshuffled."""
    notes: list[str] = field(default_factory=list)
    """Sentences that the user should read: skipped rows, duplicates, stand-ins."""
    shares: dict[str, int] = field(default_factory=dict)
    """Each source's weight in a sample. Without them a sample keeps the data's own proportions."""
    capped: bool = False
    """Each share is also the most that its source may give."""


@dataclass(frozen=True)
class Splits:
    name: str
    test: list[Question]
    history: list[Question]
    train: list[Question]
    notes: list[str]

    @cached_property
    def digest(self) -> str:
        """A hash of everything chosen, in order."""
        values = attrgetter(*(each.name for each in fields(Question)))
        return digest([list(map(values, part)) for part in (self.test, self.history, self.train)])


def with_unique_ids(questions: list[Question]) -> list[Question]:
    """Number the later holders of a repeated id: `q7`, `q7#2`."""
    given = {question.id for question in questions}
    uses: Counter[str] = Counter()
    unique = []
    for question in questions:
        uses[question.id] += 1
        if uses[question.id] == 1:
            unique.append(question)
            continue
        while f"{question.id}#{uses[question.id]}" in given:
            uses[question.id] += 1
        unique.append(replace(question, id=f"{question.id}#{uses[question.id]}"))
    return unique


def side_by_side(parts: list[list[Question]]) -> list[Question]:
    """Join several sources, putting each question's source before its id."""
    return with_unique_ids(
        [replace(question, id=f"{question.source}/{question.id}") for part in parts for question in part]
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """Name the first items in a message, and count the rest."""
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join([*items[:most], *more])
