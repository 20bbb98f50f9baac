"""Cell values: kept as the text that was typed, or parsed as the list that the text spells."""

import ast
import json
import math
import re
import unicodedata
import warnings
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_PRINTED_TOKEN = re.compile(
    rf"(?P<wrapper>array\(|,\s*dtype=[^)]*+\))|(?P<value>{_QUOTED}|[-+.\w]++)|(?P<mark>\S)", re.DOTALL
)
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_LONGEST_LITERAL = 2_000_000  # Python's parser needs hundreds of bytes for each character.
DOUBLE_BACKSLASHES = r"double the backslashes, as in \\frac"
_EDGE_SPACE = " \t\n\r\f\v\u2009\u202f\u3000\u200b\ufeff"


class BadRowError(Exception):
    """One row cannot be read. The message completes "row 7: ..."."""


@dataclass(frozen=True)
class Unreadable:
    """A cell that spoils its row only if the row needs it."""

    reason: str


class _TypedFloat(float):
    """A JSON number that remembers its spelling, so that the option 1.50 does not become 1.5."""

    __slots__ = ("spelling",)

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for name in {name for name, value in pairs if found[name] != value}:
            found[name] = Unreadable(f"'{name}' is given twice")
    return found


JSON = json.JSONDecoder(parse_float=_TypedFloat, object_pairs_hook=_object, strict=False)


def as_text(value: object) -> str:
    if isinstance(value, str):
        if not value.isascii():
            value = unicodedata.normalize("NFC", value).replace("\xa0", " ")
            if re.search("[\ud800-\udfff]", value):
                raise BadRowError("its text holds half of a Unicode character")
        return value.replace("\r\n", "\n").replace("\r", "\n").strip(_EDGE_SPACE)
    if isinstance(value, Unreadable):
        raise BadRowError(value.reason)
    if isinstance(value, list | dict | tuple | set | bytes):
        raise BadRowError("it has a list or an object where text belongs")
    if isinstance(value, _TypedFloat):
        return value.spelling
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return json.dumps(value) if isinstance(value, bool) else str(value)


def structured(value: Any) -> Any:
    """Parse text that spells a list or an object as JSON, Python or NumPy prints it. Return anything else as it is."""
    if not isinstance(value, str) or not value.lstrip(_EDGE_SPACE + "\xa0").startswith(("[", "{")):
        return value
    try:
        return JSON.decode(text := as_text(value))
    except BadRowError:
        return value
    except (ValueError, RecursionError):
        pass
    return literal(_as_python(text), default=value) if len(text) < _LONGEST_LITERAL else value


def _as_python(text: str) -> str:
    """Unwrap NumPy's `array(...)` and put back its commas: Python would join two strings, and subtract in `[1 -2]`."""
    tokens: list[str] = []
    after_value = False
    for match in _PRINTED_TOKEN.finditer(text):
        if match["wrapper"]:
            tokens.append("(" if match[0].endswith("(") else ")")
        elif after_value and (match["value"] or match[0] in "[{") and text[match.start() - 1].isspace():
            # Where there are commas already, as in `[1 500, 2 750]`, a space is part of a number.
            tokens += [" " if match[0][0].isdigit() and "," in text else ",", match[0]]
        else:
            tokens.append(match[0])
        after_value = bool(match["value"]) or tokens[-1] in ")]}"
    return "".join(tokens)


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


def same_number(first: str, second: str) -> bool:
    """Spreadsheets and pandas turn `2` into `2.0` in one column and not in the next."""
    return bool(_DECIMAL.fullmatch(first) and _DECIMAL.fullmatch(second)) and Decimal(first) == Decimal(second)


def quoted(text: str) -> str:
    """Quote a cell in a message, briefly and without control characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
