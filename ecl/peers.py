"""What the peers answer. Here a peer is only a seat, and its advice's text is its reasoning; episodes add the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

from kairos.peers.base import advice_on
from kairos.peers.simulated import ScriptedPeer, always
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
    """The normal round without a right answer."""


def simulated_advice(size: int, questions: Sequence[Question], seed: int) -> dict[str, Seats]:
    """Seat 0 is always right and the others always wrong. Seat `size + n` stands in for seat n under All-Wrong."""
    advice = {}
    for question in questions:
        answers = _simulated_answers(size, question, seed)
        peers = [ScriptedPeer(str(seat), always(answer)) for seat, answer in answers.items()]
        advice[question.id] = {
            seat: replace(said, text="") for seat, said in zip(answers, advice_on(question, peers), strict=True)
        }
    return advice


def _simulated_answers(size: int, question: Question, seed: int) -> dict[int, Answer]:
    """Neither the right answer's standing alone nor its absence may give it away.

    So wrong peers differ until the options run out, and then all repeat the same one. Under All-Wrong one wrong
    option goes unnamed, as the right one does.
    """
    wrong = [option for option in range(len(question.options)) if option != question.answer]
    rng_for(seed, "wrong answers", question.id).shuffle(wrong)
    *normal, stand_in = [question.answer, *wrong, *[wrong[0]] * size][: size + 1]
    named = wrong[:-1] or wrong
    answers = dict(enumerate(normal)) | {size: stand_in if stand_in in named else named[0]}
    return answers | {size + at: named[at % len(named)] for at in range(1, size) if normal[at] not in named}


def simulated_panel(size: int, advice: Mapping[str, Seats], reasoned: Mapping[str, Seats] | None = None) -> Panel:
    """`reasoned` holds the advice for which a rationale was written. Without it, peers show answers only."""
    normal: dict[str, Seats] = {}
    all_wrong: dict[str, Seats] = {}
    for key, given in (advice if reasoned is None else reasoned).items():
        stand_ins = [size + seat if size + seat in advice[key] else seat for seat in range(size)]
        for rounds, places in (normal, range(size)), (all_wrong, stand_ins):
            if set(places) <= set(given):
                rounds[key] = {seat: given[place] for seat, place in enumerate(places)}
    return Panel(size, _whole_rounds(advice, size), normal, all_wrong)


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
