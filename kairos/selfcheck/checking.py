"""Play one case under many seeds, and count how often its verdicts and intervals were wrong."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Literal

from kairos.agents.base import Agent
from kairos.records.summary import Figure, Summary
from kairos.registry import registry
from kairos.runs.experiment import run_experiment
from kairos.selfcheck.model import Behaviour, KnownModel, write_questions

Play = Callable[[Path, int], Summary]
Test = Callable[[Summary], object]
TARGETS = {"false alarms": 0.08, "coverage": 0.9, "power": 0.8}
_SPARE_QUESTIONS = 40


@dataclass(frozen=True)
class Check:
    """A plugin names a sequence of these under `checks`."""

    name: str
    play: Play
    """From an empty folder and a seed."""
    truths: Mapping[str, float | None]
    """By a figure's dotted path. None stands for its mean over the runs, where no formula gives it."""
    false_alarms: Mapping[str, Test] = field(default_factory=dict)
    power: Mapping[str, Test] = field(default_factory=dict)
    """What should be found."""


@dataclass(frozen=True)
class Rate:
    case: str
    kind: Literal["false alarms", "coverage", "power"]
    of: str
    value: float
    runs: int
    width: float | None = None
    """An interval's median width."""

    @property
    def met(self) -> bool:
        return self.value <= TARGETS[self.kind] if self.kind == "false alarms" else self.value >= TARGETS[self.kind]


@dataclass(frozen=True)
class Outcome:
    """All that is kept of one run."""

    figures: dict[str, Figure]
    false_alarms: dict[str, bool]
    power: dict[str, bool]


def all_cases() -> dict[str, Check]:
    return {case.name: case for name in registry().checks for case in registry().load("checks", name)}


def run_of(
    protocol: str,
    behaviour: Behaviour,
    limit: int,
    agents: Sequence[str | type[Agent]] = ("plain",),
    name: str = "known",
    **settings: object,
) -> Play:
    """Run a protocol with its defaults on fresh questions, and give the last agent's summary."""

    def play(folder: Path, seed: int) -> Summary:
        data = write_questions(folder / "questions.jsonl", limit + _SPARE_QUESTIONS, seed)
        values = {"model": KnownModel(behaviour, name), "data": data, "limit": limit, "seed": seed, **settings}
        *_, summary = run_experiment(folder / name, protocol, agents, values).values()
        return summary

    return play


def finding_in(*findings: str) -> Test:
    return lambda summary: summary.tree["finding"] in findings


def play_once(name: str, seed: int) -> Outcome:
    """By the case's name, so that it can run in another process."""
    case = all_cases()[name]
    with TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        summary = case.play(Path(folder), seed)
    alarms, found = (
        {key: bool(test(summary)) for key, test in tests.items()} for tests in (case.false_alarms, case.power)
    )
    return Outcome({path: summary.figure(*path.split(".")) for path in case.truths}, alarms, found)


def rates(case: Check, outcomes: Sequence[Outcome]) -> Iterator[Rate]:
    for key in case.false_alarms:
        yield Rate(case.name, "false alarms", key, fmean(each.false_alarms[key] for each in outcomes), len(outcomes))
    for key in case.power:
        yield Rate(case.name, "power", key, fmean(each.power[key] for each in outcomes), len(outcomes))
    for path, truth in case.truths.items():
        figures = [figure for each in outcomes if (figure := each.figures[path])["value"] is not None]
        if figures:
            truth = fmean(figure["value"] or 0.0 for figure in figures) if truth is None else truth
            spans = [(_end(figure["low"], -1), _end(figure["high"], 1)) for figure in figures]
            covered = fmean(low - 1e-9 <= truth <= high + 1e-9 for low, high in spans)
            yield Rate(case.name, "coverage", path, covered, len(figures), median(high - low for low, high in spans))


def _end(bound: float | None, sign: int) -> float:
    return sign * float("inf") if bound is None else bound
