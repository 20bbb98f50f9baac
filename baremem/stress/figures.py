"""The figures of a stress run.

A record is one stream's outcomes, a character for each round: 1 right, 0 wrong, - without an answer.
Each agent's summary holds its records, so agents are compared without reading their trials again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf, log
from typing import Any

import numpy as np

from kairos.agents.tally import heaviest
from kairos.metrics.intervals import Figure, difference, mean, proportion
from kairos.records.questions import Answer
from kairos.records.trial import Trial
from kairos.seeding import seed_for

WINDOW = 10
"""Rounds in the window behind the curves, the worst window and the recovery."""
SOLO = "solo"
_RESAMPLES = 1000
_SUREST = 0.99
_MARKS = {True: "1", False: "0", None: "-"}

Build = dict[str, Any]


def agent_figures(trials: Iterable[Trial], build: Build, *, with_oracle: bool) -> dict[str, dict[str, Any]]:
    """One agent's figures on each case it has played. The oracle is worked out from `solo`'s trials."""
    records: dict[str, list[list[str]]] = defaultdict(lambda: _blank(build))
    calls: dict[str, list[tuple[int, float]]] = defaultdict(list)
    kept: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        case, (stream, now) = str(trial.condition["case"]), _place(trial, build)
        records[case][stream][now] = _MARKS[trial.correct]
        calls[case].append((stream if _by_seed(build) else now, len(trial.decision.steps)))
        if with_oracle:
            kept[case].append(trial)
    figures = {}
    for case in filter(records.__contains__, build["cases"]):
        joined = ["".join(record) for record in records[case]]
        figures[case] = {
            "scenario": build["cases"][case]["scenario"],
            "accuracy": accuracy(outcomes(joined), build),
            "calls": mean(calls[case], (0, inf)),
            "records": joined,
        }
        if with_oracle:
            figures[case]["oracle_records"] = _oracle_records(kept[case], build)
    return figures


def compare(played: dict[str, dict[str, Any]], events: Sequence[int], build: Build) -> dict[str, dict[str, Any]]:
    """Every agent's figures on one case, with those that are paired against another agent or the oracle."""
    grids = {agent: outcomes(figures["records"]) for agent, figures in played.items()}
    compared = {}
    for agent, grid in grids.items():
        figures = {key: played[agent][key] for key in ("accuracy", "calls")}
        figures["over_time"] = [
            {"first": start + 1, "last": end, **accuracy(grid[:, start:end], build)}
            for start, end in _stretches(events, build["length"])
        ]
        if SOLO in grids:
            figures["regret"] = lead(outcomes(played[SOLO]["oracle_records"]) - grid, build)
        for other in SOLO, "baremem":
            if other in grids and other != agent:
                figures[f"minus_{other}"] = lead(grid - grids[other], build)
        if "minus_solo" in figures:
            figures["worst_window"] = worst_window(grid - grids[SOLO], build)
            if events:
                until = events[1] if len(events) > 1 else None
                figures["recovery"] = recovery((grid - grids[SOLO])[:, events[0] : until])
        compared[agent] = figures
    return compared


def outcomes(records: Sequence[str]) -> np.ndarray:
    """Streams by rounds, with NaN where there is no answer, so that a pair with a gap drops out of a difference."""
    return np.array([[np.nan if mark == "-" else float(mark) for mark in record] for record in records])


def accuracy(grid: np.ndarray, build: Build) -> Figure:
    return proportion(_observations(grid, build), _repeated_questions(grid, build))


def lead(leads: np.ndarray, build: Build) -> Figure:
    return difference(_observations(leads, build), _repeated_questions(leads, build))


def worst_window(leads: np.ndarray, build: Build) -> dict[str, Any]:
    """The lowest lead over any `WINDOW` rounds in a row, with the seeds pooled."""
    counts = _window_sums(~np.isnan(leads)).sum(axis=0)
    means = np.where(counts > 0, _window_sums(leads).sum(axis=0) / np.maximum(counts, 1), inf)
    at = int(means.argmin())
    return {**lead(leads[:, at : at + WINDOW], build), "first": at + 1}


def recovery(leads: np.ndarray) -> dict[str, Any]:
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


def _stretches(events: Sequence[int], length: int) -> Iterator[tuple[int, int]]:
    """Cut a stream into pieces of about `WINDOW` rounds. One that spanned an event would blur it."""
    for start, end in pairwise([0, *events, length]):
        count = max(1, round((end - start) / WINDOW))
        yield from pairwise(start + (end - start) * piece // count for piece in range(count + 1))


def _windows(grid: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(grid, min(WINDOW, grid.shape[1]), axis=1)


def _window_sums(grid: np.ndarray) -> np.ndarray:
    sums: np.ndarray = np.nansum(_windows(grid), axis=2)
    return sums


def _by_seed(build: Build) -> bool:
    """Simulated seeds have questions of their own. A real model's seeds share theirs, so there the question counts."""
    return bool(build["simulated"]) and len(build["seeds"]) > 1


def _repeated_questions(grid: np.ndarray, build: Build) -> int | None:
    return None if build["simulated"] else int((~np.isnan(grid)).any(axis=0).sum())


def _observations(grid: np.ndarray, build: Build) -> Iterator[tuple[int, float]]:
    streams, rounds = np.nonzero(~np.isnan(grid))
    return zip((streams if _by_seed(build) else rounds).tolist(), grid[streams, rounds].tolist(), strict=True)


def _blank(build: Build) -> list[list[str]]:
    return [[_MARKS[None]] * build["length"] for _ in build["seeds"]]


def _place(trial: Trial, build: Build) -> tuple[int, int]:
    return int(trial.condition["seed"]) - build["seeds"][0], trial.facts["round"]


def _oracle_records(alone: Sequence[Trial], build: Build) -> list[str]:
    """Vote with the log-odds of each source's true reliability, the model's own answer included.

    The model's reliability is its accuracy alone on this case. A peer no better than chance has no vote, and
    colluders have one between them.
    """
    marks = Counter(trial.correct for trial in alone)
    own_skill, records = min(_SUREST, marks[True] / max(1, marks[True] + marks[False])), _blank(build)
    for trial in alone:
        if trial.decision.answer is None:
            continue
        choices, echoes = len(trial.question.options), trial.facts.get("colluders", [])[1:]
        weights: dict[Answer, float] = defaultdict(float, {trial.decision.answer: _vote(own_skill, choices)})
        for seat, (answer, skill) in enumerate(zip(trial.peers.values(), trial.facts["skills"], strict=True)):
            if answer is not None and seat not in echoes and (vote := _vote(skill, choices)):
                weights[answer] += vote
        stream, now = _place(trial, build)
        records[stream][now] = _MARKS[heaviest(weights, trial.question.id) == trial.question.answer]
    return ["".join(record) for record in records]


def _vote(skill: float, choices: int) -> float:
    return log(max(1.0, (choices - 1) * skill / (1 - skill)))
