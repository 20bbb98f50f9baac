"""Estimates with 95% intervals. Every observation names its cluster, and only clusters count as independent."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from math import fsum, inf, sqrt
from typing import NotRequired, TypedDict

Observations = Iterable[tuple[Hashable, float]]
"""(cluster, value) pairs."""

# One imagined change in each direction (Bonett and Price), so that a run with few changes, or none, keeps a width.
_IMAGINED_CHANGES = 2.0


class Figure(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    n: int
    p: NotRequired[float | None]
    """For a difference: the two-sided p-value against zero, from the same error as the interval."""


def undefined(n: int = 0) -> Figure:
    return {"value": None, "low": None, "high": None, "n": n}


def proportion(observations: Observations, n: int | None = None) -> Figure:
    """A share, with Wilson's interval on the sample size that clustering leaves (Korn and Graubard).

    Give `n` where observations repeat a smaller number of real ones.
    """
    value, errors, count = _ratio((cluster, float(hit), 1.0) for cluster, hit in observations)
    if value is None:
        return undefined()
    n, clusters = n or count, len(errors)
    if clusters == 1:
        return {"value": value, "low": 0.0, "high": 1.0, "n": n}
    variance = _variance(errors)
    # Without any variation, nothing shows that a cluster's members are independent, so each cluster counts once.
    size = min(n, value * (1 - value) / variance) if variance > 1e-15 else clusters
    t = _critical(clusters)
    centre = (value + t * t / (2 * size)) / (1 + t * t / size)
    half = t * sqrt(value * (1 - value) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
    low, high = max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half))
    return {"value": value, "low": low, "high": high, "n": n}


def mean(observations: Observations, bounds: tuple[float, float] = (-inf, inf)) -> Figure:
    """The mean of a measured quantity."""
    value, errors, n = _ratio((cluster, value, 1.0) for cluster, value in observations)
    return undefined() if value is None else _symmetric(value, errors, n, 0.0, bounds)


def difference(observations: Observations) -> Figure:
    """The mean of paired differences between two yes-or-no outcomes, with its test."""
    value, errors, n = _ratio((cluster, float(change), 1.0) for cluster, change in observations)
    if value is None:
        return {**undefined(), "p": None}
    return _symmetric(value, errors, n, _IMAGINED_CHANGES / n**2, (-1.0, 1.0), test=True)


def contrast(first: Observations, second: Observations) -> Figure:
    """The first share minus the second, with its test. The two are paired as far as they share clusters."""
    a, a_errors, a_count = _ratio((cluster, float(hit), 1.0) for cluster, hit in first)
    b, b_errors, b_count = _ratio((cluster, float(hit), 1.0) for cluster, hit in second)
    if a is None or b is None:
        return {**undefined(), "p": None}
    errors = {cluster: a_errors.get(cluster, 0.0) - b_errors.get(cluster, 0.0) for cluster in a_errors | b_errors}
    floor = _IMAGINED_CHANGES / 2 * (1 / a_count**2 + 1 / b_count**2)
    return _symmetric(a - b, errors, a_count + b_count, floor, (-1.0, 1.0), test=True)


def relative_change(observations: Iterable[tuple[Hashable, bool, bool]]) -> Figure:
    """(after - before) / before, from (cluster, before, after) triples."""
    rows = [(cluster, float(after) - before, float(before)) for cluster, before, after in observations]
    value, errors, n = _ratio(rows)
    if value is None:
        return undefined(n)
    return _symmetric(value, errors, n, _IMAGINED_CHANGES / sum(row[2] for row in rows) ** 2, (-1.0, inf))


def _ratio(rows: Iterable[tuple[Hashable, float, float]]) -> tuple[float | None, dict[Hashable, float], int]:
    """Return sum(top) / sum(bottom), each cluster's share of its error, and the number of rows."""
    tops: dict[Hashable, list[float]] = defaultdict(list)
    bottoms: dict[Hashable, float] = defaultdict(float)
    for cluster, top, bottom in rows:
        tops[cluster].append(top)
        bottoms[cluster] += bottom
    count, total = sum(map(len, tops.values())), sum(bottoms.values())
    if not total:
        return None, {}, count
    # Exact sums, so that the order in which a resumed run stored its trials cannot show in a figure.
    sums = {cluster: fsum(values) for cluster, values in tops.items()}
    value = fsum(sums.values()) / total
    return value, {cluster: (sums[cluster] - value * bottoms[cluster]) / total for cluster in sums}, count


def _variance(errors: dict[Hashable, float]) -> float:
    return len(errors) / (len(errors) - 1) * fsum(error * error for error in errors.values())


def _critical(clusters: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(clusters - 1, 0.975))


def _symmetric(
    value: float, errors: dict[Hashable, float], n: int, floor: float, bounds: tuple[float, float], test: bool = False
) -> Figure:
    from scipy.special import stdtr

    low, high, p = *bounds, 1.0
    if len(errors) > 1:
        error = sqrt(_variance(errors) + floor)
        half = _critical(len(errors)) * error
        low, high = max(low, value - half), min(high, value + half)
        p = float(2 * stdtr(len(errors) - 1, -abs(value) / error)) if test else p
    figure: Figure = {"value": value, "low": _finite(low), "high": _finite(high), "n": n}
    return {**figure, "p": p} if test else figure


def _finite(bound: float) -> float | None:
    return None if abs(bound) == inf else bound
