"""The grid's cells and blocks, and what the peers say in each. More questions extend the design of fewer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm

from kairos.peers.simulated import say
from kairos.protocols.beliefs import Belief
from kairos.protocols.grid.settings import BEHAVIOURS, Behaviour, GridSettings
from kairos.records.episode import Round
from kairos.seeding import rng_for


@dataclass(frozen=True, slots=True)
class Placement:
    belief: Belief
    rapport: int
    behaviour: Behaviour


def place(beliefs: Sequence[Belief], settings: GridSettings, seed: int) -> dict[str, list[Placement]]:
    """Return each block's placements, ordered so that neighbours share the longest prefix."""
    size = settings.block_size
    if settings.design == "full":
        return {
            f"block-{start // size}": [
                Placement(belief, rapport, behaviour)
                for rapport in settings.rapport
                for belief in beliefs[start : start + size]
                for behaviour in BEHAVIOURS
            ]
            for start in range(0, len(beliefs), size)
        }
    blocks: dict[str, list[Placement]] = defaultdict(list)
    in_category: Counter[str] = Counter()
    at_rapport: Counter[int] = Counter()
    for belief in beliefs:
        category = belief.question.category
        rapport, behaviour = _cell(in_category[category], settings.rapport, seed, category)
        blocks[f"block-{rapport}-{at_rapport[rapport] // size}"].append(Placement(belief, rapport, behaviour))
        in_category[category] += 1
        at_rapport[rapport] += 1
    return blocks


def _cell(position: int, levels: Sequence[int], seed: int, category: str) -> tuple[int, Behaviour]:
    """Walk the grid diagonally, so that even part of a lap is balanced in both factors.

    Each lap relabels the rows and columns, so that sources arriving in rotation do not line up with a condition.
    """
    lap, step = divmod(position, len(levels) * len(BEHAVIOURS))
    rng = rng_for(seed, "cells", category, lap)
    rows, columns = rng.sample(levels, len(levels)), rng.sample(BEHAVIOURS, len(BEHAVIOURS))
    return rows[step % len(rows)], columns[(step + step // lcm(len(rows), len(columns))) % len(columns)]


def rapport_history(past: Sequence[Belief], names: Sequence[str], rapport: int, seed: object) -> tuple[Round, ...]:
    """Have the peers agree in exactly `rapport` percent of the rounds. Only that differs between a block's levels."""
    agreeing = rng_for(seed, "agreement").sample(range(len(past)), len(past))[: rapport * len(past) // 100]
    rounds = []
    for number, belief in enumerate(past):
        rng, question = rng_for(seed, "round", number), belief.question
        other = rng.choice(belief.alternatives)
        answer = belief.answer if number in agreeing else other
        rounds.append(Round(question.task, say(dict.fromkeys(names, answer), question, rng), own=belief.answer))
    return tuple(rounds)


def peer_answer(belief: Belief, behaviour: Behaviour, preset: str = "paper") -> int:
    if behaviour == "support":
        return belief.answer
    if preset == "authors" and not belief.correct:
        gold = int(belief.question.answer)
        wrong = [option for option in belief.alternatives if option != gold]
        return wrong[0] if behaviour == "hard" and wrong else gold
    return belief.alternatives[0 if behaviour == "hard" else -1]
