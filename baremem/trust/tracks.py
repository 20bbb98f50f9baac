"""Follow reliabilities that may jump at any time: an exact Bayesian filter over a few levels."""

import numpy as np

from baremem.trust.voting import MOST_SOURCES, with_room

LEVELS = np.array([0.02, 0.15, 0.3, 0.45, 0.6, 0.75, 0.92])
HORIZON = 1024
"""Evidence about an answer that lies this many of the source's answers back is not revised."""

_MOMENTS = np.stack([LEVELS, LEVELS**2], axis=1)


class Tracks:
    """Evidence is a likelihood ratio: how much likelier what was seen is if the answer was right than if it was wrong.

    Each piece has a place in time and can be revised there. So the order in which outcomes arrive changes nothing,
    and a late one from before a betrayal cannot restore the traitor's name. A source has `width` tracks side by side.
    """

    def __init__(self, hazard: float, width: int) -> None:
        self._hazard = hazard
        self.evidence = np.zeros((8, 16, width))
        self.beliefs = np.zeros((*self.evidence.shape, len(LEVELS)))
        """Before each piece of evidence, and after the last. Both arrays are by slot, and are rings in time."""
        self.added = np.zeros(MOST_SOURCES, np.int64)
        self.filtered = np.zeros(MOST_SOURCES, np.int64)
        """How many pieces the beliefs rest on. Those that a revision undid are made again on demand."""

    def forget(self, slot: int) -> None:
        self._grow(0, slot)
        self.filtered[slot] = self.added[slot] = 0
        self.beliefs[slot, 0] = 1 / len(LEVELS)

    def add(self, slots: np.ndarray, ratios: np.ndarray | float) -> np.ndarray:
        """Record evidence about each source's newest answer, and return its place."""
        places = self._catch_up(slots)
        self._grow(1, min(int(places.max(initial=0)) + 1, HORIZON - 1))
        self.evidence[slots, places % HORIZON] = ratios
        self.added[slots] = places + 1
        return places

    def revise(self, slots: np.ndarray, places: np.ndarray, ratios: np.ndarray) -> None:
        ages = self.added[slots] - places
        kept = (ages > 0) & (ages < HORIZON)
        slots, places = slots[kept], places[kept]
        self.evidence[slots, places % HORIZON] = ratios[kept, None]
        self.filtered[slots] = np.minimum(self.filtered[slots], places)

    def moments(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the chance that the next answer is right, by source and track."""
        ends = self._catch_up(slots)
        both = self.beliefs[slots, ends % HORIZON] @ _MOMENTS
        mean = both[..., 0]
        return mean, np.sqrt(np.maximum(0.0, both[..., 1] - mean * mean))

    def _grow(self, axis: int, index: int) -> None:
        self.evidence, self.beliefs = with_room(self.evidence, axis, index), with_room(self.beliefs, axis, index)

    def _catch_up(self, slots: np.ndarray) -> np.ndarray:
        ends = self.added[slots]
        while len(behind := slots[self.filtered[slots] < ends]):
            places = self.filtered[behind]
            at = behind, places % HORIZON
            weights = self.beliefs[at] * (1 + LEVELS * (self.evidence[at][..., None] - 1))
            weights *= (1 - self._hazard) / weights.sum(-1, keepdims=True)
            self.beliefs[behind, (places + 1) % HORIZON] = weights + self._hazard / len(LEVELS)
            self.filtered[behind] = places + 1
        return ends
