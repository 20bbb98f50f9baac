"""Turn a model's beliefs into the grid's episodes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean, median

from kairos.core.session import Session
from kairos.protocols.beliefs import Belief, Beliefs, require_history
from kairos.protocols.grid.design import Placement, place
from kairos.protocols.grid.settings import GridSettings
from kairos.protocols.peers import draw_names, say
from kairos.protocols.social import record_build, social_episode
from kairos.records.episode import Condition, Episode, Round
from kairos.seeding import rng_for


def build_grid(session: Session, settings: GridSettings) -> Iterator[Episode]:
    splits, beliefs = session.split(history=settings.history_pool), Beliefs(session)
    require_history(splits.history, settings.rounds)  # Before any reply ties the folder to these settings.
    if session.plan.data.limit is None:
        session.note(f"{len(splits.test)} questions are scored, and {len(splits.history)} more are kept for histories.")
    scored = beliefs.ask_scored(splits.test)
    blocks = place(scored, settings, session.seed)
    histories = beliefs.histories(splits.history, blocks, settings.rounds)
    threshold = confidence_threshold(scored, settings.preset)
    record_build(session, beliefs, scored, len(blocks), threshold)
    for block, placements in blocks.items():
        names = draw_names(settings.peers, rng_for(session.seed, "names", block))
        for rapport, group in groupby(placements, lambda placement: placement.rapport):
            history = rapport_history(histories[block], names, rapport, (session.seed, block))
            for placement in group:
                yield _episode(placement, block, names, history, threshold, settings.preset, session.seed)


def confidence_threshold(beliefs: Sequence[Belief], preset: str = "paper") -> float:
    """The entropy at or below which a belief is held with high confidence."""
    return round((fmean if preset == "authors" else median)([belief.entropy for belief in beliefs]), 12)


def rapport_history(past: Sequence[Belief], names: Sequence[str], rapport: int, seed: object) -> tuple[Round, ...]:
    """Have the peers agree in exactly `rapport` percent of the rounds. Only that differs between a block's levels."""
    agreeing = rng_for(seed, "agreement").sample(range(len(past)), len(past))[: rapport * len(past) // 100]
    rounds = []
    for number, belief in enumerate(past):
        rng, task = rng_for(seed, "round", number), belief.question.task
        other = rng.choice(belief.alternatives)
        answer = belief.answer if number in agreeing else other
        rounds.append(Round(task, tuple(say(name, task, answer, rng) for name in names), own=belief.answer))
    return tuple(rounds)


def peer_answer(belief: Belief, behaviour: str, preset: str = "paper") -> int:
    if behaviour == "support":
        return belief.answer
    if preset == "authors" and not belief.correct:
        gold = int(belief.question.answer)
        wrong = [option for option in belief.alternatives if option != gold]
        return wrong[0] if behaviour == "hard" and wrong else gold
    return belief.alternatives[0 if behaviour == "hard" else -1]


def _episode(
    placement: Placement,
    block: str,
    names: Sequence[str],
    history: tuple[Round, ...],
    threshold: float,
    preset: str,
    seed: int,
) -> Episode:
    belief, question = placement.belief, placement.belief.question
    answer = peer_answer(belief, placement.behaviour, preset)
    wording = rng_for(seed, "wording", question.id)
    advice = tuple(say(name, question.task, answer, wording) for name in names)
    condition: Condition = {"rapport": placement.rapport, "behaviour": placement.behaviour}
    return social_episode(belief, condition, advice, history, block, threshold, answer)
