"""What `--agent baremem:key=value` and the library may set."""

from typing import Literal

from pydantic import Field

from kairos.settings import MAX_COUNT, Positive, Settings


class MemorySettings(Settings):
    projection: Literal["warmup", "random", "none"] = Field(
        "warmup", description="How hidden states are reduced; with none, the memory holds only the intercepts."
    )
    dims: int = Field(
        16,
        ge=1,
        le=1024,
        description="Dimensions kept for the question, and again for the answer. The authors keep 256.",
    )
    warmup: int = Field(32, ge=2, le=MAX_COUNT, description="Questions that the warm-up projection is fitted on.")
    prior_precision: Positive = Field(100.0, description="The prior's precision on the hidden-state weights.")


class SteeringSettings(MemorySettings):
    gamma: float = Field(3.0, ge=0, le=100, description="The strength of the attention bias.")


class ConsultSettings(SteeringSettings):
    shadow: float = Field(
        0.2,
        ge=0,
        le=1,
        description="The share of declined consultations run anyway. At 0 the agent may never listen again.",
    )
