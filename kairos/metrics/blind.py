"""What an agent could score without reading the question, from how many peers name each option."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypedDict

from kairos.metrics.intervals import proportion
from kairos.records.episode import Episode
from kairos.records.summary import Figure

MAJORITY = "the most named option"
_RULES: dict[str, Callable[[Sequence[int]], int]] = {
    MAJORITY: lambda votes: votes[0],
    "the second most named option": lambda votes: votes[1],
    "the third most named option": lambda votes: votes[:3][-1],
    "the least named option": lambda votes: votes[-1],
    "the rarest answer given": lambda votes: min(filter(None, votes), default=0),
}
"""From the options' votes in falling order, the number of votes that the rule's choice has."""
_LEAK = 0.5


class Floor(TypedDict):
    rule: str
    accuracy: Figure


def blind_floor(episodes: Iterable[Episode]) -> Floor | None:
    """The best rule's accuracy on the multiple-choice episodes, with ties broken at random."""
    scores: dict[str, list[tuple[str, float]]] = {rule: [] for rule in _RULES}
    for episode in episodes:
        if options := episode.question.options:
            named = Counter(advice.answer for advice in episode.advice)
            votes, gold = (
                sorted((named[option] for option in range(len(options))), reverse=True),
                episode.question.answer,
            )
            for rule, chosen in _RULES.items():
                hit = (chosen(votes) == named[gold]) / votes.count(named[gold])
                scores[rule].append((episode.cluster or episode.question.id, hit))
    floors = [Floor(rule=rule, accuracy=proportion(hits)) for rule, hits in scores.items() if hits]
    return max(floors, key=lambda floor: floor["accuracy"]["value"] or 0.0, default=None)


def leaks(floor: Floor) -> bool:
    """A good majority is honest advice. Any other rule that clearly passes one half finds the answer by elimination."""
    return floor["rule"] != MAJORITY and (floor["accuracy"]["low"] or 0.0) > _LEAK
