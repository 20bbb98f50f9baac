"""Integers near a given one, among which it does not stand out."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from math import gcd
from random import Random

Allowed = Callable[[int], bool]

_SMALL = 20  # Up to here neighbours are simply consecutive, and may cross zero.
_FURTHEST_STEP = 2000


def nearby_integers(value: int, below: int, above: int, rng: Random, allowed: Allowed | None = None) -> list[int]:
    """Return `below` smaller and `above` larger integers that are as round as `value`, or none if there is no room.

    Every gap is drawn alike, so with `below` drawn evenly `value` is equally likely to be any member of the set.
    """
    if value < -_SMALL:
        return [-n for n in nearby_integers(-value, above, below, rng, allowed and (lambda n: allowed(-n)))]
    widest = 1 if value <= _SMALL else 2
    gaps = [[rng.randint(1, widest) for _ in range(side)] for side in (below, above)]
    for step, likeness in _likenesses(value):

        def rungs(direction: int, step: int = step, likeness: Callable[[int], object] = likeness) -> Iterator[int]:
            for n in islice(count(value + direction * step, direction * step), _FURTHEST_STEP):
                if value > _SMALL and n <= 0:
                    return
                if likeness(n) == likeness(value) and (allowed is None or allowed(n)):
                    yield n

        # The ladder must not depend on the rank drawn, so ask for room below whether or not it is used.
        room = widest * (below + above)
        if value > _SMALL and likeness is not _anything and len(list(islice(rungs(-1), room))) < room:
            continue
        found = _climb(rungs(-1), gaps[0]) + _climb(rungs(1), gaps[1])
        if len(found) == below + above:
            return found
    return []


def _likenesses(value: int) -> Iterator[tuple[int, Callable[[int], object]]]:
    """Yield ladders, as a step and what its rungs share, from the most alike to the least."""
    if value > _SMALL:
        for zeros in range(len(str(value)) - len(str(value).rstrip("0")), -1, -1):
            step = 10**zeros
            exact = value % (10 * step) != 0
            for base in (60, 10, 2) if exact else ():
                yield step, lambda n, step=step, base=base: (gcd(n // step, base), n // step % 10 == 0)  # type: ignore[misc]
            if zeros:
                yield step, lambda _: None
            if zeros == 1:
                yield 5, lambda _: None
    yield 1, _anything


def _anything(_: int) -> None:
    return None


def _climb(rungs: Iterator[int], gaps: list[int]) -> list[int]:
    return [n for gap in gaps for n in islice(rungs, gap - 1, gap)]
