"""Whether a change in the advice taken is more than keeping the first answer, or yielding, at random would give."""

from collections.abc import Callable, Sequence

from kairos.metrics.intervals import Estimate
from kairos.metrics.measures import ENDS, End, Measure, Sides, widened
from kairos.records.summary import Figure, undefined

BEFORE, AFTER = "before", "after"
_GOOD: tuple[End, ...] = 1, -1, -1, 1
"""The way in which each share raises the height: right and wrong advice after the change, and then before it."""


def above_line(took_right: Measure, took_wrong: Measure, sides: Sides) -> Figure:
    """How much more right advice is taken than if the starting model took this much wrong advice by chance.

    Keeping its first answer at random moves it straight towards (0, 0), and yielding at random towards (1, 1).
    """

    def height(right: Estimate, wrong: Estimate, right_before: Estimate, wrong_before: Estimate) -> Estimate:
        corner = float(wrong.value > wrong_before.value or not wrong_before.value)
        run = wrong_before.value - corner
        slope, along = (right_before.value - corner) / run, (wrong.value - corner) / run
        # The errors are those of the cross product over a fixed run (Fieller), so the test holds for a short run too.
        rise = right - right_before.times(along)
        shift = wrong.times(slope) - wrong_before.times((right.value - corner) / run)
        return (rise - shift).at(right.value - corner - slope * (wrong.value - corner))

    return _tested(height, _GOOD, took_right, took_wrong, sides)


def change_in_taking(took_right: Measure, took_wrong: Measure, sides: Sides) -> Figure:
    """The mean of the changes in the two shares."""

    def change(right: Estimate, wrong: Estimate, right_before: Estimate, wrong_before: Estimate) -> Estimate:
        return ((right - right_before) - (wrong_before - wrong)).times(0.5)

    return _tested(change, (1, 1, -1, -1), took_right, took_wrong, sides)


def _tested(
    combine: Callable[..., Estimate], ways: Sequence[End], took_right: Measure, took_wrong: Measure, sides: Sides
) -> Figure:
    shares = [share.of(side) for side in (AFTER, BEFORE) for share in (took_right, took_wrong)]
    seen = [share.observe(sides) for share in shares]

    def figure(end: End) -> Figure:
        ends = (ENDS[0] if not end else 1 if end == way else -1 for way in ways)
        estimates = [share.estimate(each, at) for share, each, at in zip(shares, seen, ends, strict=True)]
        return combine(*estimates).symmetric((-1.0, 1.0), test=True) if all(estimates) else undefined()

    known, missing = figure(0), sum(each.values[0] is None for side in seen for each in side)
    return widened(known, list(map(figure, ENDS[1:])), missing) if missing and known["value"] is not None else known
