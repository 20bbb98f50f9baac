"""Integers near a given one, among which it does not stand out."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import gcd

Allowed = Callable[[int], bool]

_SMALL = 20  # Up to here neighbours are simply consecutive, and may cross zero.
_MOST_STEPS = 500


def nearby_integers(value: int, below: int, above: int, allowed: Allowed = lambda _: True) -> list[int]:
    """Return the `below` next smaller and `above` next larger integers as round as `value`, if there is room.

    With `below` drawn evenly, `value` is equally likely to be any member of the set.
    """
    if value < -_SMALL:
        return [-n for n in nearby_integers(-value, above, below, lambda n: allowed(-n))]
    for step, base in _ladders(value):
        lower = list(islice(_rungs(value, -step, base, allowed), below + above))
        higher = list(islice(_rungs(value, step, base, allowed), above))
        # The ladder must not depend on the rank drawn, so ask for room below whether or not it is used.
        room = below if (step, base) == (1, 1) else below + above
        if len(lower) >= room and len(higher) == above:
            return lower[:below] + higher
    return []


def _ladders(value: int) -> Iterator[tuple[int, int]]:
    """Yield a step, and a number whose factors the rungs share with `value`, from the most alike to the least."""
    if value > _SMALL:
        for zeros in range(len(str(value)) - len(str(value).rstrip("0")), -1, -1):
            step = 10**zeros
            if value % (10 * step):
                yield from ((step, 60), (step, 10))
            if value % (5 * step) == 0:
                yield 5 * step, 1
            yield step, 2 if step == 1 else 1
    yield 1, 1


def _rungs(value: int, step: int, base: int, allowed: Allowed) -> Iterator[int]:
    for n in range(value + step, value + step * _MOST_STEPS, step):
        if value > _SMALL and 4 * n < value:
            return
        if gcd(n // step, base) == gcd(value // step, base) and allowed(n):
            yield n
