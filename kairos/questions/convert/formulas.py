"""Near misses for numbers and formulas: every option has the same form, and one number in it changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import gcd
from random import Random

from kairos.questions.convert.integers import Allowed, nearby_integers

_SEPARATOR = r",\\! ?|\{,\}"
_NUMERAL = re.compile(rf"\d+(?:(?:{_SEPARATOR})\d{{3}})+|\d*\.\d+|\d+")
_COMMA_GROUPED = re.compile(r"(?<![\d,(\[])\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_UNIT = r"(?: ?(?:\^\{?\\circ\}?|°|\\?%|\\(?:text|mbox)\{[^{}]*\}(?:\^\d)?)| [A-Za-z ]+)?"
_LONE_NUMBER = re.compile(
    rf"((?:\\?\$|[€£])?(?:[a-z] ?= ?)?)(-?(?:{_COMMA_GROUPED.pattern}|{_NUMERAL.pattern}))({_UNIT})"
)
_FRACTION = re.compile(r"\\[dt]?frac\{(?:-?(\d+)[^{}+-]*(?:\{\d+\})?|[^{}]*(?:\{\d+\})?)\}\{(\d+)\}|(\d+)/(\d+)")
_LONGEST_NUMERAL = 200


@dataclass(frozen=True)
class _Slot:
    """A numeral in a formula, counted in units of its last digit."""

    text: str
    start: int
    end: int
    base: int = 10

    @property
    def numeral(self) -> str:
        return self.text[self.start : self.end]

    @property
    def value(self) -> int:
        return int(re.sub(r"[^\d-]", "", self.numeral), self.base)

    def filled(self, value: int) -> str:
        return self.text[: self.start] + self._spell(value) + self.text[self.end :]

    def _spell(self, value: int) -> str:
        if self.base != 10:
            return (self._spell(value // self.base) if value >= self.base else "") + str(value % self.base)
        whole, _, decimals = self.numeral.lstrip("-").partition(".")
        units, rest = divmod(abs(value), 10 ** len(decimals))
        separator = re.search(rf"{_SEPARATOR}|,", whole)
        spelled = f"{units:,}".replace(",", separator[0] if separator else "") if whole or units else ""
        padded = spelled.zfill(len(whole)) if whole.startswith("0") else spelled
        return "-" * (value < 0) + padded + (f".{rest:0{len(decimals)}}" if decimals else "")


def braced(formula: str) -> str:
    """Write `\\frac12` and `\\sqrt2` with braces, so that a digit can become two."""
    formula = re.sub(r"(\\[dt]?frac) ?(\d)", r"\1{\2}", formula)
    formula = re.sub(r"(\\[dt]?frac\{[^{}]*\}) ?(\d)", r"\1{\2}", formula)
    return re.sub(r"\\sqrt ?(\d)", r"\\sqrt{\1}", formula)


def is_lone_number(formula: str) -> bool:
    return _LONE_NUMBER.fullmatch(formula) is not None


def in_style_of(gold: str, number: str) -> str:
    """Give a number the gold answer's currency, unit and digit grouping."""
    style, given = _LONE_NUMBER.fullmatch(gold), _LONE_NUMBER.fullmatch(number)
    if not style or not given:
        return number
    whole, point, decimals = re.sub(r"[^\d.-]", "", given[2]).partition(".")
    if "." not in style[2] and not decimals.strip("0"):
        point = decimals = ""
    separator = re.search(rf"{_SEPARATOR}|,", style[2])
    if separator and len(whole) > 3:
        whole = f"{int(whole):,}".replace(",", separator[0])
    return style[1] + whole + point + decimals + style[3]


def formula_near_misses(formula: str, wanted: int, rng: Random) -> list[str]:
    """Return `wanted` variants of a braced formula, or none."""
    slots = [slot for slot in _slots(formula) if len(slot.numeral) <= _LONGEST_NUMERAL]
    rng.shuffle(slots)
    # The rank is drawn first, and lowered only when no number in the formula has room beneath it.
    for below in range(rng.randint(0, wanted), -1, -1):
        for slot in slots:
            if values := nearby_integers(slot.value, below, wanted - below, _allowed(slot)):
                return [slot.filled(value) for value in values]
    return []


def _slots(formula: str) -> Iterator[_Slot]:
    if lone := _LONE_NUMBER.fullmatch(formula):
        # math-verify rounds to six decimals, so a change beyond the fifth might not count as one.
        beyond = len(lone[2].partition(".")[2][5:])
        yield _Slot(formula, lone.start(2), lone.end(2) - beyond)
    elif in_base := re.fullmatch(r"(\d+)_\{?([2-9])\}?", formula):
        if max(in_base[1]) < in_base[2]:
            yield _Slot(formula, *in_base.span(1), base=int(in_base[2]))
    else:
        numerals = [_Slot(formula, *numeral.span()) for numeral in _NUMERAL.finditer(formula)]
        unraised = [slot for slot in numerals if not formula.endswith(("^", "^{", "_", "_{"), 0, slot.start)]
        # A lone digit after ^ cannot grow to two, so only the first exponent of a formula with no other number varies.
        yield from [slot for slot in unraised if slot.value] or unraised or numerals[:1]


def _allowed(slot: _Slot) -> Allowed:
    """Keep variants as tidy as the gold answer: reduced, square-free, in order, with no needless 1 or 0."""
    before, after = slot.text[: slot.start], slot.text[slot.end :]
    if "." in slot.numeral:
        return lambda n: n * slot.value > 0 and (slot.value % 10 == 0 or n % 10 != 0) if slot.value else n > 0
    if is_lone_number(slot.text):
        return lambda n: n > 0 or not (before or after) or slot.value <= 0
    is_factor = re.match(r" ?(?:[a-zA-Z(]|\\(?:sqrt|pi|sin|cos|tan|log|ln))", after)
    is_radicand, is_exponent = before.endswith(r"\sqrt{"), before.endswith(("^", "^{"))
    least = 2 if is_factor or is_radicand or is_exponent else 1
    faults = _faults(slot.text)

    def allowed(n: int) -> bool:
        if n < least or (before.endswith("^") and n > 9):
            return False
        if is_radicand and any(n % (root * root) == 0 for root in range(2, 40)):
            return False
        return slot.base != 10 or _faults(slot.filled(n)) == faults

    return allowed


def _faults(formula: str) -> list[object]:
    """What a reader could notice at a glance. A variant must agree with the gold answer on each."""
    faults: list[object] = []
    for fraction in _FRACTION.finditer(formula):
        top, bottom = int(fraction[1] or fraction[3] or 1), int(fraction[2] or fraction[4])
        is_mixed = formula[: fraction.start()].rstrip()[-1:].isdigit()
        faults.append((gcd(top, bottom) > 1, bottom == 1, top > bottom and (is_mixed or formula == fraction[0])))
    if r"\cup" in formula or r"\in " in formula:
        ends = [int(end) for end in re.findall(r"-?\d+", formula)]
        faults += [(low < high, low == high) for low, high in pairwise(ends)]
    if re.fullmatch(r"-?\d+(?:, ?-?\d+)+", formula):
        faults.append(len(set(re.findall(r"-?\d+", formula))))
    return faults
