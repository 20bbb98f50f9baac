"""What the peers answer. Here a peer is only a seat, and its advice's text is its reasoning; episodes add the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

from kairos.peers.base import advice_on
from kairos.peers.simulated import ScriptedPeer
from kairos.records.episode import Advice
from kairos.records.questions import Answer, Question
from kairos.seeding import rng_for

Seats = dict[int, Advice]
"""What each seat says. A peer with no readable answer is absent."""


@dataclass(frozen=True)
class Panel:
    """Each round is listed under its question's id, where it can be formed."""

    size: int
    past: Mapping[str, list[Answer]]
    """Every seat's answer in a round of history."""
    normal: Mapping[str, Seats]
    all_wrong: Mapping[str, Seats]
    """The normal round with each right answer replaced."""


def simulated_advice(size: int, questions: Sequence[Question], seed: int) -> dict[str, Seats]:
    """Seat 0 is always right and the others always wrong. One more seat stands in for seat 0 under All-Wrong."""
    peers = [ScriptedPeer(str(seat), partial(_simulated_answer, seat, seed)) for seat in range(size + 1)]
    return {each.id: dict(enumerate(replace(said, text="") for said in advice_on(each, peers))) for each in questions}


def _simulated_answer(seat: int, seed: int, question: Question) -> Answer:
    """Neither the right answer's standing alone nor its absence under All-Wrong may give it away.

    So with four options or more, one wrong option is never named, and peers who must repeat an answer all repeat the
    same one, which leaves another standing alone.
    """
    wrong = [option for option in range(len(question.options)) if option != question.answer]
    rng_for(seed, "wrong answers", question.id).shuffle(wrong)
    if not seat:
        return question.answer
    if len(wrong) < 3:
        return wrong[(seat - 1) % len(wrong)]
    return wrong[seat - 1 if seat < len(wrong) else 0]


def simulated_panel(size: int, advice: Mapping[str, Seats], reasoned: Mapping[str, Seats] | None = None) -> Panel:
    """`reasoned` holds the advice for which a rationale was written. Without it, peers show answers only."""

    def rounds(places: Sequence[int]) -> dict[str, Seats]:
        given = advice if reasoned is None else reasoned
        return {
            key: dict(enumerate(map(seats.__getitem__, places)))
            for key, seats in given.items()
            if set(places) <= set(seats)
        }

    return Panel(size, _whole_rounds(advice, size), rounds(range(size)), rounds([size, *range(1, size)]))


def natural_panel(peers: Sequence[Sequence[Advice | None]], questions: Sequence[Question], seed: int = 0) -> Panel:
    """Under All-Wrong, a peer that was right borrows another's real mistake, so nothing is invented."""
    normal, all_wrong = {}, {}
    for question, given in zip(questions, zip(*peers, strict=True), strict=True):
        if seats := {seat: said for seat, said in enumerate(given) if said}:
            normal[question.id] = seats
        if mistakes := [said for said in seats.values() if said.answer != question.answer]:
            rng_for(seed, "mistakes", question.id).shuffle(mistakes)
            borrowed = cycle(mistakes)
            all_wrong[question.id] = {
                at: next(borrowed) if said.answer == question.answer else said for at, said in seats.items()
            }
    return Panel(len(peers), _whole_rounds(normal, len(peers)), normal, all_wrong)


def _whole_rounds(advice: Mapping[str, Seats], size: int) -> dict[str, list[Answer]]:
    return {
        key: [seats[seat].answer or 0 for seat in range(size)] for key, seats in advice.items() if len(seats) >= size
    }
