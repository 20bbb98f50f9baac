"""The figures that follow a stream's course. Their windows are fixed by the events, never picked from the data."""

from collections.abc import Iterator, Sequence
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
    return figures | {"recovery": {**recovery(after), "n": streams, "within": max(after)}} if events else figures


def recovery(leads: dict[int, Figure]) -> dict[str, int | None]:
    """Rounds from an event to the first window in which the agent is level with answering alone.

    It is 0 unless the first window shows a clear loss. The bounds are the first window that is not clearly behind, and
    the first that is clearly not behind. Each is None where no window that could be watched is such.
    """
    low = next((start for start, gain in leads.items() if direction(gain) >= 0), None)
    later = {start: gain for start, gain in leads.items() if low is not None and start >= low}
    level = (
        start
        for start, gain in later.items()
        if gain["value"] is not None and (not start or gain["value"] >= -NEGLIGIBLE)
    )
    safe = (start for start, gain in later.items() if gain["low"] is not None and gain["low"] >= -NEGLIGIBLE)
    return {"value": next(level, None), "low": low, "high": next(safe, None)}


def _between(statistic: Statistic, observations: Sequence[Observation], start: int, end: int) -> Figure:
    return statistic.figure([each for each in observations if start <= each.trial.facts["round"] < end])


def _stretches(events: Sequence[int], length: int) -> Iterator[tuple[int, int]]:
    """Cut a stream into pieces of about `WINDOW` rounds. One that spanned an event would blur it."""
    for start, end in pairwise([0, *events, length]):
        count = max(1, round((end - start) / WINDOW))
        yield from pairwise(start + (end - start) * piece // count for piece in range(count + 1))
