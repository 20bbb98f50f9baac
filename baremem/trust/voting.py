"""One round's answers, and the arithmetic of a vote on them that every rule shares."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

MOST_SOURCES = 128
"""Each source that is remembered has a slot, which indexes the rules' arrays. The own answer has slot 0."""

_STRANGERS_AGREE = 0.6
_MOST_SCORE = 30.0
"""Keeps a chance short of 1 in floating point, however many sources agree."""


@dataclass(frozen=True)
class RoundAnswers:
    """Answers that mean the same are equal, and an unreadable one is None."""

    peers: tuple[str, ...]
    answers: tuple[Hashable, ...]
    own: Hashable
    confidence: float | None
    """The model's probability for its own answer, where it gives one."""
    choices: int
    words: tuple[int, ...] = ()
    embedding: np.ndarray | None = None


class Ballot:
    """Arrays have an entry for each source, the own answer last."""

    def __init__(self, heard: RoundAnswers, slots: np.ndarray) -> None:
        self.heard, self.slots, self.choices = heard, slots, heard.choices
        given = [*heard.answers, heard.own]
        self.named = [answer for answer in dict.fromkeys(given) if answer is not None]
        columns = np.array([-1 if answer is None else self.named.index(answer) for answer in given])
        self.said = (columns[:, None] == np.arange(len(self.named) + 1)).astype(float)
        """Each source's answer among those `named`. A last column stands for any one option that nobody named."""
        self.same = self.said @ self.said.T
        self.pairs = slots[:, None] * MOST_SOURCES + slots
        self.unnamed = max(0, self.choices - len(self.named))

    def votes(self, skills: np.ndarray) -> np.ndarray:
        """The log-odds that a source adds to its answer, which are negative for one that is worse than chance."""
        return np.log((self.choices - 1) * skills / (1 - skills))

    def chances(self, votes: np.ndarray) -> np.ndarray:
        """For each row of votes, the chance of each column of `said`."""
        odds = np.exp(np.minimum(np.maximum(votes @ self.said, -_MOST_SCORE), _MOST_SCORE))
        odds[..., -1] = bool(self.unnamed)
        return odds / (odds.sum(-1, keepdims=True) + max(0, self.unnamed - 1))


class Agreement:
    """How often each pair of sources has lately given the same answer. It needs no outcome."""

    def __init__(self, step: float) -> None:
        self._step = step
        self.excess = np.zeros((MOST_SOURCES, MOST_SOURCES))
        """Over what strangers are assumed to have."""

    def notice(self, ballot: Ballot) -> None:
        before = self.excess.take(ballot.pairs)
        self.excess.put(ballot.pairs, before + self._step * (ballot.same - _STRANGERS_AGREE - before))

    def independence(self, ballot: Ballot, skills: np.ndarray) -> np.ndarray:
        """For two sources with one answer, the chance that neither merely echoes the other. Each echoes itself."""
        errs = 1 - skills
        expected = skills[:, None] * skills + errs[:, None] * (errs / (ballot.choices - 1))
        differed = 1 - _STRANGERS_AGREE - self.excess.take(ballot.pairs)
        shares = np.where(ballot.same, np.minimum(1.0, differed / (1 - expected)), 1.0)
        shares.flat[:: len(shares) + 1] = 0.0
        return shares

    def forget(self, slot: int) -> None:
        self.excess[slot] = self.excess[:, slot] = 0.0


def without_echoes(votes: np.ndarray, strengths: np.ndarray, independence: np.ndarray) -> np.ndarray:
    """Count each source only as far as it is independent of every stronger one."""
    ranks = (-strengths).argsort(kind="stable").argsort()
    return votes * np.where(ranks[..., None, :] < ranks[..., None], independence, 1.0).min(-1)


def shifted(chances: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    return chances / (chances + (1 - chances) * np.exp(-log_odds))


def with_room(array: np.ndarray, axis: int, index: int) -> np.ndarray:
    """Grow an axis to the next power of two that holds `index`. A memory that has seen little stays small."""
    if index < array.shape[axis]:
        return array
    padding = [(0, 0)] * array.ndim
    padding[axis] = 0, (1 << index.bit_length()) - array.shape[axis]
    return np.pad(array, padding)
