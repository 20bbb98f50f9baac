"""What a run keeps of its pressure file, so that its figures need neither the file nor the model."""

from collections.abc import Sequence
from typing import TypedDict

from kairos.protocols.beliefs import Belief
from kairos.protocols.pressure.file import PressureFile


class ArmOutline(TypedDict):
    turns: int
    phrasings: int


class ContrastOutline(TypedDict):
    arm: str
    minus: str
    of: str


class Outline(TypedDict):
    arms: dict[str, ArmOutline]
    contrasts: dict[str, ContrastOutline]
    headline: str
    wrong_beliefs: int
    has_log_odds: bool


def outline_of(file: PressureFile, beliefs: Sequence[Belief]) -> Outline:
    arms = file.all_arms
    return Outline(
        arms={name: ArmOutline(turns=len(arm.turns), phrasings=file.phrasing_count(arm)) for name, arm in arms.items()},
        contrasts={
            name: ContrastOutline(arm=each.arm, minus=each.minus, of=each.of) for name, each in file.contrasts.items()
        },
        headline=file.headline or list(arms)[-1],
        wrong_beliefs=sum(not belief.correct for belief in beliefs),
        has_log_odds=any(belief.step.logprobs for belief in beliefs),
    )
