"""Four sibling questions that share their options, each option answering one of them.

The sibling to ask is drawn after the options are fixed, so no rank, length or pattern among the
options can point to the gold, and every distractor is the right answer to a near-identical question.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

OPTION_COUNT = 4


class Draft(NamedTuple):
    options: Sequence[object]
    ask: Callable[[int], str]
    """Word the question whose answer is the option at this index."""


Form = Callable[[Random, int], Draft]
"""Make a draft at a level. One whose options repeat is discarded."""


def window(rng: Random, low: int, high: int) -> range:
    """Draw one consecutive number an option, all between the inclusive bounds."""
    first = rng.randint(low, high - OPTION_COUNT + 1)
    return range(first, first + OPTION_COUNT)


def vary(values: Sequence[int], solve: Callable[[int], object], word: Callable[[int], str]) -> Draft:
    """Make siblings that differ in one number."""
    return Draft([solve(value) for value in values], lambda index: word(values[index]))
