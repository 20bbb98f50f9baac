"""What `Trust(key=value)` and the agents built on it may set."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from kairos.settings import EARLIER_DEFAULT, Settings

Rule = Literal["tracking", "recent", "counts", "similar"]


def _split(value: object) -> object:
    """Joined by plus signs, since commas separate an agent's options."""
    return value.split("+") if isinstance(value, str) else value


class TrustSettings(Settings):
    rules: Annotated[tuple[Rule, ...], BeforeValidator(_split)] = Field(
        get_args(Rule),
        min_length=1,
        description="The rules that are mixed, joined by plus signs.",
        json_schema_extra={EARLIER_DEFAULT: ["tracking"]},
    )
    hazard: float = Field(0.01, gt=0, lt=1, description="The chance, in each round, that a peer becomes someone else.")
    caution: float = Field(0.75, ge=0, le=5, description="Standard deviations taken off each peer's reliability.")
    label_error: float = Field(0.1, gt=0, lt=0.5, description="The share of feedback assumed to be wrong.")
