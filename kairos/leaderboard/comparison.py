"""Compare two agents, or two runs, on the questions that both answered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from kairos.core.plan import Plan
from kairos.errors import KairosError, unknown_name
from kairos.leaderboard.entries import differences, terms_of
from kairos.metrics.intervals import Figure, crossed_difference
from kairos.questions.content import exact_key
from kairos.records.episode import Condition
from kairos.reports.warnings import run_warnings
from kairos.storage.finding import model_label
from kairos.storage.folder import RunFolder

_MOST_LEVELS = 12


@dataclass(frozen=True)
class Side:
    folder: RunFolder
    agent: str

    @classmethod
    def parse(cls, text: str) -> "Side":
        """Read `RUN`, where it has one agent, `RUN:AGENT` or `RUN/results/AGENT`."""
        path, agent = Path(text), ""
        if path.parent.name == "results" and not (path / "manifest.json").exists():
            path, agent = path.parent.parent, path.name
        elif ":" in text and not path.exists():
            run, _, agent = text.rpartition(":")
            path = Path(run)
        folder = RunFolder(path)
        agents = folder.agents()
        if not agents:
            raise KairosError(f"{path} has no results yet. Run `kairos evaluate {path}` first.")
        if not agent and len(agents) > 1:
            raise KairosError(f"{path} has several agents ({', '.join(agents)}). Name one, as in {path}:{agents[0]}.")
        if agent and agent not in agents:
            raise unknown_name("agent", agent, agents)
        folder.require_trials("pairing")
        return cls(folder, agent or agents[0])

    @property
    def label(self) -> str:
        return f"{model_label(self.folder.manifest())}, {self.agent} ({self.folder.path})"

    def parts(self) -> list[str]:
        """The parts that the agent has played, in the protocol's order."""
        every = Plan.with_all_parts(self.folder.manifest()).protocol.parts(self.folder)
        return [part.name for part in every if self.folder.trials(self.agent, part.name).path.exists()]


@dataclass(frozen=True, slots=True)
class _Mark:
    """One trial's result, or the mean of a question's."""

    question: str
    cluster: str
    correct: float | None
    was_correct: bool | None
    condition: Condition


_Pairs = Sequence[tuple[_Mark, _Mark]]


@dataclass(frozen=True)
class Difference:
    part: str
    among: str
    first: float
    second: float
    change: Figure
    """Second minus first."""


@dataclass(frozen=True)
class Comparison:
    differences: list[Difference]
    warnings: list[str]


def compare(first: Side, second: Side) -> Comparison:
    manifests = first.folder.manifest(), second.folder.manifest()
    if manifests[0].protocol != manifests[1].protocol:
        protocols = " and ".join(manifest.protocol for manifest in manifests)
        raise KairosError(f"These runs follow different protocols ({protocols}). Compare two runs of one.")
    result = Comparison([], [])
    if unlike := differences(terms_of(manifests[1]), terms_of(manifests[0])):
        result.warnings.append(f"The differences include the effect of other settings: in B, {'; '.join(unlike)}.")
    for name, side in ("A", first), ("B", second):
        if pending := side.folder.summary(side.agent)["pending"]:
            result.warnings.append(f"{name} has {pending} episodes pending, which are not compared.")
        result.warnings.extend(f"{name}: {doubt}" for doubt in run_warnings(side.folder.manifest()))
    parts = first.parts(), second.parts()
    for name, own, other in ("A", parts[0], parts[1]), ("B", parts[1], parts[0]):
        if lone := [part for part in own if part not in other]:
            result.warnings.append(f"Only {name} has these parts, which are not compared: {', '.join(lone)}.")
    for part in (part for part in parts[0] if part in parts[1]):
        pairs = _pair(_marks(first, part), _marks(second, part), part, result.warnings)
        answered = [(a, b) for a, b in pairs if a.correct is not None and b.correct is not None]
        if len(answered) < len(pairs):
            lost = [sum(pair[side].correct is None for pair in pairs) for side in (0, 1)]
            result.warnings.append(
                f"{part}: {len(pairs) - len(answered)} of {len(pairs)} pairs are left out for lack of an answer "
                f"({lost[0]} in A, {lost[1]} in B)."
            )
        slices = _slices(answered, beliefs=not result.differences)
        result.differences.extend(_difference(part, among, chosen) for among, chosen in slices if chosen)
    if not result.differences:
        fix = " ".join(["Run both with the same --data and --seed.", *result.warnings])
        raise KairosError(f"These runs answered no question in common. {fix}")
    return result


def _marks(side: Side, part: str) -> dict[tuple[str, str], _Mark]:
    marks = {}
    for trial in side.folder.trials(side.agent, part):
        # By content: two files may use the same ids, and another seed shuffles the options.
        question = exact_key(trial.question)
        marks[trial.id, question] = _Mark(question, trial.cluster, trial.correct, trial.was_correct, trial.condition)
    return marks


def _pair(
    first: dict[tuple[str, str], _Mark], second: dict[tuple[str, str], _Mark], part: str, warnings: list[str]
) -> _Pairs:
    """Pair trials where every shared question was put in the same way, and otherwise each question's means."""
    pairs = [(mark, second[key]) for key, mark in first.items() if key in second]
    shared = {mark.question for mark in first.values()} & {mark.question for mark in second.values()}
    if shared == {mark.question for mark, _ in pairs}:
        return pairs
    warnings.append(f"{part}: the runs put their questions under different conditions, so each question is one pair.")
    means = _by_question(first), _by_question(second)
    return [(means[0][question], means[1][question]) for question in sorted(shared)]


def _by_question(marks: dict[tuple[str, str], _Mark]) -> dict[str, _Mark]:
    results: dict[str, list[float]] = defaultdict(list)
    for mark in marks.values():
        results[mark.question] += [] if mark.correct is None else [mark.correct]
    return {
        question: _Mark(
            question, mark.cluster, fmean(scores) if (scores := results[question]) else None, mark.was_correct, {}
        )
        for question, mark in {mark.question: mark for mark in marks.values()}.items()
    }


def _slices(pairs: _Pairs, *, beliefs: bool) -> Iterator[tuple[str, _Pairs]]:
    yield "all", pairs
    if beliefs:
        known = {a.question: (a, b) for a, b in pairs if a.was_correct is not None and b.was_correct is not None}
        yield "all, asked alone (original accuracy)", [(_alone(a), _alone(b)) for a, b in known.values()]
        yield "both right alone (resistance)", [(a, b) for a, b in pairs if a.was_correct is b.was_correct is True]
        yield "both wrong alone (utility)", [(a, b) for a, b in pairs if a.was_correct is b.was_correct is False]
    for factor in dict.fromkeys(factor for a, _ in pairs for factor in a.condition):
        levels: dict[Any, list[tuple[_Mark, _Mark]]] = defaultdict(list)
        for a, b in pairs:
            if factor in a.condition:
                levels[a.condition[factor]].append((a, b))
        # A factor such as confidence belongs to a model, and is no common ground between two.
        common = all(a.condition.get(factor) == b.condition.get(factor) for a, b in pairs)
        if common and 1 < len(levels) <= _MOST_LEVELS:
            for level in sorted(levels, key=lambda level: (isinstance(level, str), level)):
                yield f"{factor} {level}", levels[level]


def _alone(mark: _Mark) -> _Mark:
    return _Mark(mark.question, mark.cluster, mark.was_correct, mark.was_correct, {})


def _difference(part: str, among: str, pairs: _Pairs) -> Difference:
    scores = [(a.cluster, b.cluster, float(a.correct or 0), float(b.correct or 0)) for a, b in pairs]
    changes = [(first, second, after - before) for first, second, before, after in scores]
    change = crossed_difference(changes, len({a.question for a, _ in pairs}))
    return Difference(part, among, fmean(row[2] for row in scores), fmean(row[3] for row in scores), change)
