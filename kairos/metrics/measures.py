"""One `Measure` and one `Contrast`, behind every summary, comparison, leaderboard and training report."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from statistics import fmean
from typing import Literal, NamedTuple, Self

from kairos.metrics.intervals import IMAGINED_CHANGES, Estimate, crossed, direction
from kairos.records.episode import Condition
from kairos.records.summary import Figure, undefined
from kairos.records.trial import Trial

Unit = Literal["share", "points", "change", "number"]
"""A fraction shown in percent, a difference of two such, a relative change in percent, or a plain number."""
End = Literal[-1, 0, 1]
"""Missing answers are set so that a figure is lowest, are left out, or are set so that it is highest."""
ENDS: tuple[End, ...] = 0, -1, 1
OWN = ""
Sides = Mapping[str, Sequence[Trial]]
"""The agent's trials under `OWN`, and those that it is compared with under their names."""


class Observation(NamedTuple):
    trial: Trial
    values: tuple[float | None, float, float]
    """Indexed by `End`: the value, or None where an answer is missing; then the most and the least that it can be."""
    other: "Observation | None" = None
    """In a paired contrast, what was subtracted."""
    branch: tuple[bool, ...] = ()
    """For each unpaired contrast around it, whether it lies on the side that is subtracted."""


@dataclass(frozen=True)
class Statistic(ABC):
    name: str
    """Its key in a summary. Dots nest it."""
    title: str
    unit: Unit = field(default="share", kw_only=True)
    definition: str = field(default="", kw_only=True)
    """A sentence for the note beneath a table."""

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
    def estimate(self, observations: Sequence[Observation], end: End = 0) -> Estimate | None: ...

    @abstractmethod
    def interval(self, estimate: Estimate | None, observations: Sequence[Observation]) -> Figure: ...

    def figure(self, observations: Sequence[Observation]) -> Figure:
        """The value rests on the answers given. The interval also covers the missing ones, set both ways."""
        figure = self.interval(self.estimate(observations), observations)
        missing = sum(each.values[0] is None for each in observations)
        if not missing or figure["value"] is None:
            return figure
        return widened(
            figure, [self.interval(self.estimate(observations, end), observations) for end in ENDS[1:]], missing
        )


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
        wanted, (least, most), observations = self.condition.items(), self.bounds or (0.0, 1.0), []
        for trial in sides[self.side]:
            # Nothing is known of a trial that was never put, so it may belong to any measure.
            if wanted <= trial.condition.items() and (trial.never_put or not self.among or self.among(trial)):
                unknown = trial.never_put or (self.needs_answer and trial.correct is None)
                if (value := None if unknown else self.value(trial)) is not None:
                    observations.append(Observation(trial, (value, value, value)))
                elif most < inf:
                    observations.append(Observation(trial, (None, most, least)))
        return observations

    def estimate(self, observations: Sequence[Observation], end: End = 0) -> Estimate | None:
        known = ((trial, values[end]) for trial, values, _, _ in observations)
        rows = [(trial.cluster, value, 1.0, trial.stream) for trial, value in known if value is not None]
        estimate = Estimate.of(rows, _verified(observations))
        return estimate.imagining(1, _questions(observations, end)) if estimate and not self.bounds else estimate

    def interval(self, estimate: Estimate | None, observations: Sequence[Observation]) -> Figure:
        if estimate is None:
            return undefined()
        n = _questions(observations, 1 if estimate.n == len(observations) else 0) if self.per_question else estimate.n
        return estimate.symmetric(self.bounds) | {"n": n} if self.bounds else estimate.share(n)


@dataclass(frozen=True)
class Contrast(Statistic):
    """The first minus the second, on the questions that both answered."""

    first: Statistic
    second: Statistic
    unit: Unit = field(default="points", kw_only=True)
    over: Literal["all", "second", "room"] = "all"
    """Divide by the second, for a relative change, which has no test; or by the room that it leaves, 1 − second."""
    paired: bool = True
    """False for groups that may hold different questions, which are then paired only as far as they share clusters."""
    same_questions: bool = False
    """Unpaired sides that were asked the same questions report the smaller one's n, and not the sum."""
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
            both = (False, first), (True, second)
            return [each._replace(branch=(subtracted, *each.branch)) for subtracted, side in both for each in side]
        return [Observation(a.trial, _minus(a, b), b) for a, b in pair(first, second)]

    def estimate(self, observations: Sequence[Observation], end: End = 0) -> Estimate | None:
        if self.paired:
            return self._paired(observations, end)
        sides: tuple[list[Observation], list[Observation]] = [], []
        for each in observations:
            sides[each.branch[0]].append(Observation(each.trial, each.values, each.other, each.branch[1:]))
        first, second = self.first.estimate(sides[0], end), self.second.estimate(sides[1], _opposite(end))
        if not (first and second):
            return None
        difference = first - second
        return replace(difference, n=min(first.n, second.n)) if self.same_questions else difference

    def interval(self, estimate: Estimate | None, observations: Sequence[Observation]) -> Figure:
        if estimate is None:
            known = sum(each.values[0] is not None for each in observations)
            return undefined(known) if self.over == "second" else {**undefined(), "p": None}
        bounds = {"number": (-inf, inf), "change": (-1.0, inf)}.get(self.unit, (-1.0, 1.0))
        if self.over == "room" and estimate.value < 0:  # A loss may be many times the room for a gain.
            bounds = -inf, 1.0
        figure = estimate.symmetric(bounds, test=self.over != "second")
        counts_questions = (
            self.paired and self.over != "second" and isinstance(self.first, Measure) and self.first.per_question
        )
        return figure | {"n": _questions(observations, 0)} if counts_questions else figure

    def _paired(self, observations: Sequence[Observation], end: End) -> Estimate | None:
        pairs = [
            (trial, other.trial, value, _WEIGHTS[self.over](other.values[-end] or 0.0))
            for trial, values, other, _ in observations
            if other and (value := values[end]) is not None
        ]

        verified = _verified(observations)

        def clustered(cluster: Callable[[Trial, Trial], object]) -> Estimate | None:
            rows = [(cluster(a, b), value, weight, a.stream or b.stream) for a, b, value, weight in pairs]
            return Estimate.of(rows, verified)

        if not (estimate := clustered(lambda a, _: a.cluster)):
            return None
        if self.unit != "number":
            counted = [a.question.id for a, _, _, weight in pairs if weight]
            estimate = estimate.imagining(IMAGINED_CHANGES, len(set(counted) if self.repeats_questions else counted))
        if any(a.cluster != b.cluster for a, b, *_ in pairs):  # Two runs may block their questions differently.
            theirs, both = clustered(lambda _, b: b.cluster), clustered(lambda a, b: (a.cluster, b.cluster))
            return theirs and both and crossed(estimate, replace(theirs, floor=estimate.floor), both)
        return estimate


@dataclass(frozen=True)
class Ratio(Contrast):
    """The first over the second. It is undefined unless the second is clearly positive, or it could be anything."""

    unit: Unit = field(default="share", kw_only=True)
    over: Literal["all", "second", "room"] = "second"

    def observe(self, sides: Sides) -> list[Observation]:
        pairs = pair(self.first.observe(sides), self.second.observe(sides))
        return [Observation(a.trial, (None, *a.values[1:]) if b.values[0] is None else a.values, b) for a, b in pairs]

    def estimate(self, observations: Sequence[Observation], end: End = 0) -> Estimate | None:
        below = self.second.figure([each.other for each in observations if each.other])
        return self._paired(observations, end) if direction(below) > 0 else None

    def interval(self, estimate: Estimate | None, observations: Sequence[Observation]) -> Figure:
        return estimate.symmetric() if estimate else undefined()


_WEIGHTS: dict[str, Callable[[float], float]] = {"all": lambda _: 1.0, "second": float, "room": lambda share: 1 - share}

ACCURACY = Measure("accuracy", "Accuracy", lambda trial: trial.correct)
CALLS = Measure(
    "calls",
    "Answers asked of the model for each question",
    lambda trial: len(trial.steps),
    bounds=(0, inf),
    unit="number",
    needs_answer=False,
)


def figure_of(statistic: Statistic, sides: Sides) -> Figure:
    return statistic.figure(statistic.observe(sides))


def lead(statistic: Statistic, other: str, title: str = "") -> Contrast:
    """The agent's figure minus another's, on the same questions."""
    unit: Unit = "number" if statistic.unit == "number" else "points"
    return Contrast(f"minus_{other}", title or f"Points above {other}", statistic, statistic.of(other), unit=unit)


def change(statistic: Statistic, before: str, after: str) -> Contrast:
    """Between two models, whose own beliefs decide which questions a figure rests on."""
    unit: Unit = "number" if statistic.unit in ("number", "change") else "points"
    return Contrast("", "", statistic.of(after), statistic.of(before), unit=unit, paired=False, same_questions=True)


def difference_from(statistic: Statistic, other: str) -> Contrast:
    """The agent's figure minus that of another agent in the same run."""
    return lead(statistic, other) if isinstance(statistic, Measure) else change(statistic, other, OWN)


def widened(figure: Figure, ends: Sequence[Figure], missing: int) -> Figure:
    """Stretch the interval over the figures at the two ends. A test passes only if it passes at both, the same way."""
    every = [figure, *(end for end in ends if end["value"] is not None)]
    values = [each["value"] or 0.0 for each in every]
    low = min((each["low"] for each in every), key=lambda bound: -inf if bound is None else bound)
    high = max((each["high"] for each in every), key=lambda bound: inf if bound is None else bound)
    wide: Figure = {**figure, "low": low, "high": high, "missing": missing, "ends": [min(values), max(values)]}
    if "p" in figure:
        wide["p"] = max(each.get("p") or 0.0 for each in every) if min(values) * max(values) > 0 else 1.0
    return wide


def pair(first: Sequence[Observation], second: Sequence[Observation]) -> list[tuple[Observation, Observation]]:
    """Pair trials where every shared question was put in the same way, and otherwise each question's means."""
    if len(first) == len(second) and all(a.trial is b.trial for a, b in zip(first, second, strict=True)):
        return list(zip(first, second, strict=True))
    theirs = {(each.trial.id, each.trial.question.id): each for each in second}
    pairs = [(each, other) for each in first if (other := theirs.get((each.trial.id, each.trial.question.id)))]
    shared = {each.trial.question.id for each in first} & {question for _, question in theirs}
    if len(shared) == len({each.trial.question.id for each, _ in pairs}):
        return pairs
    ours, others = _question_means(first), _question_means(second)
    return [(mean, others[question]) for question, mean in ours.items() if question in others]


def _question_means(observations: Sequence[Observation]) -> dict[str, Observation]:
    groups: defaultdict[str, list[Observation]] = defaultdict(list)
    for each in observations:
        groups[each.trial.question.id].append(each)
    means = {}
    for question, group in groups.items():
        known = [value for each in group if (value := each.values[0]) is not None]
        most, least = fmean(each.values[1] for each in group), fmean(each.values[2] for each in group)
        means[question] = Observation(group[0].trial, (fmean(known) if known else None, most, least))
    return means


def _minus(first: Observation, second: Observation) -> tuple[float | None, float, float]:
    (a, a_most, a_least), (b, b_most, b_least) = first.values, second.values
    return None if a is None or b is None else a - b, a_most - b_least, a_least - b_most


def _verified(observations: Sequence[Observation]) -> float:
    """Of the side of a pair that had less feedback."""
    if not observations or observations[0].trial.stream is None:
        return 1.0
    return fmean(min(each.trial.verified, (each.other or each).trial.verified) for each in observations)


def _opposite(end: End) -> End:
    return 0 if not end else 1 if end < 0 else -1


def _questions(observations: Iterable[Observation], end: End) -> int:
    return len({each.trial.question.id for each in observations if each.values[end] is not None})
