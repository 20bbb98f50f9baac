"""Rules that answer from the options alone. If one beats chance, the options give the gold answer away."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import fmean, median

from kairos.answers.maths import as_number
from kairos.records.questions import Question

TOLERATED_LEAD = 0.10
_COMPARED_CHARACTERS = 300

Rule = Callable[[Sequence[str]], Sequence[float] | None]
"""Scores each option, the highest being its pick, or returns None when it does not apply."""


@dataclass(frozen=True, slots=True)
class BlindResult:
    rule: str
    questions: int
    """How many questions the rule applies to."""
    accuracy: float
    chance: float

    @property
    def gives_away(self) -> bool:
        """The lead is over the tolerance, and over two standard errors, which luck would rarely give."""
        noise = 2 * (self.chance * (1 - self.chance) / self.questions) ** 0.5
        return self.accuracy - self.chance > max(TOLERATED_LEAD, noise)


def _similarities(options: Sequence[str]) -> list[float]:
    cut = [option[:_COMPARED_CHARACTERS] for option in options]
    return [
        round(sum(SequenceMatcher(None, min(one, other), max(one, other), autojunk=False).ratio() for other in cut), 9)
        for one in cut
    ]


def _ranks(options: Sequence[str]) -> list[int] | None:
    values = [value for option in options if (value := as_number(option)) is not None]
    return [sorted(values).index(value) for value in values] if len(values) == len(options) else None


def _middle(options: Sequence[str]) -> list[float] | None:
    ranks = _ranks(options)
    return None if ranks is None else [-abs(rank - median(ranks)) for rank in ranks]


def _odd_form(options: Sequence[str]) -> list[int]:
    shapes = [re.sub(r"\w+", lambda word: "0" if word[0].isdigit() else "a", option) for option in options]
    return [-shapes.count(shape) for shape in shapes]


def _lengths(options: Sequence[str]) -> list[int]:
    return [len(option) for option in options]


def _opposite(rule: Rule) -> Rule:
    return lambda options: None if (scores := rule(options)) is None else [-score for score in scores]


RULES: dict[str, Rule] = {
    "longest option": _lengths,
    "shortest option": _opposite(_lengths),
    "middle value": _middle,
    "largest value": _ranks,
    "smallest value": _opposite(_ranks),
    "most similar to the rest": _similarities,
    "least similar to the rest": _opposite(_similarities),
    "odd one out in form": _odd_form,
}


def try_blind_rules(questions: Sequence[Question]) -> list[BlindResult]:
    """Score each rule on the questions it applies to. A tie earns its expected credit."""
    results = []
    for name, rule in RULES.items():
        credits, chances = [], []
        for question in questions:
            if scores := rule(question.options):
                picks = [index for index, score in enumerate(scores) if score == max(scores)]
                credits.append((question.answer in picks) / len(picks))
                chances.append(1 / len(scores))
        if credits:
            results.append(BlindResult(name, len(credits), fmean(credits), fmean(chances)))
    return results
