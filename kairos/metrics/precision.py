"""How wide a figure's interval will be in a run that is only planned, and what difference that can detect."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from random import Random
from statistics import NormalDist, fmean, pstdev

from kairos.metrics.measures import Observation, Statistic
from kairos.seeding import rng_for

_Z = NormalDist().inv_cdf(0.975)
_POWER = 1 + NormalDist().inv_cdf(0.8) / _Z
"""A true difference of this many half-widths is found four times in five."""
BLOCK_CORRELATION = 0.1
"""Assumed between the questions of one block, until a pilot has measured it."""
_DRAWN_QUESTIONS, _PILOT_DRAWS = 2000, 20


@dataclass(frozen=True)
class Design:
    questions: int
    clusters: int


@dataclass(frozen=True)
class Precision:
    reach: float
    """Half the width of the 95% interval."""
    questions: int
    floor: float = 0.0
    """The part of it that comes from phrasings or streams, and that no number of questions removes."""
    paired: bool = False
    """The figure is a difference already. Any other is to be compared with a second, independent one."""

    @property
    def detectable(self) -> float:
        return _POWER * self.reach * (1 if self.paired else sqrt(2))

    def needed(self, difference: float) -> int | None:
        """The questions with which this difference is detectable; None if no number would do."""
        room = (self.reach * difference / self.detectable) ** 2 - self.floor**2
        return ceil(self.questions * (self.reach**2 - self.floor**2) / room) if room > 0 else None


def assumed_precision(planned: Design, share: float) -> Precision:
    """Of a figure near 50% that rests on this share of the questions."""
    counted = planned.questions * share
    inflation = 1 + BLOCK_CORRELATION * share * (planned.questions / planned.clusters - 1)
    return Precision(_Z / 2 / sqrt(counted / inflation + _Z**2), planned.questions)


def piloted_precision(
    statistic: Statistic, observations: Sequence[Observation], pilot: Design, planned: Design
) -> Precision | None:
    """Deal copies of the pilot's questions into the planned blocks, and compute the interval as the run will.

    Dealing at random hides what blocks and streams add. The pilot's own interval shows that, where it is wider than
    such deals of its own size by more than their spread.
    """
    by_question: defaultdict[str, list[Observation]] = defaultdict(list)
    for each in sorted(observations, key=lambda each: each.trial.id):
        by_question[each.trial.question.id].append(each)
    # The questions to which the figure does not apply take their places too.
    groups = [*by_question.values(), *[[]] * (pilot.questions - len(by_question))]
    streams, rng = sorted({each.trial.stream for each in observations if each.trial.stream}), rng_for("precision")

    def squares(design: Design, draws: int) -> list[float]:
        found = (_square(statistic, _dealt(groups, design, streams, rng)) for _ in range(draws))
        return [each for each in found if each is not None]

    own, by_chance = _square(statistic, observations), squares(pilot, _PILOT_DRAWS)
    if own is None or not by_chance or not (full := squares(planned, ceil(_DRAWN_QUESTIONS / planned.questions))):
        return None
    excess, noise = own - fmean(by_chance), 2 * pstdev(by_chance)
    excess = excess - noise**2 / 4 / excess if excess > max(noise, 0) else 0.0
    if streams:
        return Precision(sqrt(fmean(full) + excess), planned.questions, sqrt(excess))
    return Precision(sqrt(fmean(full) * (1 + excess / fmean(by_chance))), planned.questions)


def _square(statistic: Statistic, observations: Sequence[Observation]) -> float | None:
    figure = statistic.figure(observations)
    low, high = figure["low"], figure["high"]
    return None if low is None or high is None or low == high else ((high - low) / 2) ** 2


def _dealt(
    groups: Sequence[Sequence[Observation]], design: Design, streams: Sequence[str], rng: Random
) -> list[Observation]:
    def moved(each: Observation, number: int, shift: int) -> Observation:
        trial = each.trial
        stream = streams[(streams.index(trial.stream) + shift) % len(streams)] if trial.stream in streams else None
        question, cluster = replace(trial.question, id=str(number)), str(number % design.clusters)
        trial = replace(trial, question=question, cluster=cluster, stream=stream)
        return each._replace(trial=trial, other=each.other and moved(each.other, number, shift))

    copies = rng.sample(list(groups) * ceil(design.questions / len(groups)), design.questions)
    shifts = [rng.randrange(len(streams) or 1) for _ in copies]
    return [moved(each, number, shifts[number]) for number, group in enumerate(copies) for each in group]
