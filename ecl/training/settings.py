"""What an ECL recipe sets."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kairos.settings import Count, Size
from kairos.training.settings import PolicyTraining


class EclTraining(PolicyTraining):
    variant: Literal["explicit", "implicit", "one-stage", "one-stage-recognition"] = Field(
        "explicit", description="Two stages, rewarding recognition or the outcome in the first; or a single stage."
    )
    own_belief: bool = Field(False, description="Also answer alone, for its own reward, and show that to stage 2.")
    answer_from: Literal["own", "best"] = Field(
        "own", description="Stage 2 reads its own chain's profile, or the best-rewarded one of its episode."
    )
    all_wrong: float = Field(0.0, ge=0, le=1, description="The share of episodes in which every peer is wrong.")
    mirror: bool = Field(False, description="Follow each episode by one in which the best peer and another swap roles.")
    histories_per_question: Size = Field(1, description="Episodes of each question, with other names and rounds.")
    profile_tokens: Count | None = Field(None, description="The most tokens in a profile; max_tokens by default.")

    @property
    def stages(self) -> int:
        return 1 if self.variant.startswith("one-stage") else 2 + self.own_belief

    @model_validator(mode="after")
    def _fits_the_variant(self) -> Self:
        if self.stages == 1 and (self.own_belief or self.profile_tokens):
            raise ValueError("own_belief and profile_tokens belong to two stages. Remove them, or use variant=explicit")
        if self.answer_from == "best" and self.variant != "explicit":
            raise ValueError("Only variant=explicit rewards a profile before it is used. Use answer_from=own")
        return self
