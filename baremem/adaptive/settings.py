"""What `--agent baremem-adaptive:key=value` may set."""

from typing import Literal

from pydantic import Field

from baremem.settings import ConsultSettings


class AdaptiveSettings(ConsultSettings):
    shadow: float = Field(0.0, ge=0, le=1, description="The share of declined consultations run anyway.")
    hazard: float = Field(0.01, gt=0, lt=1, description="The chance, in each round, that a peer becomes someone else.")
    caution: float = Field(0.75, ge=0, le=5, description="Standard deviations taken off each peer's reliability.")
    label_error: float = Field(0.1, gt=0, lt=0.5, description="The share of feedback assumed to be wrong.")


class ServedSettings(AdaptiveSettings):
    projection: Literal["none"] = Field("none", description="A served model gives no hidden states.")
    keep: float = Field(0.5, ge=0, le=1, description="Advice below this share of the best weight is left out.")
