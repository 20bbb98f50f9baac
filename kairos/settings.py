"""The base of every group of settings. Each field becomes a command-line flag and a key in YAML files."""

import re
from collections.abc import Mapping
from math import prod
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError
from pydantic.fields import FieldInfo

from kairos.errors import KairosError
from kairos.keys import option_holds_key, shows_key

# Every number takes one of these types, or has both bounds of its own.
MAX_COUNT = 10**9
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
CountOrZero = Annotated[int, Field(ge=0, le=MAX_COUNT)]
MAX_SIZE = 100_000
Size = Annotated[int, Field(ge=1, le=MAX_SIZE)]
"""A count that is made in full, and is not only a cap on what there is."""
Budget = Annotated[int, Field(ge=1, le=10**15)]
Seed = Annotated[int, Field(ge=-(2**128), le=2**128)]
Positive = Annotated[float, Field(ge=1e-12, le=1e12)]
Temperature = Annotated[float, Field(ge=0, le=1000)]
Seconds = Annotated[float, Field(ge=0.001, le=1e6)]
PerMinute = Annotated[float, Field(ge=0.001, le=1e9)]

BLOCK_HELP = (
    "Questions in a block, which share one history with the peers. Intervals count a block as one unit, so larger "
    "ones are quicker but less precise."
)

MAX_EPISODES = 2_000_000
MAX_TEXT = 100_000


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


MAY_CHANGE: dict[str, JsonValue] = {"may_change": True}
"""The `json_schema_extra` of a protocol's field that only selects what to evaluate, so a built run may change it."""

NAMES_MODELS: dict[str, JsonValue] = {"names_models": True}
"""The `json_schema_extra` of a field of `MODEL,key=value` texts, in which a run may change keys for speed and cost."""

NO_FLAG: dict[str, JsonValue] = {"flag": False}
"""The `json_schema_extra` of a field that is an argument of its command, or is derived from another."""

EARLIER_DEFAULT = "earlier_default"
"""In the `json_schema_extra` of an agent's option: its value in the runs that were stored before it existed."""


def is_marked(field: FieldInfo, mark: Mapping[str, JsonValue]) -> bool:
    return isinstance(field.json_schema_extra, dict) and mark.items() <= field.json_schema_extra.items()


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
    flag_heading: ClassVar[str] = "The experiment"
    """Stands above this class's own flags in a command's help."""

    @classmethod
    def parse(cls, values: Mapping[str, object], *, flags: bool = False, stored: Mapping[str, object] = {}) -> Self:
        """Validate a user's values, naming each bad one as a flag or as a key.

        A number that a run has `stored` may lie above its limit, since the first release had few limits.
        """
        for key, value in values.items():
            check_text(key)
            check_text(value, flag(str(key)) if flags else f"'{key}'")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = error.errors()
        limits = {str(each["loc"][0]): each["ctx"]["le"] for each in faults if each["type"] == "less_than_equal"}
        if kept := {
            key: values[key] for key in limits if isinstance(old := stored.get(key), int | float) and old == values[key]
        }:
            return cls.parse({**values, **{key: limits[key] for key in kept}}, flags=flags).model_copy(update=kept)
        firsts = {str(fault["loc"][:1]): fault for fault in reversed(faults)}
        raise KairosError(" ".join(cls._explain(fault, flags) for fault in firsts.values()))

    @classmethod
    def from_flags(cls, given: Mapping[str, object], stored: Mapping[str, object] = {}) -> Self:
        """Validate those of the given flags that belong to this group."""
        return cls.parse({key: given[key] for key in cls.model_fields if key in given}, flags=True, stored=stored)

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
        return f"{name} cannot be {fault['input']!r:.200}: {reason}." if key else f"{reason}."


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def check_text(value: object, name: str = "A setting's name", depth: int = 100) -> None:
    """Refuse, without quoting it, any text in a value that cannot be stored or must not be."""
    if isinstance(value, dict | list | tuple) and depth:
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            check_text(each, name, depth - 1)
    if not isinstance(value, str):
        return
    if len(value) > MAX_TEXT:
        raise KairosError(f"{name} is longer than the limit of {MAX_TEXT:,} characters. Shorten it.")
    if re.search("[\0\ud800-\udfff]", value):
        raise KairosError(f"{name} holds a NUL, or bytes that are not UTF-8. Type it again, or rename the file.")
    # Any text may name a model, as an outside protocol's settings do, and is stored before that model is opened.
    model, options = split_options(value)
    if shows_key(value) or ("=" not in model and any(option_holds_key(*each.split("=", 1)) for each in options)):
        raise KairosError(
            f"{name} cannot hold a key or a password, since settings are recorded. Export it in an environment "
            "variable, and give --api-key-env (api_key_env=) the variable's name and not a key."
        )


def require_episodes(factors: Mapping[str, int]) -> None:
    """Refuse sizes that are allowed one by one, but whose product would not fit in memory."""
    if (count := prod(factors.values())) > MAX_EPISODES:
        sizes = " x ".join(f"{size:,} {name}" for name, size in factors.items())
        raise KairosError(f"{sizes} make {count:,} episodes, and the limit is {MAX_EPISODES:,}. Lower one of them.")


def split_options(text: str) -> tuple[str, list[str]]:
    """Divide `NAME,key=value,key=value`. A value may hold commas, and inside a JSON string even `,key=`."""
    name, *pieces = re.split(r",(?=\s*[\w-]+=)", text)
    pairs: list[str] = []
    quoted = False
    for piece in pieces:
        pairs.append(f"{pairs.pop()},{piece}" if quoted else piece)
        if quoted or re.match(r"[^=]*=\s*\{", piece):
            quoted ^= re.sub(r"\\.", "", piece).count('"') % 2 == 1
    return name, pairs


def parse_pairs(pairs: list[str]) -> dict[str, str]:
    """Read `key=value` words. Settings convert the values."""
    values = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise KairosError(f"'{pair}' has no value. Write it as key=value.")
        values[key.strip().replace("-", "_")] = value.strip()
    return values
