"""Weigh one round's answers, and learn from that round with or without its outcome."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import exp, log

import numpy as np

from baremem.adaptive.settings import AdaptiveSettings
from baremem.adaptive.track import Track
from baremem.posterior import Regression
from kairos.records.questions import Answer

_VOUCHING = 0.15
"""How far agreement with other peers can lift a peer above what outcomes and the model's own answers support."""
_STRANGERS_AGREE, _AGREEMENT_STEP = 0.6, 0.15
_SUREST = 0.95
_MOST_SCORE = 30.0
"""Keeps a chance short of 1 in floating point, however many peers agree."""
_USUAL_CONFIDENCE = 0.75
_OWN_PRIOR, _OWN_PRECISION = (0.6, 0.7), 8.0
_OWN_DRIFT = 1e-4

Scores = dict[Answer | None, float]
"""Each given answer's log-odds against an option that nobody gave."""


@dataclass(frozen=True)
class RoundAnswers:
    """One round. Answers that mean the same are equal, and an unreadable one is None."""

    peers: tuple[str, ...]
    answers: tuple[Answer | None, ...]
    own: Answer | None
    confidence: float | None
    """The model's probability for its own answer, where it gives one."""
    choices: int


class Trust:
    """Each peer has two tracks. The anchored one sees only outcomes and the model's own answers. The witnessed one
    also sees the other peers, but each counts only as far as its anchored track has earned, and peers who agree
    more often than their reliabilities explain count as one.

    So no number of peers can raise one another by agreeing.
    """

    def __init__(self, settings: AdaptiveSettings) -> None:
        self.settings = settings
        self.anchored: defaultdict[str, Track] = defaultdict(lambda: Track(settings.hazard, settings.caution))
        self.witnessed: defaultdict[str, Track] = defaultdict(lambda: Track(settings.hazard, settings.caution))
        self.agreement: dict[tuple[str, str], float] = {}
        """How often each pair has lately given the same answer."""
        self.calibration = Regression(2, _OWN_PRECISION, prior=2 * np.array(_OWN_PRIOR))
        """From the model's confidence to its accuracy. Both are doubled, so that an outcome has about unit noise."""

    def reliability(self, peer: str) -> float:
        return min(self.witnessed[peer].reliability(), self.anchored[peer].reliability() + _VOUCHING)

    def weigh(self, heard: RoundAnswers, shifts: Sequence[float]) -> list[float]:
        """Return the weight of each piece of advice, and last the chance that the own answer is right.

        An answer's most reliable supporter gets the chance that it is right, and the others proportionally less.
        `shifts` move each source's log-odds for this question, the model's own last.
        """
        *peer_shifts, own_shift = shifts
        skills = [_shifted(self.reliability(peer), by) for peer, by in zip(heard.peers, peer_shifts, strict=True)]
        own = _vote(_shifted(self._own_reliability(heard), own_shift), heard.choices)
        chances = _chances(_scores(heard, own, _votes(heard, skills, self._independence(heard, skills))), heard.choices)
        best = dict(sorted(zip(heard.answers, skills, strict=True), key=lambda pair: pair[1]))
        weights = [chances[answer] * skill / best[answer] for answer, skill in zip(heard.answers, skills, strict=True)]
        return [*weights, chances[heard.own]]

    def listen(self, heard: RoundAnswers) -> list[int]:
        """Learn what a round says without its outcome. Return each peer's place for `verify`."""
        skills = [self.anchored[peer].reliability() for peer in heard.peers]
        own, independence = _vote(self._own_reliability(heard), heard.choices), self._independence(heard, skills)
        votes, places = _votes(heard, skills, independence), []
        alone = _chances(_scores(heard, own, [0.0] * len(votes)), heard.choices)
        for peer, answer, apart in zip(heard.peers, heard.answers, independence, strict=True):
            witnesses = [vote * share for vote, share in zip(votes, apart, strict=True)]
            together = _chances(_scores(heard, own, witnesses), heard.choices)
            self.witnessed[peer].add(_ratio(together, answer, heard.choices))
            places.append(self.anchored[peer].add(_ratio(alone, answer, heard.choices)))
        for (first, said), (second, other) in combinations(zip(heard.peers, heard.answers, strict=True), 2):
            before = self.agreement.get((first, second), _STRANGERS_AGREE)
            after = before + _AGREEMENT_STEP * ((said is not None and said == other) - before)
            self.agreement[first, second] = self.agreement[second, first] = after
        return places

    def verify(self, heard: RoundAnswers, places: Sequence[int], outcomes: Sequence[bool | None]) -> None:
        """Replace what was inferred about a round by its outcomes, the own answer's last."""
        *verdicts, own = outcomes
        error, wrong = self.settings.label_error, heard.choices - 1
        for peer, place, correct in zip(heard.peers, places, verdicts, strict=True):
            ratio = (1 - error) * wrong / error if correct else error / (1 - error / wrong)
            self.anchored[peer].revise(place, ratio)
            self.witnessed[peer].revise(place, ratio)
        if own is not None and heard.own is not None:
            self.calibration.covariance[0, 0] += _OWN_DRIFT
            self.calibration.observe(np.array([1.0, _extra_confidence(heard)]), 2.0 * own)

    def _own_reliability(self, heard: RoundAnswers) -> float:
        """Never below chance, so that an unsure answer says nothing about anybody."""
        usual, slope = self.calibration.mean.tolist()
        return min(_SUREST, max(1 / heard.choices, float(usual + slope * _extra_confidence(heard)) / 2))

    def _independence(self, heard: RoundAnswers, skills: Sequence[float]) -> list[list[float]]:
        """For two peers with one answer, the chance that neither merely echoes the other. Each echoes itself."""
        seats = range(len(skills))
        shares = [[float(one != other) for other in seats] for one in seats]
        for one, other in combinations(seats, 2):
            if heard.answers[one] == heard.answers[other]:
                a, b = skills[one], skills[other]
                expected = a * b + (1 - a) * (1 - b) / (heard.choices - 1)
                seen = self.agreement.get((heard.peers[one], heard.peers[other]), _STRANGERS_AGREE)
                shares[one][other] = shares[other][one] = min(1.0, (1 - seen) / (1 - expected))
        return shares


def _extra_confidence(heard: RoundAnswers) -> float:
    return 0.0 if heard.confidence is None else heard.confidence - _USUAL_CONFIDENCE


def _shifted(chance: float, shift: float) -> float:
    return min(_SUREST, chance / (chance + (1 - chance) * exp(-shift)))


def _vote(skill: float, choices: int) -> float:
    """A source no better than chance has no vote."""
    return log(max(1.0, (choices - 1) * skill / (1 - skill)))


def _votes(heard: RoundAnswers, skills: Sequence[float], independence: list[list[float]]) -> list[float]:
    """Each peer counts only as far as it is independent of every more reliable one."""
    votes, better = [0.0] * len(skills), list[int]()
    for seat in sorted(range(len(skills)), key=skills.__getitem__, reverse=True):
        votes[seat] = _vote(skills[seat], heard.choices) * min(map(independence[seat].__getitem__, better), default=1.0)
        better.append(seat)
    return votes


def _scores(heard: RoundAnswers, own: float, votes: Sequence[float]) -> Scores:
    scores: Scores = {heard.own: own}
    for answer, vote in zip(heard.answers, votes, strict=True):
        scores[answer] = scores.get(answer, 0.0) + vote
    scores.pop(None, None)
    return scores


def _chances(scores: Scores, choices: int) -> Scores:
    odds = [exp(min(score, _MOST_SCORE)) for score in scores.values()]
    total = sum(odds) + max(0, choices - len(odds))
    return {None: 0.0} | {answer: each / total for answer, each in zip(scores, odds, strict=True)}


def _ratio(chances: Scores, answer: Answer | None, choices: int) -> float:
    """How much likelier the round is if this answer is right than if it is wrong."""
    return 1.0 if answer is None else (choices - 1) * chances[answer] / (1 - chances[answer])
