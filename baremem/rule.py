"""The two uses of the reliabilities: how far to mute each advisor, and whether to consult at all."""

from collections.abc import Sequence
from math import log

import numpy as np

from baremem.posterior import Regression

_FLOOR = 1e-3


def attention_bias(reliabilities: Sequence[float], gamma: float) -> tuple[float, ...]:
    """γ·ln(p / max p), rounded so that a replayed stream repeats its requests exactly."""
    floored = [max(reliability, _FLOOR) for reliability in reliabilities]
    return tuple(round(gamma * log(reliability / max(floored)), 2) for reliability in floored)


def reversed_by_rank(reliabilities: Sequence[float]) -> list[float]:
    """Give the most trusted advisor the lowest estimate, and so on."""
    order = sorted(range(len(reliabilities)), key=lambda index: reliabilities[index])
    swapped = dict(zip(order, reversed(order), strict=True))
    return [reliabilities[swapped[index]] for index in range(len(order))]


class ConsultRule:
    """Predicts the accuracy of consulting as A = Tρ + (1 − T)(κ − δ), learning ρ and δ from verified questions.

    T is `trust`, the highest reliability among the advisors. κ is `own`, that of the model's own answer.
    """

    prior, precision = (0.5, 0.0), 1.0

    def __init__(self) -> None:
        self.regression = Regression(2, self.precision, prior=self.prior)

    @property
    def rho(self) -> float:
        return float(self.regression.mean[0])

    @property
    def delta(self) -> float:
        return float(self.regression.mean[1])

    def gain(self, trust: float, own: float) -> float:
        """A − κ. The agent consults unless this is negative."""
        return trust * (self.rho - own) - (1 - trust) * self.delta

    def learn(self, trust: float, own: float, correct: bool) -> None:
        """Learn whether the consulted answer was right, with the estimates that were read before it was given."""
        self.regression.observe(np.array([trust, trust - 1]), correct - (1 - trust) * own)
