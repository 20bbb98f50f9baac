"""What `--agent baremem-adaptive:key=value` may set."""

from typing import Literal

from pydantic import Field

from baremem.settings import ConsultSettings
from baremem.trust.settings import TrustSettings


class AdaptiveSettings(TrustSettings, ConsultSettings):
    shadow: float = Field(0.0, ge=0, le=1, description="The share of declined consultations run anyway.")


class ServedSettings(AdaptiveSettings):
    projection: Literal["none"] = Field("none", description="A served model gives no hidden states.")
    keep: float = Field(0.5, ge=0, le=1, description="Advice below this share of the best weight is left out.")
