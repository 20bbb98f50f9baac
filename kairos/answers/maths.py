"""Numeric and symbolic equality. Plain numbers are compared exactly, without importing sympy."""

import cmath
import contextlib
import logging
import re
import threading
from fractions import Fraction
from functools import lru_cache
from typing import Any

from kairos.answers.amounts import as_decimal, differ_in_currency, without_currency
from kairos.answers.markup import unstyled

_TIMEOUT_SECONDS = 5
_LONGEST = 1000
_NOISE = re.compile(
    r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[!,;: ()\[\]]|(?:\b(?:US|[ACR]))?\\?\$(?= ?[\d.])|\\?\$|[€£]"
)
_UNIT = re.compile(
    r"(?<=[\d}]) ?(?:\^\{?\\circ\}?|°|\\?%|/(?:second|minute|hour|day|week|month|year)"
    r"|\\(?:text|mbox)\{ ?(?!thousand|[mb]illion)[A-Za-z][A-Za-z ./]+\}(?:\^\{?\d\}?)?"
    r"|(?<= )(?!(?:pi|or|and|hundred|thousand|billions?|trillion|[Mm]illi(?:on|ard)\w*|mil(?:lones)?|Mio|mn|bn"
    r"|lakhs?|crores?|squared|cubed|factorial|half|halves|thirds?)\b)"
    r"[A-Za-z]{2,}(?: (?!or\b)[a-z]+){0,3}(?:\^\d)?)$"
)
_RATIO = re.compile(r"(-?)(?:(\d+)/(\d+)|\\frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d)))")
_IN_BASE = re.compile(r"([0-9A-F]+)_\{?(\d+)\}?")
_WORDS = re.compile(r"[A-Za-z]{3,}(?: [A-Za-z]+)*|\([A-Z]\)")


def tidy_math(text: str) -> str:
    """Drop spacing, delimiters, currency and a trailing unit."""
    text = " ".join(text.replace(",\\! ", ",").replace("{,}", ",").replace("−", "-").split())
    if re.fullmatch(r"\d+(?: \d+)+", text):  # Thousands set off by spaces, or else a list.
        text = text.replace(" ", "," if re.fullmatch(r"\d{1,3}(?: \d{3})+", text) else ", ")
    text = _NOISE.sub("", re.sub(r"\\[dt]frac", r"\\frac", text)).strip().removesuffix(".")
    return without_currency(unstyled(_UNIT.sub("", text)).strip())


def as_number(text: str) -> Fraction | None:
    """Return the exact value of an integer, a decimal or a simple fraction."""
    if len(text) > _LONGEST:
        return None
    text = re.sub(r"(?<!\d)(?<!\d,) | (?!\d)", "", tidy_math(text))
    if decimal := as_decimal(text):
        return Fraction(decimal)
    if ratio := _RATIO.fullmatch(text):
        top, bottom = (int(part) for part in ratio.groups()[1:] if part is not None)
        return Fraction(-top if ratio[1] else top, bottom) if bottom else None
    return None


def math_key(text: str) -> str:
    """One spelling for answers that are plainly the same."""
    number = as_number(re.sub(r"^[a-z] ?= ?", "", text))
    if number is not None:
        return str(number)
    tidied = tidy_math(text)
    return tidied.casefold().strip("()") if _WORDS.fullmatch(tidied) else re.sub(r"\s|\{(\w)\}", r"\1", tidied)


def same_math(gold: str, answer: str) -> bool:
    if max(len(gold), len(answer)) > _LONGEST:
        return gold == answer
    if differ_in_currency(gold, answer):
        return False
    if math_key(gold) == math_key(answer):
        return True
    expected, given = as_number(gold), as_number(answer)
    if expected is not None and given is not None:
        return _is_rounding(expected, given, as_decimal(tidy_math(answer)) or "")
    # math-verify would read a word as a product of variables, and a number's base as nothing.
    if _WORDS.fullmatch(tidy_math(gold)):
        return math_key(gold) == tidy_math(answer).casefold()
    if in_base := _IN_BASE.fullmatch(tidy_math(gold)):
        return math_key(answer) in (in_base[1], f"{in_base[1]}_{in_base[2]}")
    if "," not in gold or "," not in answer:  # With a comma on both sides, "1,2" may be the list "2, 1".
        gold, answer = (as_decimal(tidy_math(each)) or each for each in (gold, answer))
    return _symbolically_equal(gold, answer)


@lru_cache(maxsize=8192)
def _symbolically_equal(first: str, second: str) -> bool:
    from math_verify import verify
    from math_verify.errors import TimeoutException
    from math_verify.utils import timeout

    one, other = _parsed(first), _parsed(second)
    # Failing to simplify a difference to zero is slow, and a wrong answer is nearly always wrong numerically too.
    with contextlib.suppress(Exception, TimeoutException):
        if timeout(_timeout())(_differ_numerically)(one[0], other[0]):
            return False
    return bool(verify(one, other, timeout_seconds=_timeout()))


def _differ_numerically(one: Any, other: Any) -> bool:
    import sympy

    if isinstance(one, sympy.Tuple | sympy.MatrixBase) and type(one) is type(other):
        return len(one) == len(other) and any(map(_differ_numerically, one, other))
    names = sorted(one.free_symbols, key=str)
    if set(names) != other.free_symbols or "i" in map(str, names):
        return False
    point = {name: sympy.Rational(7 + 4 * index, 13) for index, name in enumerate(names)}
    values = [complex(each.evalf(subs=point)) for each in (one, other)]
    return not cmath.isclose(*values, rel_tol=1e-4, abs_tol=1e-4) and all(map(cmath.isfinite, values))


def _is_rounding(expected: Fraction, given: Fraction, spelled: str) -> bool:
    """Accept 0.3333 for 1/3: four or more significant digits of a value that no decimal can spell."""
    decimals = spelled.partition(".")[2]
    terminates = 10**60 % expected.denominator == 0
    precise = len(re.sub(r"\D", "", spelled).lstrip("0")) >= 4
    return bool(decimals) and precise and not terminates and round(expected, len(decimals)) == given


def _timeout() -> int | None:
    # math-verify times itself with a signal, which only the main thread may set.
    return _TIMEOUT_SECONDS if threading.current_thread() is threading.main_thread() else None


@lru_cache(maxsize=8192)
def _parsed(text: str) -> list[Any]:
    from math_verify import LatexExtractionConfig, parse

    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    latex = re.sub(r"(?<![\\a-z])sqrt\(([^()]*)\)|√\(?(\w+)\)?", r"\\sqrt{\1\2}", tidy_math(text))
    latex = re.sub(r"(?<![\\a-z])pi\b|π", r"\\pi ", latex)
    return list(parse(f"\\boxed{{{latex}}}", [LatexExtractionConfig()], parsing_timeout=_timeout()))
