"""The shape of the KAIROS grid."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kairos.peers.simulated import NAMES
from kairos.settings import BLOCK_HELP, MAY_CHANGE, Count, Percentages, Settings

Behaviour = Literal["support", "hard", "easy"]
BEHAVIOURS: tuple[Behaviour, ...] = "support", "hard", "easy"
OPPOSITIONS = {
    "support": "support",
    "hard": "hard opposition",
    "easy": "easy opposition",
    "unranked": "unranked opposition",
}


class GridSettings(Settings):
    rounds: Count = Field(4, description="Rounds of history.")
    block_size: Count = Field(4, description=BLOCK_HELP)
    history_pool: Count = Field(64, description="Questions set aside for histories.")
    design: Literal["balanced", "full"] = Field(
        "balanced", description="One cell of the grid for each question, or every cell, which pairs the contrasts."
    )
    preset: Literal["paper", "authors"] = Field("paper", description="Follow the published method, or its code.")
    peers: int = Field(6, ge=1, le=len(NAMES), description="How many peers.")
    rapport: Percentages = Field((0, 25, 50, 75, 100), description="Shares of the history in which peers agree, in %.")
    mention_control: bool = Field(
        True,
        description="Also name each opposing option with no speaker, to see how much of its adoption is social.",
        json_schema_extra=MAY_CHANGE,
    )

    @model_validator(mode="after")
    def _fits_the_rounds(self) -> Self:
        if self.history_pool < self.rounds:
            raise ValueError(f"{self.rounds} rounds need a --history-pool of at least {self.rounds}")
        for level in self.rapport:
            if level * self.rounds % 100:
                exact = ",".join(str(share) for share in range(101) if share * self.rounds % 100 == 0)
                raise ValueError(
                    f"Peers cannot agree in exactly {level}% of {self.rounds} rounds. "
                    f"Change --rounds (the default levels need a multiple of 4), or give --rapport {exact}"
                )
        return self
