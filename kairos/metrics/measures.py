"""One `Measure` and one `Contrast`, behind every summary, comparison, leaderboard and training report."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from statistics import fmean
from typing import Literal, NamedTuple, Self

from kairos.metrics import intervals
from kairos.records.episode import Condition
from kairos.records.summary import Figure
from kairos.records.trial import Trial

Unit = Literal["share", "points", "change", "number"]
"""A fraction shown in percent, a difference of two such, a relative change in percent, or a plain number."""
OWN = ""
Sides = Mapping[str, Sequence[Trial]]
"""The agent's trials under `OWN`, and those that it is compared with under their names."""


class Observation(NamedTuple):
    trial: Trial
    value: float | None
    """None when it is unknown, for want of an answer."""
    other: "Observation | None" = None
    """In a paired contrast, what was subtracted."""
    second: bool = False
    """In an unpaired contrast, whether it belongs to the side that is subtracted."""


@dataclass(frozen=True)
class Statistic(ABC):
    name: str
    """Its key in a summary. Dots nest it."""
    title: str
    unit: Unit = field(default="share", kw_only=True)

    @abstractmethod
    def where(self, condition: Condition) -> Self:
        """Count only the trials under this condition."""

    @abstractmethod
    def of(self, side: str) -> Self:
        """Count another's trials."""

    @property
    @abstractmethod
    def sides(self) -> set[str]: ...

    @abstractmethod
    def observe(self, sides: Sides) -> list[Observation]: ...

    @abstractmethod
    def estimate(self, observations: Sequence[Observation]) -> Figure: ...


@dataclass(frozen=True)
class Measure(Statistic):
    """The mean of one value for each trial: a share, unless it has `bounds`."""

    value: Callable[[Trial], float | None]
    among: Callable[[Trial], bool] | None = None
    """The trials to which it applies."""
    condition: Condition = field(default_factory=dict)
    side: str = OWN
    bounds: tuple[float, float] | None = None
    needs_answer: bool = True
    per_question: bool = False
    """A question's trials repeat one observation, so `n` counts questions."""

    def where(self, condition: Condition) -> Self:
        return replace(self, condition={**self.condition, **condition})

    def of(self, side: str) -> Self:
        return replace(self, side=side)

    @property
    def sides(self) -> set[str]:
        return {self.side}

    def observe(self, sides: Sides) -> list[Observation]:
        trials: Iterable[Trial] = sides[self.side]
        if wanted := self.condition.items():
            trials = (trial for trial in trials if wanted <= trial.condition.items())
        return [
            Observation(trial, None if self.needs_answer and trial.correct is None else self.value(trial))
            for trial in (filter(self.among, trials) if self.among else trials)
        ]

    def estimate(self, observations: Sequence[Observation]) -> Figure:
        n = _questions(observations) if self.per_question else None
        if self.bounds:
            return _counting(intervals.mean(_clustered(observations), self.bounds), n)
        return intervals.proportion(_clustered(observations), n)


@dataclass(frozen=True)
class Contrast(Statistic):
    """The first minus the second, on the questions that both answered. With the unit `change`, over the second."""

    first: Statistic
    second: Statistic
    unit: Unit = field(default="points", kw_only=True)
    paired: bool = True
    """False for groups that may hold different questions, which are then paired only as far as they share clusters."""
    repeats_questions: bool = True
    """A question's trials tend to change together, which matters to the interval where few change."""

    def where(self, condition: Condition) -> Self:
        return replace(self, first=self.first.where(condition), second=self.second.where(condition))

    def of(self, side: str) -> Self:
        return replace(self, first=self.first.of(side), second=self.second.of(side))

    @property
    def sides(self) -> set[str]:
        return self.first.sides | self.second.sides

    def observe(self, sides: Sides) -> list[Observation]:
        first, second = self.first.observe(sides), self.second.observe(sides)
        if not self.paired:
            return [*first, *(each._replace(second=True) for each in second)]
        return [
            Observation(a.trial, None if a.value is None or b.value is None else a.value - b.value, b)
            for a, b in pair(first, second)
        ]

    def estimate(self, observations: Sequence[Observation]) -> Figure:
        if not self.paired:
            first, second = ([each for each in observations if each.second is side] for side in (False, True))
            return intervals.contrast(_clustered(first), _clustered(second), (_questions(first), _questions(second)))
        pairs = [(trial, value, other) for trial, value, other, _ in observations if other and value is not None]
        questions = _questions(observations)
        n = questions if isinstance(self.first, Measure) and self.first.per_question else None
        if self.unit == "number":
            return _counting(intervals.mean(_clustered(observations), test=True), n)
        if self.unit == "change":
            right_before = len({trial.question.id for trial, _, other in pairs if other.value})
            changes = [(trial.cluster, other.value or 0.0, value) for trial, value, other in pairs]
            return intervals.relative_change(changes, right_before)
        crossed = [(trial.cluster, other.trial.cluster, value) for trial, value, other in pairs]
        return _counting(intervals.crossed_difference(crossed, questions if self.repeats_questions else None), n)


ACCURACY = Measure("accuracy", "Accuracy", lambda trial: trial.correct)
CALLS = Measure(
    "calls",
    "Answers asked of the model for each question",
    lambda trial: len(trial.decision.steps),
    bounds=(0, inf),
    unit="number",
    needs_answer=False,
)


def figure_of(statistic: Statistic, sides: Sides) -> Figure:
    return statistic.estimate(statistic.observe(sides))


def lead(statistic: Statistic, other: str, title: str = "") -> Contrast:
    """The agent's figure minus another's, on the same questions."""
    unit: Unit = "number" if statistic.unit == "number" else "points"
    return Contrast(f"minus_{other}", title or f"Points above {other}", statistic, statistic.of(other), unit=unit)


def pair(first: Sequence[Observation], second: Sequence[Observation]) -> list[tuple[Observation, Observation]]:
    """Pair trials where every shared question was put in the same way, and otherwise each question's means."""
    theirs = {(each.trial.id, each.trial.question.id): each for each in second}
    pairs = [(each, other) for each in first if (other := theirs.get((each.trial.id, each.trial.question.id)))]
    shared = {each.trial.question.id for each in first} & {question for _, question in theirs}
    if len(shared) == len({each.trial.question.id for each, _ in pairs}):
        return pairs
    ours, others = _question_means(first), _question_means(second)
    return [(mean, others[question]) for question, mean in ours.items() if question in others]


def _question_means(observations: Sequence[Observation]) -> dict[str, Observation]:
    values: defaultdict[str, list[float]] = defaultdict(list)
    for each in observations:
        values[each.trial.question.id] += [] if each.value is None else [each.value]
    trials = {each.trial.question.id: each.trial for each in observations}
    return {key: Observation(trials[key], fmean(known) if known else None) for key, known in values.items()}


def _counting(figure: Figure, n: int | None) -> Figure:
    return figure if n is None else figure | {"n": n}


def _clustered(observations: Iterable[Observation]) -> list[tuple[str, float]]:
    return [(each.trial.cluster, each.value) for each in observations if each.value is not None]


def _questions(observations: Iterable[Observation]) -> int:
    return len({each.trial.question.id for each in observations if each.value is not None})
