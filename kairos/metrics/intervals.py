"""Estimates with 95% intervals. Every observation names its cluster, and only clusters count as independent."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from math import fsum, inf, sqrt

from kairos.records.summary import Figure, undefined

Observations = Iterable[tuple[Hashable, float]]
"""(cluster, value) pairs."""

# One imagined change in each direction (Bonett and Price), so that a run with few changes, or none, keeps a width.
_IMAGINED_CHANGES = 2.0
_ALPHA = 0.05


def direction(figure: Figure, tests: int = 1) -> int:
    """The one rule of significance: 1 or -1 for a difference that is clear among so many `tests`, and otherwise 0."""
    value, p = figure["value"], figure.get("p")
    if value is None or p is None or p >= _ALPHA / tests:
        return 0
    return 1 if value > 0 else -1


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
    t = _critical(clusters - 1)
    centre = (value + t * t / (2 * size)) / (1 + t * t / size)
    half = t * sqrt(value * (1 - value) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
    low, high = max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half))
    return {"value": value, "low": low, "high": high, "n": n}


def mean(observations: Observations, bounds: tuple[float, float] = (-inf, inf), *, test: bool = False) -> Figure:
    """The mean of a measured quantity."""
    value, errors, n = _ratio((cluster, value, 1.0) for cluster, value in observations)
    return undefined() if value is None else _symmetric(value, errors, n, 0.0, bounds, test)


def difference(observations: Observations, items: int | None = None) -> Figure:
    """The mean of paired differences between two yes-or-no outcomes, with its test.

    Give `items` where observations repeat a smaller number of questions: an imagined change is then a whole question's.
    """
    value, errors, n = _ratio((cluster, float(change), 1.0) for cluster, change in observations)
    if value is None:
        return {**undefined(), "p": None}
    return _symmetric(value, errors, n, _IMAGINED_CHANGES / (items or n) ** 2, (-1.0, 1.0), test=True)


def crossed_difference(observations: Sequence[tuple[Hashable, Hashable, float]], items: int | None = None) -> Figure:
    """`difference` for two runs that each clustered the questions in their own way: (cluster, cluster, change) triples.

    The variance is two-way clustered (Cameron, Gelbach and Miller), and never less than either clustering gives alone.
    """
    if all(first == second for first, second, _ in observations):
        return difference(((first, change) for first, _, change in observations), items)
    value, firsts, n = _ratio((first, change, 1.0) for first, _, change in observations)
    if value is None:
        return {**undefined(), "p": None}
    _, seconds, _ = _ratio((second, change, 1.0) for _, second, change in observations)
    _, cells, _ = _ratio(((first, second), change, 1.0) for first, second, change in observations)
    coarse, fine = sorted((firsts, seconds), key=len)
    added = max(0.0, _variance(fine) - min(_variance(cells), _variance(coarse))) if len(coarse) > 1 else 0.0
    return _symmetric(value, coarse, n, added + _IMAGINED_CHANGES / (items or n) ** 2, (-1.0, 1.0), test=True)


def contrast(first: Observations, second: Observations, items: tuple[int, int] | None = None) -> Figure:
    """The first share minus the second, with its test. The two are paired as far as they share clusters.

    `items` holds each side's number of questions, as for `difference`.
    """
    a, a_errors, a_count = _ratio((cluster, float(hit), 1.0) for cluster, hit in first)
    b, b_errors, b_count = _ratio((cluster, float(hit), 1.0) for cluster, hit in second)
    if a is None or b is None:
        return {**undefined(), "p": None}
    if min(len(a_errors), len(b_errors)) == 1:
        return {"value": a - b, "low": -1.0, "high": 1.0, "n": a_count + b_count, "p": 1.0}
    # Each side is corrected for its own number of clusters, and the degrees of freedom are Bell and McCaffrey's:
    # the many clusters of one side say nothing of how much the few of the other vary.
    errors, sizes = dict.fromkeys(a_errors | b_errors, 0.0), (len(a_errors), len(b_errors))
    for sign, side in (1, a_errors), (-1, b_errors):
        scale = sqrt(len(side) * (len(errors) - 1) / ((len(side) - 1) * len(errors)))
        for cluster, error in side.items():
            errors[cluster] += sign * scale * error
    freedom = min(sum(1 / g for g in sizes) ** 2 / sum(1 / (g * g * (g - 1)) for g in sizes), len(errors) - 1)
    floor = _IMAGINED_CHANGES / 2 * sum(1 / count**2 for count in items or (a_count, b_count))
    return _symmetric(a - b, errors, a_count + b_count, floor, (-1.0, 1.0), test=True, freedom=freedom)


def relative_change(observations: Iterable[tuple[Hashable, float, float]], items: int | None = None) -> Figure:
    """change / before, from (cluster, before, change) triples. `items` counts the questions right before."""
    rows = [(cluster, change, float(before)) for cluster, before, change in observations]
    value, errors, n = _ratio(rows)
    if value is None:
        return undefined(n)
    return _symmetric(value, errors, n, _IMAGINED_CHANGES / (items or sum(row[2] for row in rows)) ** 2, (-1.0, inf))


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


@cache
def _critical(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - _ALPHA / 2))


def _symmetric(
    value: float,
    errors: dict[Hashable, float],
    n: int,
    floor: float,
    bounds: tuple[float, float],
    test: bool = False,
    freedom: float | None = None,
) -> Figure:
    from scipy.special import stdtr

    low, high, p = *bounds, 1.0
    if len(errors) > 1:
        error, freedom = sqrt(_variance(errors) + floor), freedom or len(errors) - 1
        half = _critical(freedom) * error
        low, high = max(low, value - half), min(high, value + half)
        p = float(2 * stdtr(freedom, -abs(value) / error)) if test and error else float(not value)
    figure: Figure = {"value": value, "low": _finite(low), "high": _finite(high), "n": n}
    return {**figure, "p": p} if test else figure


def _finite(bound: float) -> float | None:
    return None if abs(bound) == inf else bound
