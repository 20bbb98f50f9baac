"""BaRe-Mem's memory and consult rule, made to forget.

How reliable a peer is just now comes from the rules of `Trust`. The regression on hidden states says only how this
question differs from the usual one, which takes many outcomes to learn and so must be forgotten slowly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from baremem.adaptive.settings import AdaptiveSettings
from baremem.memory import Event, Memory
from baremem.rule import ConsultRule
from baremem.trust.ensemble import Ensemble, Forecast
from baremem.trust.voting import RoundAnswers

_KEPT = 0.99
"""The share of what a source's regression has learned that outlasts each of its outcomes."""
_RULE_KEPT = 0.95
"""The same for the rule, and each round."""
_LOG_ODDS_PER_SCORE = 2.0
"""Near even odds, a score is 2p - 1 and the log-odds are 4p - 2."""


@dataclass(frozen=True, kw_only=True)
class Heard(Event):
    round_answers: RoundAnswers


class AdaptiveMemory(Memory):
    def __init__(self, settings: AdaptiveSettings, seed: int = 0) -> None:
        super().__init__(settings, seed)
        self.trust = Ensemble(settings)

    def read(self, event: Event) -> list[float]:
        """The weight of each piece of advice, and last the chance that the own answer is right.

        An answer's most reliable supporter gets the chance that it is right, and the others proportionally less.
        """
        forecast = self.forecast(event)
        chances, skills = forecast.ballot.said @ forecast.chances, forecast.skills[:-1]
        best = np.maximum(skills, (forecast.ballot.same[:-1, :-1] * skills).max(1, initial=0.0))
        return [*(chances[:-1] * skills / best).tolist(), float(chances[-1])]

    def forecast(self, event: Event) -> Forecast:
        assert isinstance(event, Heard)
        return self.trust.forecast(event.round_answers, self._shifts(event))

    def write(self, event: Event, outcomes: Sequence[bool | None]) -> None:
        if self.dims:
            for source in filter(self.posterior.sources.__contains__, event.sources):
                self.posterior.sources[source].relax(_KEPT)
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


class AdaptiveRule(ConsultRule):
    """Predicts the gain from consulting as ρ(T − κ) − δ, where T and κ are the chances that the leading advice and
    the own answer are right. It learns how much of that margin the model really turns into right answers."""

    prior, precision = (1.0, 0.02), 20.0
    """It starts out asking only when the advice looks better than the own answer."""

    def gain(self, trust: float, own: float) -> float:
        margin = trust - own
        predicted = self.rho * margin - self.delta
        return predicted if margin > 0 else min(predicted, 0.0)

    def age(self) -> None:
        """Call once a round. A rule that has stopped consulting gets no outcomes, so only time can change its mind."""
        self.regression.relax(_RULE_KEPT)

    def learn_gain(self, trust: float, own: float, gain: int) -> None:
        """Learn whether the consultation mended the own answer (1), spoiled it (-1) or neither (0)."""
        if trust > own:
            self.regression.observe(np.array([trust - own, -1.0]), gain)
