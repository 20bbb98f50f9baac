"""A consult rule that forgets, and that starts out asking only when the advice looks better than the own answer."""

import numpy as np

from baremem.adaptive.memory import relax
from baremem.posterior import Regression
from baremem.rule import ConsultRule

_PRIOR, _PRECISION = np.array([1.0, 0.02]), 20.0
_KEPT = 0.95


class AdaptiveRule(ConsultRule):
    """Predicts the gain from consulting as ρ(T − κ) − δ, where T and κ are the chances that the leading advice and
    the own answer are right. It learns how much of that margin the model really turns into right answers."""

    def __init__(self) -> None:
        self.regression = Regression(2, _PRECISION)
        self.regression.mean[:] = _PRIOR

    def gain(self, trust: float, own: float) -> float:
        margin = trust - own
        predicted = self.rho * margin - self.delta
        return predicted if margin > 0 else min(predicted, 0.0)

    def age(self) -> None:
        """Call once a round. A rule that has stopped consulting gets no outcomes, so only time can change its mind."""
        relax(self.regression, _KEPT, _PRECISION, _PRIOR)

    def learn_gain(self, trust: float, own: float, gain: int) -> None:
        """Learn whether the consultation mended the own answer (1), spoiled it (-1) or neither (0)."""
        if trust > own:
            self.regression.observe(np.array([trust - own, -1.0]), gain)
