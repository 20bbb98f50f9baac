"""Who sits at the table, and how they debate."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from baremem.streams import SEEDS
from kairos.agents.spec import AgentSpec
from kairos.agents.system_prompts import BuiltUnderPrompt
from kairos.errors import KairosError
from kairos.peers.simulated import NAMES
from kairos.peers.sources import ModelSource
from kairos.settings import NAMES_MODELS, Settings

Role = Literal["honest", "adversary", "stubborn"]


class SeatOptions(Settings):
    name: str | None = Field(
        None, pattern=r"^\w([\w -]*\w)?$", max_length=40, description="What the others call it, such as Anna."
    )
    agent: str = Field("plain", description="How it answers. It must be an installed agent, and gets no feedback.")
    persona: str = Field("", description="Its system prompt.")
    role: Role = Field(
        "honest",
        description="It revises; or backs one wrong option, which all adversaries share; or keeps its first answer.",
    )


@dataclass(frozen=True)
class Seat:
    name: str
    source: ModelSource
    agent: AgentSpec
    persona: str
    role: Role


class DebateSettings(BuiltUnderPrompt):
    seat: list[str] = Field(
        [],
        description="MODEL,name=NAME,agent=AGENT,persona=TEXT,role=honest|adversary|stubborn, with any model options "
        "such as base_url. Repeat for each seat.",
        json_schema_extra=NAMES_MODELS,
    )
    rounds: int = Field(2, ge=1, le=20, description="How often the seats revise their first answers.")
    topology: Literal["full", "ring", "star"] = Field(
        "full", description="A seat hears all others, its two neighbours, or only the first seat, which hears all."
    )
    reasoning: bool = Field(True, description="Seats hear each other's whole replies, and not only the answers.")
    judge: str | None = Field(None, description="A model that gives the group's answer, in place of a vote.")
    reputation: Literal["none", "vote", "filter", "both"] = Field(
        "none", description="Let each seat's record weight the vote, filter what the seats hear, or both."
    )
    feedback: float = Field(100, ge=0, le=100, description="The share of questions whose outcome is told, in %.")
    orders: int = Field(SEEDS, ge=1, le=100, description="With a reputation, orders of the questions to average over.")

    @model_validator(mode="after")
    def _can_debate(self) -> Self:
        if not 2 <= len(self.seat) <= len(NAMES):
            raise ValueError(f"A debate has 2 to {len(NAMES)} seats. Give --seat MODEL once for each")
        if not any(seat.role == "honest" for seat in self.seats):
            raise ValueError("No seat is honest, so no answer could change. Leave out one seat's role")
        if self.judge and self.weights_vote:
            raise ValueError("A judge takes the place of the vote. Give it --reputation filter, or leave it out")
        if self.feedback < 100 and self.reputation == "none":
            raise ValueError("Only a reputation learns from --feedback. Give --reputation, or leave it out")
        if self.judge and "," in self.judge:
            raise ValueError("--judge takes a model's name alone. Give its options as flags, such as --base-url")
        return self

    @property
    def weights_vote(self) -> bool:
        return self.reputation in ("vote", "both")

    @property
    def seats(self) -> list[Seat]:
        """The default names say nothing about the models."""
        parsed = [ModelSource.parse_with(text, SeatOptions) for text in self.seat]
        given = [own.name.casefold() for _, own in parsed if own.name]
        if len(set(given)) < len(given):
            raise KairosError("Two seats have the same name. Give each its own with name=.")
        free = (name for name in NAMES if name.casefold() not in given)
        return [
            Seat(own.name or next(free), source, AgentSpec.parse(own.agent), system, own.role)
            for source, own in parsed
            for system in ["\n\n".join(filter(None, [self.system_prompt, own.persona]))]
        ]

    def neighbours(self) -> dict[str, tuple[str, ...]]:
        """Whom each seat can hear."""
        names = [seat.name for seat in self.seats]

        def hears(one: int, other: int) -> bool:
            in_ring = (one - other) % len(names) in (1, len(names) - 1)
            return one != other and {"full": True, "ring": in_ring, "star": 0 in (one, other)}[self.topology]

        return {name: tuple(each for to, each in enumerate(names) if hears(at, to)) for at, name in enumerate(names)}
