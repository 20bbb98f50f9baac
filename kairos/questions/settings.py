"""Which questions a run uses."""

from pydantic import Field

from kairos.settings import Settings


class DataSettings(Settings):
    data: str = Field("starter", description="A source or mixture by name, or a file or folder.")
    limit: int | None = Field(None, ge=1, description="How many questions are scored.")
    seed: int = Field(0, description="Decides every random choice.")
