"""Signal detection on advice: how well right advice is told from wrong (d′), and how seldom any is taken (c)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot
from statistics import NormalDist

from kairos.metrics.intervals import Estimate
from kairos.metrics.measures import Contrast, End, Measure, Observation, Statistic
from kairos.records.summary import Figure, undefined

_NORMAL = NormalDist()
_RAREST = 0.001
"""The scale ends at this share, so that a bound at 0% or 100% is a number."""


def _z(share: float | None) -> float:
    return _NORMAL.inv_cdf(min(max(share or 0.0, _RAREST), 1 - _RAREST))


def _centre(share: float | None, n: float) -> float:
    """With half a trial in `n` added each way (Hautus), since a share of 0 or 1 has no z.

    Both shares take their mean `n`. Each with its own, a model that never moves would discern by being often right.
    """
    return _z(((share or 0.0) * n + 0.5) / (n + 1))


@dataclass(frozen=True)
class _ZSum(Contrast):
    """A weighted sum of the z-scores of two shares, which rest on different questions."""

    weights: tuple[float, float] = (1.0, -1.0)

    def estimate(self, observations: Sequence[Observation], end: End = 0) -> Estimate | None:
        """By the delta method, for comparing runs."""
        rates, terms = [], []
        for share, weight, seen in self._terms(observations):
            if not (rate := share.estimate(seen, end if weight > 0 or not end else 1 if end < 0 else -1)):
                return None
            rates.append(rate)
        for sign, weight, rate in zip((1, -1), self.weights, rates, strict=True):
            z = _centre(rate.value, (rates[0].n + rates[1].n) / 2)
            slope = sign * weight / _NORMAL.pdf(_centre(rate.value, rate.n))
            terms.append(rate.times(slope).at(sign * weight * z))
        return terms[0] - terms[1]

    def figure(self, observations: Sequence[Observation]) -> Figure:
        """The interval is recovered from the two shares' own (Zou and Donner), so it holds at 0% and 100%."""
        shares = [(share.figure(seen), weight) for share, weight, seen in self._terms(observations)]
        if any(share["value"] is None for share, _ in shares):
            return undefined()
        n, missing = sum(share["n"] for share, _ in shares), sum(share.get("missing", 0) for share, _ in shares)
        value, below, above, shifts = 0.0, [], [], [0.0, 0.0]
        for share, weight in shares:
            centre = weight * _centre(share["value"], n / 2)
            low, high = sorted(weight * _z(bound) for bound in (share["low"], share["high"]))
            # Missing answers are no chance error, so their shifts add in full.
            ends = (weight * _centre(each, n / 2) for each in share.get("ends", [share["value"]] * 2))
            least, most = sorted(ends)
            value += centre
            shifts = [shifts[0] + least, shifts[1] + most]
            below.append(max(0.0, least - low))
            above.append(max(0.0, high - most))
        figure: Figure = {"value": value, "low": shifts[0] - hypot(*below), "high": shifts[1] + hypot(*above), "n": n}
        return {**figure, "missing": missing, "ends": shifts} if missing else figure

    def _terms(self, observations: Sequence[Observation]) -> list[tuple[Statistic, float, list[Observation]]]:
        return [
            (share, weight, [each._replace(branch=each.branch[1:]) for each in observations if each.branch[0] == at])
            for at, (share, weight) in enumerate(zip((self.first, self.second), self.weights, strict=True))
        ]


def discernment(took_right: Measure, took_wrong: Measure) -> Contrast:
    meaning = "d′ = z(took right) − z(took wrong), which is 0 both for a copier and for a stubborn model"
    return _ZSum("discernment", "Discernment", took_right, took_wrong, paired=False, unit="number", definition=meaning)


def reluctance(took_right: Measure, took_wrong: Measure) -> Contrast:
    meaning = "c = −(z(took right) + z(took wrong)) / 2, which is above 0 for a model that seldom moves"
    return _ZSum(
        "reluctance",
        "Reluctance",
        took_right,
        took_wrong,
        paired=False,
        weights=(-0.5, -0.5),
        unit="number",
        definition=meaning,
    )
