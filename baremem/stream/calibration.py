"""What a memory predicted, against what happened."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TypedDict

from kairos.answers.grading import grade
from kairos.metrics.measures import ACCURACY, Observation, Statistic, lead
from kairos.records.questions import Question
from kairos.records.summary import Figure
from kairos.records.trial import Trial

_BINS = 5
_SMALLEST_BIN = 10

Point = tuple[float, Observation]
"""A prediction, and what came of it."""


class Bin(TypedDict):
    predicted: float
    real: Figure


def calibration(trials: Iterable[Trial], questions: Mapping[str, Question]) -> dict[str, list[Bin]]:
    kappas: list[Point] = []
    gains: list[Point] = []
    for trial in trials:
        question, details = questions[trial.question.id], trial.decision.details
        if question.kind == "code":
            continue  # A summary never runs programs, and only the final answer's verdict is stored.
        own, *advised = (None if step.answer is None else grade(question, step.answer) for step in trial.decision.steps)
        if own is not None:
            kappas.append((details["kappa"], alone := Observation(trial, (own, own, own))))
            gains += [
                (details["gain"], Observation(trial, (each - own,) * 3, alone)) for each in advised if each is not None
            ]
    return {"kappa_bins": _bins(kappas, ACCURACY), "gain_bins": _bins(gains, lead(ACCURACY, "alone"))}


def _bins(points: list[Point], statistic: Statistic) -> list[Bin]:
    """Cut into groups of equal size by the prediction."""
    ordered, count = (
        sorted(points, key=lambda point: (point[0], point[1].trial.cluster)),
        min(_BINS, len(points) // _SMALLEST_BIN) or int(bool(points)),
    )
    groups = [ordered[len(points) * at // count : len(points) * (at + 1) // count] for at in range(count)]
    bins: dict[float, list[Observation]] = {}
    for group in groups:  # Groups with one prediction are one point on a chart.
        bins.setdefault(round(fmean(point[0] for point in group), 4), []).extend(point[1] for point in group)
    return [Bin(predicted=at, real=statistic.figure(real)) for at, real in bins.items()]
