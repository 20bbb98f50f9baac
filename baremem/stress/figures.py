"""The figures that follow a stream's course. Their windows are fixed by the events, never picked from the data."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from baremem.streams import OVERALL, SOLO
from kairos.metrics.intervals import direction
from kairos.metrics.measures import ACCURACY, Observation, Sides, Statistic, lead
from kairos.records.summary import Figure
from kairos.reports.wording import NEGLIGIBLE

WINDOW = 10
"""Rounds in the window behind the curves, the first loss and the recovery."""
MINUS_SOLO = lead(ACCURACY, SOLO, "Points above answering alone, on the same questions")


def course(sides: Sides, events: Sequence[int], length: int, streams: int) -> dict[str, object]:
    """`sides` hold one case's trials."""
    marks, stretches = OVERALL.observe(sides), list(_stretches(events, length))
    steps = [{"first": start + 1, "last": end, **_between(OVERALL, marks, start, end)} for start, end in stretches]
    if SOLO not in sides:
        return {"over_time": steps}
    leads, (event, until, *_) = MINUS_SOLO.observe(sides), [*(events or [0]), length]
    after = {
        start - event: _between(MINUS_SOLO, leads, start, end) for start, end in stretches if event <= start < until
    }
    figures: dict[str, object] = {"over_time": steps, "worst_window": {**after[0], "first": event + 1}}
    rests = {start: _between(MINUS_SOLO, leads, event + start, until) for start in after}
    return figures | {"recovery": {**recovery(after, rests), "n": streams, "within": max(after)}} if events else figures


def recovery(leads: Mapping[int, Figure], rests: Mapping[int, Figure]) -> dict[str, int | None]:
    """Rounds from an event until the agent is level with answering alone, in that window and over the rest.

    The rest shows a loss that is small but lasts, and the window one that later gains would hide. Without a clear loss
    in either, the value is 0. The bounds are the first start that is not clearly behind, and the first that is clearly
    not behind. Each is None where no start that could be watched is such.
    """
    low = next((at for at in leads if min(direction(leads[at], 2), direction(rests[at], 2)) >= 0), None)
    later = [(at, leads[at], rests[at]) for at in leads if low is not None and at >= low]
    level = (
        at
        for at, window, rest in later
        if window["value"] is not None and (not at or (window["value"] >= -NEGLIGIBLE and (rest["value"] or 0.0) >= 0))
    )
    safe = (at for at, *both in later if all(each["low"] is not None and each["low"] >= -NEGLIGIBLE for each in both))
    return {"value": next(level, None), "low": low, "high": next(safe, None)}


def _between(statistic: Statistic, observations: Sequence[Observation], start: int, end: int) -> Figure:
    return statistic.figure([each for each in observations if start <= each.trial.facts["round"] < end])


def _stretches(events: Sequence[int], length: int) -> Iterator[tuple[int, int]]:
    """Cut a stream into pieces of about `WINDOW` rounds. One that spanned an event would blur it."""
    for start, end in pairwise([0, *events, length]):
        count = max(1, round((end - start) / WINDOW))
        yield from pairwise(start + (end - start) * piece // count for piece in range(count + 1))
