"""The rule that learns from every round, with or without its outcome."""

from dataclasses import dataclass

import numpy as np

from baremem.posterior import Regression
from baremem.trust.settings import TrustSettings
from baremem.trust.tracks import LEVELS, Tracks
from baremem.trust.voting import Agreement, Ballot, RoundAnswers, shifted, without_echoes

_VOUCHING = 0.15
"""How far agreement with other peers can lift a peer above what outcomes and the model's own answers support."""
_AGREEMENT_STEP = 0.15
_SUREST = 0.95
_USUAL_CONFIDENCE = 0.75
_OWN_PRIOR, _OWN_PRECISION = (0.6, 0.7), 8.0
_OWN_DRIFT = 1e-4


@dataclass(frozen=True)
class Standing:
    """Each source's reliability before one round, the own answer's last."""

    anchored: np.ndarray
    cautious: np.ndarray
    likeliest: np.ndarray


class Tracking:
    """Each peer has two tracks. The anchored one sees only outcomes and the model's own answers. The witnessed one
    also sees the other peers, but each counts only as far as its anchored track has earned, and peers who agree
    more often than their reliabilities explain count as one.

    So no number of peers can raise one another by agreeing.
    """

    def __init__(self, settings: TrustSettings) -> None:
        self._settings = settings
        self.tracks = Tracks(settings.hazard, width=2)
        self.agreement = Agreement(_AGREEMENT_STEP)
        self.calibration = Regression(2, _OWN_PRECISION, prior=2 * np.array(_OWN_PRIOR))
        """From the model's confidence to its accuracy. Both are doubled, so that an outcome has about unit noise."""

    def standing(self, ballot: Ballot) -> Standing:
        means, spreads = self.tracks.moments(ballot.slots)
        anchored, witnessed = np.maximum(LEVELS[0], means - self._settings.caution * spreads).T
        cautious = np.minimum(witnessed, anchored + _VOUCHING)
        anchored[-1] = cautious[-1] = self._own_reliability(ballot.heard.confidence, ballot.choices)
        return Standing(anchored, cautious, means[:, 1])

    def weigh(self, ballot: Ballot, standing: Standing, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each source's reliability and its vote. `shifts` move the log-odds for this question."""
        skills = np.minimum(_SUREST, shifted(standing.cautious, shifts))
        return skills, self._votes(ballot, skills)[0]

    def listen(self, ballot: Ballot, standing: Standing) -> np.ndarray:
        """Learn what a round says without its outcome. Return each source's place for `verify`."""
        votes, independence = self._votes(ballot, standing.anchored)
        witnesses = np.zeros((len(votes), 2, len(votes)))
        witnesses[:, 1] = votes * independence
        witnesses[..., -1] = votes[-1]
        chances = (ballot.chances(witnesses) * ballot.said[:, None]).sum(-1)
        ratios = np.where(chances, (ballot.choices - 1) * chances / (1 - chances), 1.0)
        ratios[-1] = 1.0  # The own answer is no witness for itself.
        self.agreement.notice(ballot)
        return self.tracks.add(ballot.slots, ratios)

    def verify(self, heard: RoundAnswers, slots: np.ndarray, places: np.ndarray, correct: np.ndarray) -> None:
        """Replace what was inferred about these sources' answers by their outcomes."""
        error, wrong = self._settings.label_error, heard.choices - 1
        self.tracks.revise(slots, places, np.where(correct, (1 - error) * wrong / error, error / (1 - error / wrong)))
        if heard.own is not None and len(slots) and slots[-1] == 0:
            self.calibration.covariance[0, 0] += _OWN_DRIFT
            self.calibration.observe(np.array([1.0, _extra(heard.confidence)]), 2.0 * correct[-1])

    def forget(self, slot: int) -> None:
        self.tracks.forget(slot)
        self.agreement.forget(slot)

    def _own_reliability(self, confidence: float | None, choices: int) -> float:
        """Never below chance, so that an unsure answer says nothing about anybody."""
        usual, slope = self.calibration.mean.tolist()
        return min(_SUREST, max(1 / choices, float(usual + slope * _extra(confidence)) / 2))

    def _votes(self, ballot: Ballot, skills: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A source no better than chance has no vote, and the own answer is never taken for an echo."""
        independence = self.agreement.independence(ballot, skills)
        independence[-1] = independence[:, -1] = 1.0
        return without_echoes(np.maximum(0.0, ballot.votes(skills)), skills, independence), independence


def _extra(confidence: float | None) -> float:
    return 0.0 if confidence is None else confidence - _USUAL_CONFIDENCE
