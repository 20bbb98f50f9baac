"""BaRe-Mem's memory, made to forget.

How reliable a peer is just now comes from `Trust`. The regression on hidden states says only how this question
differs from the usual one, which takes many outcomes to learn and so must be forgotten slowly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from baremem.adaptive.settings import AdaptiveSettings
from baremem.adaptive.trust import RoundAnswers, Trust
from baremem.memory import Event, Memory
from baremem.posterior import Regression

_KEPT = 0.99
"""The share of what a source's regression has learned that outlasts each of its outcomes."""
_LOG_ODDS_PER_SCORE = 2.0
"""Near even odds, a score is 2p - 1 and the log-odds are 4p - 2."""


@dataclass(frozen=True, kw_only=True)
class Heard(Event):
    round_answers: RoundAnswers


def relax(regression: Regression, kept: float, prior_precision: float, prior_mean: np.ndarray | float = 0.0) -> None:
    """Let the weights wander back towards their prior, in time quadratic in their number."""
    regression.mean += (1 - kept**0.5) * (prior_mean - regression.mean)
    regression.covariance *= kept
    regression.covariance.flat[:: len(regression.covariance) + 1] += (1 - kept) / prior_precision


class AdaptiveMemory(Memory):
    def __init__(self, settings: AdaptiveSettings, seed: int = 0) -> None:
        super().__init__(settings, seed)
        self.trust = Trust(settings)

    def read(self, event: Event) -> list[float]:
        assert isinstance(event, Heard)
        return self.trust.weigh(event.round_answers, self._shifts(event))

    def write(self, event: Event, outcomes: Sequence[bool | None]) -> None:
        if self.dims:
            for source in filter(self.posterior.sources.__contains__, event.sources):
                relax(self.posterior.sources[source], _KEPT, self.settings.prior_precision)
            super().write(event, outcomes)

    def _shifts(self, event: Event) -> list[float]:
        """What the hidden states add to each source's log-odds: its score without the intercept and the constant."""
        if not self.projections:
            return [0.0] * len(event.sources)
        shifts = []
        for source, private, shared in self.rows(event):
            private[0] = shared[-1] = 0.0
            shifts.append(_LOG_ODDS_PER_SCORE * self.posterior.predict(source, private, shared)[0])
        return shifts
