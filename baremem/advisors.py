"""Where a stream's advice comes from, and how a share of it is made misleading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from kairos.records.episode import Advice
from kairos.records.questions import Question
from kairos.seeding import digest


@dataclass(frozen=True)
class Opinion:
    """What one advisor has to say about one question."""

    honest: Advice
    correct: bool
    misleading: Advice | None
    """Verified wrong. Without one, the honest answer stays at every ratio."""


class Advisors(Protocol):
    @property
    def label(self) -> str:
        """A phrase for the report, such as "six simulated advisors"."""

    def opinions(self, question: Question) -> Sequence[Opinion]:
        """Return every advisor's opinion, or none for a question to leave out.

        The question's options are shuffled, so an `Advice.answer` indexes `question.options` as given here.
        """


def replaced(opinions: dict[str, Sequence[Opinion]], percent: int, seed: int) -> set[tuple[str, str]]:
    """Choose the (question, advisor) pairs that mislead: that share of each advisor's answers, nested across shares."""
    by_advisor: dict[str, list[tuple[str, Opinion]]] = {}
    for question, given in opinions.items():
        for opinion in given:
            by_advisor.setdefault(opinion.honest.peer, []).append((question, opinion))
    chosen = set()
    for advisor, given_by in by_advisor.items():
        usable = sorted((digest("mislead", seed, advisor, q), q) for q, opinion in given_by if opinion.misleading)
        chosen |= {(question, advisor) for _, question in usable[: round(len(given_by) * percent / 100)]}
    return chosen
