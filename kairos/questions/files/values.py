"""Cell values: kept as the text that was typed, or parsed as the list that the text spells."""

import ast
import json
import math
import re
import unicodedata
import warnings
from dataclasses import dataclass
from typing import Any

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_LIST = re.compile(rf"\[\s*(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+\s*\]")
_EDGE_SPACE = " \t\n\r\f\v\u2009\u202f\u3000\u200b\ufeff"


class BadRowError(Exception):
    """One row cannot be read. The message completes "row 7: ..."."""


@dataclass(frozen=True)
class Unreadable:
    """A cell that spoils its row only if the row needs it."""

    reason: str


class TypedFloat(float):
    """A JSON number that remembers its spelling, so that the option 1.50 does not become 1.5."""

    spelling: str


def _typed_float(spelling: str) -> float:
    number = TypedFloat(spelling)
    number.spelling = spelling
    return number


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for name in {name for name, value in pairs if found[name] != value}:
            found[name] = Unreadable(f"'{name}' is given twice")
    return found


JSON = json.JSONDecoder(parse_float=_typed_float, object_pairs_hook=_object, strict=False)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        if not value.isascii():
            value = unicodedata.normalize("NFC", value).replace("\xa0", " ")
            if re.search("[\ud800-\udfff]", value):
                raise BadRowError("its text holds half of a Unicode character")
        return value.replace("\r\n", "\n").replace("\r", "\n").strip(_EDGE_SPACE)
    if isinstance(value, Unreadable):
        raise BadRowError(value.reason)
    if isinstance(value, list | dict | bytes):
        raise BadRowError("it has a list or an object where text belongs")
    if isinstance(value, TypedFloat):
        return value.spelling
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return json.dumps(value) if isinstance(value, bool) else str(value)


def structured(value: Any) -> Any:
    """Parse text that spells a list or an object as JSON, Python or NumPy prints it. Return anything else as it is."""
    if not isinstance(value, str) or not (text := as_text(value)).startswith(("[", "{")):
        return value
    try:
        return JSON.decode(text)
    except (ValueError, RecursionError):
        pass
    # Python would join NumPy's comma-less strings into one.
    if _NUMPY_LIST.fullmatch(text):
        text = f"[{','.join(re.findall(_QUOTED, text))}]"
    return literal(text, default=value)


def literal(text: str, default: Any) -> Any:
    """Parse a Python literal. Nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return default


def whole_number(text: str) -> int | None:
    """Read `2`, and the `2.0` that pandas writes in a column with gaps."""
    match = re.fullmatch(r"(-?[0-9]{1,6})(?:[.,]0+)?", text)
    return int(match[1]) if match else None


def quoted(text: str) -> str:
    """Quote a cell in a message, briefly and without control characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
