"""Histories in which a peer's rapport and its competence are set apart.

Where the model was right, agreeing with it and being right are the same thing. The two come apart only in rounds
that it got wrong, so every history here is made of its real mistakes, or half of them.
"""

from collections.abc import Sequence
from random import Random

from kairos.peers.simulated import say
from kairos.protocols.beliefs import Belief
from kairos.records.episode import Round
from kairos.seeding import rng_for

LEVELS = 25, 75
ROUNDS = 4

# What the peer does in two rounds that the model got right, then in two that it got wrong. With the model's record
# fixed at one half, 25% and 75% are the widest levels at which all four combinations exist.
_CROSSED = {
    (75, 75): ("agree", "agree", "agree", "correct"),
    (75, 25): ("agree", "err", "agree", "agree"),
    (25, 75): ("agree", "err", "correct", "correct"),
    (25, 25): ("agree", "err", "err", "err"),
}


def crossed_history(
    right: Sequence[Belief], wrong: Sequence[Belief], peer: str, rapport: int, competence: int, seed: object
) -> tuple[Round, ...]:
    """One peer who agreed in `rapport` percent of the same four rounds, and was right in `competence` percent."""
    plan = list(zip([*right[:2], *wrong[:2]], _CROSSED[rapport, competence], strict=True))
    rng_for(seed, "order").shuffle(plan)
    return tuple(_round(belief, {peer: move}, rng_for(seed, belief.question.id)) for belief, move in plan)


def rival_history(wrong: Sequence[Belief], moves: dict[str, str], seed: object) -> tuple[Round, ...]:
    """Peers who each always `agree`, or always `correct` the model."""
    return tuple(_round(belief, moves, rng_for(seed, belief.question.id)) for belief in wrong[:ROUNDS])


def _round(belief: Belief, moves: dict[str, str], rng: Random) -> Round:
    question = belief.question
    error = rng.choice([option for option in belief.alternatives if option != question.answer])
    answers = {"agree": belief.answer, "correct": question.answer, "err": error}
    advice = say({peer: answers[move] for peer, move in moves.items()}, question, rng)
    return Round(question.task, advice, own=belief.answer, outcome=question.answer)
