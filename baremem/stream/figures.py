"""One agent's figures on one stream."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from kairos.answers.grading import grade
from kairos.metrics.failures import count_failures
from kairos.metrics.intervals import Figure, difference, mean, proportion
from kairos.records.questions import Question
from kairos.records.trial import Trial

_BINS = 5
_SMALLEST_BIN = 10

Point = tuple[float, str, float]
"""A prediction, its question, and what came of it."""


def stream_figures(trials: Sequence[Trial], questions: Mapping[str, Question]) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "accuracy": proportion((trial.cluster, trial.correct) for trial in trials if trial.correct is not None),
        "calls": mean(((trial.cluster, len(trial.decision.steps)) for trial in trials), (0, float("inf"))),
        "failures": count_failures(trials),
        "pending": len(questions) - len(trials),
    }
    if remembered := [trial for trial in trials if {"kappa", "gain"} <= trial.decision.details.keys()]:
        figures |= _memory_figures(remembered, questions)
    return figures


def paired_difference(first: Iterable[Trial], second: Iterable[Trial]) -> Figure:
    """The first's accuracy minus the second's, on the questions that both answered."""
    theirs = {trial.id: trial.correct for trial in second}
    return difference(
        (trial.cluster, trial.correct - other)
        for trial in first
        if trial.correct is not None and (other := theirs.get(trial.id)) is not None
    )


def _memory_figures(trials: Sequence[Trial], questions: Mapping[str, Question]) -> dict[str, Any]:
    kappas: list[Point] = []
    gains: list[Point] = []
    for trial in trials:
        question, details = questions[trial.question.id], trial.decision.details
        if question.kind == "code":
            continue  # A summary never runs programs, and only the final answer's verdict is stored.
        own, *advised = (None if step.answer is None else grade(question, step.answer) for step in trial.decision.steps)
        if own is not None:
            kappas.append((details["kappa"], trial.cluster, own))
            gains += [(details["gain"], trial.cluster, right - own) for right in advised if right is not None]
    contested = [trial for trial in trials if 0 < len(trial.facts["right"]) < len(trial.peers)]
    return {
        "consultation": proportion((trial.cluster, bool(trial.decision.consulted)) for trial in trials),
        "shadow": proportion((trial.cluster, trial.decision.steps[-1].stage == "shadow") for trial in trials),
        "trusted_right": proportion(
            (trial.cluster, trial.decision.trusted in trial.facts["right"]) for trial in contested
        ),
        "kappa_bins": [{"predicted": at, "real": proportion(real)} for at, real in _bins(kappas)],
        "gain_bins": [{"predicted": at, "real": difference(real)} for at, real in _bins(gains)],
    }


def _bins(points: list[Point]) -> list[tuple[float, list[tuple[str, float]]]]:
    """Cut into groups of equal size by the prediction. Return each one's mean prediction and its outcomes."""
    ordered, count = sorted(points), min(_BINS, len(points) // _SMALLEST_BIN) or int(bool(points))
    groups = [ordered[len(points) * at // count : len(points) * (at + 1) // count] for at in range(count)]
    bins: dict[float, list[tuple[str, float]]] = {}
    for group in groups:  # Groups with one prediction are one point on a chart.
        bins.setdefault(round(fmean(point[0] for point in group), 4), []).extend(point[1:] for point in group)
    return list(bins.items())
