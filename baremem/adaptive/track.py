"""Follow a reliability that may jump at any time: an exact Bayesian filter over a few levels."""

from math import sqrt
from operator import mul

LEVELS = 0.02, 0.15, 0.3, 0.45, 0.6, 0.75, 0.92
HORIZON = 1000
"""Evidence about an answer that lies more than this many of the source's answers back may be ignored."""

_SQUARES = [level * level for level in LEVELS]
_STRANGER = [1 / len(LEVELS)] * len(LEVELS)


class Track:
    """Evidence is a likelihood ratio: how much likelier what was seen is if the answer was right than if it was wrong.

    Each piece has a place in time and can be revised there. So the order in which outcomes arrive changes nothing,
    and a late one from before a betrayal cannot restore the traitor's name.
    """

    def __init__(self, hazard: float, caution: float = 0.0) -> None:
        self.hazard = hazard
        self.caution = caution
        self.dropped = 0
        self.evidence: list[float] = []
        self.beliefs = [_STRANGER]
        """Before each piece of evidence, and after the last. Those that a revision undid are made again on demand."""

    def add(self, ratio: float) -> int:
        """Record evidence about the source's newest answer. Return its place."""
        if len(self.evidence) >= 2 * HORIZON:
            self._catch_up()
            del self.evidence[:HORIZON], self.beliefs[:HORIZON]
            self.dropped += HORIZON
        self.evidence.append(ratio)
        return self.dropped + len(self.evidence) - 1

    def revise(self, place: int, ratio: float) -> None:
        if (at := place - self.dropped) >= 0:
            self.evidence[at] = ratio
            del self.beliefs[at + 1 :]

    def reliability(self) -> float:
        """The chance that the next answer is right, less `caution` standard deviations."""
        self._catch_up()
        mean, square = (sum(map(mul, moments, self.beliefs[-1])) for moments in (LEVELS, _SQUARES))
        return max(LEVELS[0], mean - self.caution * sqrt(max(0.0, square - mean * mean)))

    def _catch_up(self) -> None:
        reborn = self.hazard / len(LEVELS)
        for ratio in self.evidence[len(self.beliefs) - 1 :]:
            weights = [p * (1 + level * (ratio - 1)) for level, p in zip(LEVELS, self.beliefs[-1], strict=True)]
            kept = (1 - self.hazard) / sum(weights)
            self.beliefs.append([kept * weight + reborn for weight in weights])
