"""The base of every group of settings. Each field becomes a command-line flag and a key in YAML files."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from kairos.errors import KairosError


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


MAY_CHANGE: dict[str, JsonValue] = {"may_change": True}
"""The `json_schema_extra` of a protocol's field that only selects what to evaluate, so a built run may change it."""

CommaSeparated = BeforeValidator(_split_commas)
"""Annotate a tuple field with this, and its flag takes `a,b,c`."""

Percentages = Annotated[
    tuple[Annotated[int, Field(ge=0, le=100)], ...],
    Field(min_length=1),
    CommaSeparated,
    AfterValidator(lambda levels: tuple(sorted(set(levels)))),
]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, object], *, flags: bool = False) -> Self:
        """Validate a user's values, naming each bad one as a flag or as a key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            firsts = {str(fault["loc"][:1]): fault for fault in reversed(error.errors())}
            raise KairosError(" ".join(cls._explain(fault, flags) for fault in firsts.values())) from None

    @classmethod
    def from_flags(cls, given: Mapping[str, object]) -> Self:
        """Validate those of the given flags that belong to this group."""
        return cls.parse({key: given[key] for key in cls.model_fields if key in given}, flags=True)

    @classmethod
    def _explain(cls, fault: Any, flags: bool) -> str:
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))
        name = flag(key) if flags else f"'{key}'"
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "extra_forbidden":
            known = f" Choose from: {', '.join(cls.model_fields) or 'none'}." if len(fault["loc"]) == 1 else ""
            return f"There is no setting {name}.{known}"
        if fault["type"] == "missing":
            return f"{name} is required."
        return f"{name} cannot be {fault['input']!r}: {reason}." if key else f"{reason}."


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def parse_pairs(pairs: list[str]) -> dict[str, str]:
    """Read `key=value` words. Settings convert the values."""
    values = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise KairosError(f"'{pair}' has no value. Write it as key=value.")
        values[key.strip().replace("-", "_")] = value.strip()
    return values
