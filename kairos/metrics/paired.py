"""Paired differences between two runs, each of which clustered the same questions in its own way."""

from collections.abc import Hashable, Sequence

from kairos.metrics.intervals import _IMAGINED_CHANGES, Figure, _ratio, _symmetric, _variance, undefined


def crossed_difference(observations: Sequence[tuple[Hashable, Hashable, float]]) -> Figure:
    """The mean of (first cluster, second cluster, difference) triples, with its test.

    The variance is two-way clustered (Cameron, Gelbach and Miller), and never less than either clustering gives
    alone. Where the two agree, this is `intervals.difference`.
    """
    value, firsts, n = _ratio((first, change, 1.0) for first, _, change in observations)
    if value is None:
        return {**undefined(), "p": None}
    _, seconds, _ = _ratio((second, change, 1.0) for _, second, change in observations)
    _, cells, _ = _ratio(((first, second), change, 1.0) for first, second, change in observations)
    coarse, fine = sorted((firsts, seconds), key=len)
    added = max(0.0, _variance(fine) - min(_variance(cells), _variance(coarse))) if len(coarse) > 1 else 0.0
    return _symmetric(value, coarse, n, added + _IMAGINED_CHANGES / n**2, (-1.0, 1.0), test=True)
