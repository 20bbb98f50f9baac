"""Estimates with 95% intervals. Every observation names its cluster, and only clusters count as independent."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import exp, fsum, inf, log, sqrt

from kairos.records.summary import Figure, undefined

Observations = Iterable[tuple[Hashable, float]]
"""(cluster, value) pairs."""
Rows = Sequence[tuple[Hashable, float, float, Hashable]]
"""(cluster, value, weight, stream), for the estimate sum(value) / sum(weight). The stream may be None."""
Errors = Mapping[Hashable, float]

# One imagined change in each direction (Bonett and Price), so that a run with few changes, or none, keeps a width.
IMAGINED_CHANGES = 2.0
_ALPHA = 0.05
_SMALLEST_P = 1e-12


def direction(figure: Figure, tests: int = 1) -> int:
    """The one rule of significance: 1 or -1 for a difference that is clear among so many `tests`, and otherwise 0."""
    value, p = figure["value"], figure.get("p")
    if value is None or p is None or p >= _ALPHA / tests:
        return 0
    return 1 if value > 0 else -1


@dataclass(frozen=True)
class Estimate:
    """A value, and each cluster's share of its error. Subtracting two pairs them as far as they share clusters."""

    value: float
    n: int
    errors: Errors
    clusters: float
    """How many the degrees of freedom count."""
    streams: Errors = field(default_factory=dict)
    """Each stream's share of the error, where streams cross the clusters."""
    overlap: float = 0.0
    """The variance that both the clusters' and the streams' errors hold."""
    floor: float = 0.0
    """The variance of the imagined changes."""
    stream_floor: float = 0.0
    """The least variance that the streams are taken to have."""

    @classmethod
    def of(cls, rows: Rows, verified: float = 1.0) -> "Estimate | None":
        """`verified` is the share of the streams' rounds from which their agent could learn."""
        # Exact sums, so that the order in which a resumed run stored its trials cannot show in a figure.
        if not (total := fsum(row[2] for row in rows)):
            return None
        value = fsum(row[1] for row in rows) / total
        errors = _sums((cluster, (top - value * bottom) / total) for cluster, top, bottom, _ in rows)
        if rows[0][3] is None:
            return cls(value, len(rows), errors, len(errors))
        cells = _sums(((cluster, stream), (top - value * bottom) / total) for cluster, top, bottom, stream in rows)
        streams = _sums((stream, (top - value * bottom) / total) for _, top, bottom, stream in rows)
        across, down = len(streams), len(errors)
        residual = _squares(cells) - _squares(errors) / across - _squares(streams) / down
        overlap = max(0.0, residual) * across * down / max(1, (across - 1) * (down - 1))
        # With sparse feedback, a rare stream goes far astray, and a few streams often hold no such one. So they are
        # never taken to say more than the verified rounds alone would.
        squares = (((top - value * bottom) / total) ** 2 for _, top, bottom, _ in rows)
        least = fsum(squares) / verified if 0 < verified < 1 else 0.0
        return cls(value, len(rows), errors, down, streams, overlap, stream_floor=least)

    def imagining(self, changes: float, items: float) -> "Estimate":
        """Allow for that many more of the `items` having changed."""
        return replace(self, floor=changes / items**2)

    def times(self, factor: float) -> "Estimate":
        errors, streams = ({key: factor * e for key, e in each.items()} for each in (self.errors, self.streams))
        overlap, floor, least = (factor**2 * each for each in (self.overlap, self.floor, self.stream_floor))
        return Estimate(factor * self.value, self.n, errors, self.clusters, streams, overlap, floor, least)

    def at(self, value: float) -> "Estimate":
        """The same errors around another value, as the delta method has them."""
        return replace(self, value=value)

    def __sub__(self, other: "Estimate") -> "Estimate":
        # The degrees of freedom are Bell and McCaffrey's: one side's many clusters say nothing of the other's few.
        errors, sizes, clusters = _subtract(self.errors, other.errors), (self.clusters, other.clusters), 1.0
        if min(sizes) > 1 and 1 not in (len(self.streams), len(other.streams)):
            freedom = sum(1 / g for g in sizes) ** 2 / sum(1 / (g * g * (g - 1)) for g in sizes)
            clusters = min(freedom + 1, len(errors) or inf)
        streams, floor = _subtract(self.streams, other.streams), self.floor + other.floor
        value, n, least = self.value - other.value, self.n + other.n, self.stream_floor + other.stream_floor
        return Estimate(value, n, errors, clusters, streams, floor=floor, stream_floor=least)

    def share(self, n: int | None = None) -> Figure:
        """Wilson's interval on the sample size that clustering leaves (Korn and Graubard).

        Give `n` where observations repeat a smaller number of real ones.
        """
        value, n = self.value, n or self.n
        if not (parts := replace(self, floor=0.0)._variances()):
            return {"value": value, "low": 0.0, "high": 1.0, "n": n}
        # Without any variation, nothing shows that a cluster's members are independent, so each cluster counts once.
        size, t = self.clusters, _critical(self.clusters - 1, _ALPHA)
        if (variance := sum(each for each, _ in parts)) > 1e-15:
            size = min(self.n if self.streams else n, value * (1 - value) / variance)
            t = _reach(parts, _ALPHA) / sqrt(variance)
        centre = (value + t * t / (2 * size)) / (1 + t * t / size)
        half = t * sqrt(value * (1 - value) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
        low, high = max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half))
        return {"value": value, "low": low, "high": high, "n": n}

    def symmetric(self, bounds: tuple[float, float] = (-inf, inf), *, test: bool = False) -> Figure:
        """Student's interval, and with `test` the p-value against zero."""
        low, high, p = min(bounds[0], self.value), max(bounds[1], self.value), 1.0
        if parts := self._variances():
            half = _reach(parts, _ALPHA)
            low, high = max(low, self.value - half), min(high, self.value + half)
            p = _p_value(abs(self.value), parts) if test else p
        figure: Figure = {"value": self.value, "low": _finite(low), "high": _finite(high), "n": self.n}
        return {**figure, "p": p} if test else figure

    def _variances(self) -> list[tuple[float, float]]:
        """Each part of the variance with its degrees of freedom; none with only one cluster or one stream."""
        if self.clusters <= 1 or len(self.streams) == 1:
            return []
        own = max(0.0, _variance(self.errors) - self.overlap) + self.floor, self.clusters - 1
        between = max(_variance(self.streams), self.stream_floor), len(self.streams) - 1
        return [own, between] if self.streams else [own]


def proportion(observations: Observations, n: int | None = None) -> Figure:
    estimate = Estimate.of(_rows(observations))
    return estimate.share(n) if estimate else undefined()


def mean(observations: Observations, bounds: tuple[float, float] = (-inf, inf)) -> Figure:
    """The mean of a measured quantity."""
    estimate = Estimate.of(_rows(observations))
    return estimate.symmetric(bounds) if estimate else undefined()


def difference(observations: Observations) -> Figure:
    """The mean of paired differences between two yes-or-no outcomes, with its test."""
    if not (estimate := Estimate.of(_rows(observations))):
        return {**undefined(), "p": None}
    return estimate.imagining(IMAGINED_CHANGES, estimate.n).symmetric((-1.0, 1.0), test=True)


def crossed(first: Estimate, second: Estimate, cells: Estimate) -> Estimate:
    """One estimate under two runs' clusterings, and under both at once.

    The variance is two-way clustered (Cameron, Gelbach and Miller), and never less than either clustering gives alone.
    """
    coarse, fine = sorted((first, second), key=lambda each: each.clusters)
    if coarse.clusters == 1:
        return coarse
    added = max(0.0, _variance(fine.errors) - min(_variance(cells.errors), _variance(coarse.errors)))
    return replace(coarse, floor=coarse.floor + added)


def _rows(observations: Observations) -> Rows:
    return [(cluster, float(value), 1.0, None) for cluster, value in observations]


def _sums(values: Observations) -> Errors:
    groups: defaultdict[Hashable, list[float]] = defaultdict(list)
    for key, value in values:
        groups[key].append(value)
    return {key: fsum(group) for key, group in groups.items()}


def _subtract(first: Errors, second: Errors) -> Errors:
    """Each side is corrected for its own number of clusters."""
    errors = dict.fromkeys([*first, *second], 0.0)
    for sign, side in (1, first), (-1, second):
        scale = sqrt(len(side) * (len(errors) - 1) / ((len(side) - 1) * len(errors))) if len(side) > 1 else 0.0
        for cluster, error in side.items():
            errors[cluster] += sign * scale * error
    return errors


def _squares(errors: Errors) -> float:
    return fsum(error * error for error in errors.values())


def _variance(errors: Errors) -> float:
    return len(errors) / (len(errors) - 1) * _squares(errors) if errors else 0.0


@lru_cache(maxsize=4096)
def _critical(freedom: float, alpha: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, alpha / 2))


def _reach(parts: Sequence[tuple[float, float]], alpha: float) -> float:
    """Half an interval's width. Each part takes its own t (Banerjee), which holds however few the streams are."""
    return sqrt(sum(_critical(freedom, alpha) ** 2 * variance for variance, freedom in parts))


def _p_value(distance: float, parts: Sequence[tuple[float, float]]) -> float:
    """The level at which the interval just reaches zero."""
    from scipy.optimize import brentq
    from scipy.special import stdtr

    if not distance or not (varying := [part for part in parts if part[0]]):
        return float(not distance)
    if len(varying) == 1:
        return float(2 * stdtr(varying[0][1], -distance / sqrt(varying[0][0])))
    if _reach(varying, _SMALLEST_P) <= distance:
        return _SMALLEST_P
    if _reach(varying, 1.0) >= distance:
        return 1.0
    return exp(brentq(lambda level: _reach(varying, exp(level)) - distance, log(_SMALLEST_P), 0.0, xtol=1e-6))


def _finite(bound: float) -> float | None:
    return None if abs(bound) == inf else bound
