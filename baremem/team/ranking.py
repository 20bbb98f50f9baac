"""Three ways to put workers in order before any has replied, and the rule for calling them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from math import sqrt
from random import Random

import numpy as np

from baremem.memory import Event, Memory
from baremem.posterior import probit
from baremem.settings import MemorySettings
from baremem.states import States
from baremem.trust.library import Trust


class Ranker(ABC):
    """A `state` describes the sub-task. Nothing about a reply or the gold answer reaches a ranking."""

    def __init__(self, workers: Sequence[str]) -> None:
        self.workers = tuple(workers)

    @abstractmethod
    def scores(self, state: np.ndarray, rng: Random) -> list[float]: ...

    def rank(self, state: np.ndarray, rng: Random) -> list[str]:
        """The most promising worker first. Ties go by chance."""
        ties = [rng.random() for _ in self.workers]
        return [name for *_, name in sorted(zip(self.scores(state, rng), ties, self.workers, strict=True))][::-1]

    def notice(self, state: np.ndarray) -> None:  # noqa: B027 (optional)
        """See a sub-task as it arrives."""

    def learn(self, state: np.ndarray, outcomes: Mapping[str, bool]) -> None:  # noqa: B027 (optional)
        """Learn whether each worker that was called was right."""


class RandomRanker(Ranker):
    def scores(self, state: np.ndarray, rng: Random) -> list[float]:
        return [0.0] * len(self.workers)


class CountRanker(Ranker):
    """Thompson sampling on each worker's successes and failures, from a uniform prior."""

    def __init__(self, workers: Sequence[str]) -> None:
        super().__init__(workers)
        self._trust = Trust(rules="counts")

    def scores(self, state: np.ndarray, rng: Random) -> list[float]:
        return [rng.betavariate(1 + right, 1 + wrong) for right, wrong in map(self._trust.counts, self.workers)]

    def learn(self, state: np.ndarray, outcomes: Mapping[str, bool]) -> None:
        self._trust.record(outcomes)


class MemoryRanker(Ranker):
    """BaRe-Mem's memory, read with the sub-task alone.

    Only called workers are learned about. Ranked by its estimate alone, a good worker who starts badly is never
    called again, so each score is raised by `explore` of its standard deviations.
    """

    def __init__(self, workers: Sequence[str], settings: MemorySettings, seed: int, explore: float) -> None:
        super().__init__(workers)
        self.memory, self._explore = Memory(settings, seed), explore

    def reliabilities(self, state: np.ndarray) -> list[float]:
        return self.memory.read(_event(self.workers, state))

    def scores(self, state: np.ndarray, rng: Random) -> list[float]:
        estimates = (self.memory.posterior.predict(*row) for row in self.memory.rows(_event(self.workers, state)))
        return [probit(mean + self._explore * sqrt(variance), variance) for mean, variance in estimates]

    def notice(self, state: np.ndarray) -> None:
        self.memory.notice(_event((), state))

    def learn(self, state: np.ndarray, outcomes: Mapping[str, bool]) -> None:
        self.memory.write(_event(tuple(outcomes), state), list(outcomes.values()))


def call_in_turn(ranking: Sequence[str], budget: int, accepted: Callable[[str], bool]) -> list[str]:
    """Return the workers called, until one's report is accepted or the budget ends. The last report stands."""
    called = []
    for worker in ranking[:budget]:
        called.append(worker)
        if accepted(worker):
            break
    return called


def _event(workers: tuple[str, ...], state: np.ndarray) -> Event:
    return Event(workers, States(state, (None,) * len(workers)))
