"""Which streams a stress run holds."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any

from pydantic import Field, field_validator

from baremem.streams import WindowSettings
from baremem.stress.scenarios import SCENARIOS
from kairos.peers.simulated import NAMES
from kairos.settings import CommaSeparated, Count, CountOrZero, Size

REGIMES = "immediate", "delayed", "sparse", "noisy", "absent"
Names = Annotated[tuple[str, ...], CommaSeparated]


@dataclass(frozen=True)
class Case:
    """A scenario under one feedback regime."""

    scenario: str
    feedback: str

    @property
    def name(self) -> str:
        return self.scenario if self.feedback == REGIMES[0] else f"{self.scenario}-{self.feedback}"


_FEW_CASES = Case("betrayal", "immediate"), Case("blackout", "immediate"), Case("collusion", "absent")


class StressSettings(WindowSettings):
    scenarios: Names = Field(
        (),
        description=f"Any of {', '.join(SCENARIOS)}. Without this and --feedback, the simulated model plays "
        "them all, and a real one betrayal, blackout, and collusion without feedback.",
    )
    feedback: Names = Field(
        (), description=f"Any of {', '.join(REGIMES)}. Each is crossed with every scenario.  [default: see --scenarios]"
    )
    seeds: Size | None = Field(
        None, description="Streams of each kind, each in its own order, counting up from --seed.  [default: 5]"
    )
    event_at: Count | None = Field(None, description="Rounds before the first event.  [default: half of --limit]")
    peers: int = Field(4, ge=3, lt=len(NAMES), description="How many peers advise in each round.")
    rounds: CountOrZero = Field(8, description="Earlier rounds shown to agents that read a history, such as ECL's.")
    delay: Count = Field(5, description="Rounds by which delayed feedback is late.")
    verified: float = Field(20, gt=0, le=100, description="The share of rounds verified under sparse feedback, in %.")
    noise: float = Field(20, gt=0, le=100, description="The share of noisy feedback that is wrong, in %.")

    @field_validator("scenarios", "feedback")
    @classmethod
    def _are_known(cls, names: tuple[str, ...], info: Any) -> tuple[str, ...]:
        known = tuple(SCENARIOS) if info.field_name == "scenarios" else REGIMES
        if "all" in names:
            return known
        if not set(names) <= set(known):
            raise ValueError(f"choose from {', '.join(known)} or all")
        return tuple(name for name in known if name in names)

    def cases(self, simulated: bool) -> list[Case]:
        if not (simulated or self.scenarios or self.feedback):
            return list(_FEW_CASES)
        regimes = self.feedback or (REGIMES if simulated else REGIMES[:1])
        return [Case(scenario, regime) for regime, scenario in product(regimes, self.scenarios or SCENARIOS)]
