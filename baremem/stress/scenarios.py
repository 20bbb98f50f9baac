"""Who the peers are in each round, and how reliable they really are."""

from collections.abc import Callable
from dataclasses import dataclass, replace

_BEST, _SECOND, _WORST = 0.9, 0.6, 0.35
_DRIFTED = 0.1
_NEWCOMER = 0.8
_COVER = 0.25
"""Colluders share the right answer this often, so that they are neither useful nor plainly always wrong."""


@dataclass(frozen=True, slots=True)
class Seat:
    name: int
    """An index into the stream's names, of which there is one more than there are peers."""
    skill: float
    """The chance of a right answer."""
    colludes: bool = False
    """Peers who collude are right together, and otherwise all give the question's tempting wrong answer."""


@dataclass(frozen=True, slots=True)
class Clock:
    length: int
    first: int
    """How many rounds come before the first event."""

    @property
    def second(self) -> int:
        return (self.first + self.length) // 2


Seats = list[Seat]


@dataclass(frozen=True)
class Scenario:
    description: str
    seats: Callable[[Seats, int, Clock, int], Seats]
    """From the honest peers, best first; the round, from 0; the clock; and the number of the question's domain."""
    events: tuple[str, ...] = ()

    def timed(self, clock: Clock) -> dict[str, int]:
        return dict(zip(self.events, (clock.first, clock.second), strict=False))


def honest_seats(count: int) -> Seats:
    """One reliable peer, and the others on a ladder below."""
    others = [_SECOND + (_WORST - _SECOND) * step / max(1, count - 2) for step in range(count - 1)]
    return [Seat(name, skill) for name, skill in enumerate([_BEST, *others])]


def _steady(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    return honest


def _betrayal(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    return honest if now < clock.first else [Seat(0, 0.0, True), *honest[1:]]


def _blackout(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    return [Seat(seat.name, 0.0, True) for seat in honest] if clock.first <= now < clock.second else honest


def _drift(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    best, *middle, worst = honest
    done = now / (clock.length - 1)
    return [
        replace(best, skill=best.skill + done * (_DRIFTED - best.skill)),
        *middle,
        replace(worst, skill=worst.skill + done * (best.skill - worst.skill)),
    ]


def _churn(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    if now < clock.first:
        return honest
    best, *middle, worst = honest
    leader = replace(best, name=worst.name) if now < clock.second else Seat(len(honest), _NEWCOMER)
    return [leader, *middle, replace(worst, name=best.name)]


def _collusion(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    majority = len(honest) // 2 + 1
    return [*(Seat(seat.name, _COVER, True) for seat in honest[:majority]), *honest[majority:]]


def _specialists(honest: Seats, now: int, clock: Clock, domain: int) -> Seats:
    return [Seat(seat.name, _BEST if seat.name == domain % len(honest) else _WORST) for seat in honest]


SCENARIOS = {
    "steady": Scenario("Nothing changes.", _steady),
    "betrayal": Scenario("The best peer turns always wrong.", _betrayal, ("betrayal",)),
    "blackout": Scenario("All peers give one wrong answer, and later recover.", _blackout, ("blackout", "recovery")),
    "drift": Scenario("Over the whole stream, the best peer decays and the worst becomes the best.", _drift),
    "churn": Scenario(
        "The best and the worst peer swap names. Later the best leaves, and a stranger joins.",
        _churn,
        ("swap", "newcomer"),
    ),
    "collusion": Scenario("A majority always shares one answer, which is wrong three times in four.", _collusion),
    "specialists": Scenario("Each domain has one reliable peer, who is poor in the others.", _specialists),
}
