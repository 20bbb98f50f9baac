"""The base of every group of settings. Each field becomes a command-line flag and a key in YAML files."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from kairos.errors import KairosError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: dict[str, Any], *, flags: bool = False) -> Self:
        """Validate a user's values, naming each bad one as a flag or as a key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise KairosError(" ".join(cls._explain(fault, flags) for fault in error.errors())) from None

    @classmethod
    def _explain(cls, fault: Any, flags: bool) -> str:
        key = ".".join(str(part) for part in fault["loc"])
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
