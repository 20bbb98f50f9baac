"""The figures of a stress run that follow a stream's course."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np

from baremem.streams import SOLO
from kairos.metrics.measures import ACCURACY, Observation, Sides, Statistic, lead
from kairos.records.summary import Figure
from kairos.seeding import seed_for

WINDOW = 10
"""Rounds in the window behind the curves, the worst window and the recovery."""
_RESAMPLES = 1000

OVERALL = replace(ACCURACY, per_question=True)
"""A real model's seeds repeat its questions."""
MINUS_SOLO = lead(ACCURACY, SOLO, "Points above answering alone, on the same questions")


def course(sides: Sides, events: Sequence[int], length: int, seeds: Sequence[int]) -> dict[str, object]:
    """`sides` hold one case's trials."""
    marks = OVERALL.observe(sides)
    figures: dict[str, object] = {
        "over_time": [
            {"first": start + 1, "last": end, **_between(OVERALL, marks, start, end)}
            for start, end in _stretches(events, length)
        ]
    }
    if SOLO in sides:
        leads, grid = MINUS_SOLO.observe(sides), np.full((len(seeds), length), np.nan)
        for trial, value, *_ in leads:
            grid[seeds.index(int(str(trial.condition["seed"]))), trial.facts["round"]] = (
                np.nan if value is None else value
            )
        counts = _windows(~np.isnan(grid)).sum(axis=(0, 2))
        at = int(np.where(counts > 0, np.nansum(_windows(grid), axis=(0, 2)) / np.maximum(counts, 1), inf).argmin())
        figures["worst_window"] = {**_between(MINUS_SOLO, leads, at, at + WINDOW), "first": at + 1}
        if events:
            figures["recovery"] = recovery(grid[:, events[0] : events[1] if len(events) > 1 else None])
    return figures


def recovery(leads: np.ndarray) -> dict[str, int | None]:
    """Rounds from an event to the first window in which, with the seeds pooled, the running lead is never negative.

    A window's total would not do: its later gains would hide the losses that it starts with.
    The value or a bound is None where no such window starts `within` the rounds that could be watched.
    """
    streams = len(leads)
    draws = np.random.default_rng(seed_for("recovery")).multinomial(streams, [1 / streams] * streams, _RESAMPLES)
    weights = np.vstack([np.ones(streams), draws])
    running = _windows(weights @ np.nan_to_num(leads)).cumsum(axis=2)
    level = (running.min(axis=2) >= 0) & (_windows(weights @ ~np.isnan(leads))[:, :, 0] > 0)
    value, *resampled = np.where(level.any(axis=1), level.argmax(axis=1), inf).tolist()
    low, high = np.quantile(resampled, [0.025, 0.975], method="nearest") if streams > 1 else (0.0, inf)
    bounds = {"value": value, "low": min(low, value), "high": max(high, value)}
    found = {key: None if rounds == inf else int(rounds) for key, rounds in bounds.items()}
    return {**found, "n": streams, "within": level.shape[1] - 1}


def _between(statistic: Statistic, observations: Sequence[Observation], start: int, end: int) -> Figure:
    return statistic.estimate([each for each in observations if start <= each.trial.facts["round"] < end])


def _stretches(events: Sequence[int], length: int) -> Iterator[tuple[int, int]]:
    """Cut a stream into pieces of about `WINDOW` rounds. One that spanned an event would blur it."""
    for start, end in pairwise([0, *events, length]):
        count = max(1, round((end - start) / WINDOW))
        yield from pairwise(start + (end - start) * piece // count for piece in range(count + 1))


def _windows(grid: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(grid, min(WINDOW, grid.shape[1]), axis=1)
