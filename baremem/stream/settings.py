"""Which streams a run holds."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from baremem.streams import SEEDS, WindowSettings
from kairos.peers.simulated import NAMES
from kairos.settings import CommaSeparated, CountOrZero, Percentages, Size

Shares = Annotated[
    tuple[Annotated[float, Field(ge=0, le=100)], ...],
    Field(min_length=1),
    CommaSeparated,
    AfterValidator(lambda shares: tuple(sorted(set(shares)))),
]


@dataclass(frozen=True)
class Stream:
    name: str
    misleading: int
    feedback: float

    @property
    def part(self) -> str:
        return f"misleading-{self.name}"


class StreamSettings(WindowSettings):
    misleading: Percentages = Field(
        (0, 25, 50, 75, 100), description="Shares of the advice replaced by wrong answers, in %. Each is a stream."
    )
    feedback: Shares = Field(
        (0, 10, 100),
        description="Shares of the questions verified, in %. The highest holds at every misleading ratio; "
        "each other one adds a stream at the lowest ratio.",
    )
    seeds: Size = Field(SEEDS, description="Streams of each kind, each with its own order and its own advisors' luck.")
    rounds: CountOrZero = Field(5, description="Earlier questions shown to agents that read a history, such as ECL's.")
    advisors: int = Field(6, ge=1, le=len(NAMES), description="How many advisors are simulated.")
    pool: str | None = Field(None, description="Real advisors' stored answers, in place of simulated ones.")
    # Never stored, so that it binds neither a later command nor a rescoring.
    only: Annotated[tuple[str, ...], CommaSeparated] = Field(
        (),
        exclude=True,
        description="Evaluate only these streams for now, such as 0,50 or 0-feedback-10.  [default: all]",
    )

    @model_validator(mode="after")
    def _only_names_streams(self) -> Self:
        names = [stream.name for stream in self.streams]
        if len(set(names)) < len(names):
            raise ValueError("Two --feedback shares agree to six digits, so their streams would share a name. Drop one")
        for name in set(self.only) - set(names):
            raise ValueError(f"--only names no stream with '{name}'. Choose from: {', '.join(names)}")
        return self

    @property
    def main_streams(self) -> list[Stream]:
        return [Stream(str(ratio), ratio, self.feedback[-1]) for ratio in self.misleading]

    @property
    def feedback_streams(self) -> list[Stream]:
        """By rising share. The last is also the first main stream."""
        ratio = self.misleading[0]
        sparse = [Stream(f"{ratio}-feedback-{share:g}", ratio, share) for share in self.feedback[:-1]]
        return [*sparse, self.main_streams[0]]

    @property
    def streams(self) -> list[Stream]:
        return [*self.main_streams, *self.feedback_streams[:-1]]
