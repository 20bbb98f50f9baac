"""Free answers that are numbers, respelled so that the grader reads the value that the file means."""

import re
from collections.abc import Sequence
from decimal import Decimal

from kairos.questions.files.values import BadRowError, quoted

_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，－＋％−–", "0123456789.,-+%--")
_AMOUNT = re.compile(
    r"""(?P<before>[-+]?(?:(?:[A-Z]{0,2}\\?\$|[€£¥￥₹₩]|USD|EUR|GBP|CHF|Rs\.?)\ ?-?)?)
        (?P<digits>\d{1,3}(?:[\ \u202f\u2009'’]\d{3})+(?:[.,]\d+)?|\d(?:[\d.,]*\d)?|\.\d+)
        (?P<exponent>(?:[eE][-+]|(?<=\.\d)[eE]|(?<=\.\d\d)[eE])\d\d?)?
        (?P<after>\ ?(?:\\?%|[$€£¥元円]|°[CF]?
            |(?:[kcm]?[mglL]|km/h|m/s|mph|min|ft|lbs?)[²³]?|(?:dollar|euro|cent)s?|USD|EUR)
            |(?P<word>\ [^\W\d]+))?""",
    re.VERBOSE,
)
_WITH_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?")
_WITH_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?")
_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+|/\d+)?")
_LATEX = re.compile(r"\\(?:[dt]?frac|sqrt|pi|infty|circ|cdot|times|left|begin|boxed)(?![a-z])")
_ACCOUNTING = re.compile(r"\([\d.]+\)|[\d.]+-")
_MISSING = re.compile(r"#[A-Z/0]+[!?]?|n/?a|nan|null|-?inf", re.IGNORECASE)


class Numbers:
    """How one file writes its numbers. A single answer such as `1,125` cannot tell."""

    def __init__(self, answers: Sequence[str], *, semicolons: bool) -> None:
        amounts = [amount for answer in answers if (amount := _amount(answer))]
        self._numeric = len(amounts) > 0.7 * len(answers)
        self._formulas = any(map(_LATEX.search, answers))
        commas = [amount for amount in amounts if _marks(amount) == ","]
        # "2,3" may be two roots, but "0,25", "2,05", "1.200,5" and "2,3 kg" are one number.
        certain = any(re.search(r"^0,\d\d|,0\d|\D.*,", amount["digits"]) or _has_unit(amount) for amount in commas)
        points = any(_marks(amount) == "." for amount in amounts)
        self._comma = bool(commas) and (semicolons or certain) and not points
        self._doubtful = not (points or self._comma or self._formulas) and (semicolons or bool(commas))

    def settle(self, answer: str) -> tuple[str, bool]:
        """Return the answer with a decimal point, and whether it is graded as mathematics."""
        if self._numeric and _MISSING.fullmatch(answer):
            raise BadRowError(f"its answer {quoted(answer)} stands for a missing number")
        if self._numeric and _ACCOUNTING.fullmatch(answer):
            raise BadRowError(f"its answer {quoted(answer)} may be a negative number: write it as -4, or as 4")
        amount = _amount(answer)
        if not amount or not (marks := _marks(amount)) or (marks == "," and self._formulas and not self._comma):
            return answer, bool(_NUMBER.fullmatch(answer) or _LATEX.search(answer))
        digits = re.sub(r"[^\d.,]", "", amount["digits"])
        if self._comma:
            digits = digits.replace(".", "").replace(",", ".")
        elif not digits.isdigit() and (marks == "," or (self._doubtful and "," in marks)):
            raise BadRowError(
                f"the comma or point in its answer {quoted(answer)} is ambiguous: "
                "write a number as 1.5, 1.1250 or 1500, and a list as '1, 5'"
            )
        if amount["exponent"]:
            digits = f"{Decimal(digits.replace(',', '') + amount['exponent']).normalize():f}"
        before = re.sub(r"[A-Za-z]+\.? ?", "", amount["before"])  # The grader knows currencies by their signs.
        return f"{before}{digits}{amount['after'] or ''}", True


def _amount(answer: str) -> re.Match[str] | None:
    amount = _AMOUNT.fullmatch(answer.translate(_PLAIN_DIGITS)) if len(answer) < 100 else None
    # "1,5 Liter" is an amount, whereas "3 Musketeers" need not be.
    return None if amount and amount["word"] and _marks(amount) != "," else amount


def _has_unit(amount: re.Match[str]) -> bool:
    return bool(amount["after"] or amount["before"].strip("-+"))


def _marks(amount: re.Match[str]) -> str:
    """The decimal marks with which these digits can be read."""
    digits = re.sub(r"[^\d.,]", "", amount["digits"])
    return "." * bool(_WITH_POINT.fullmatch(digits)) + "," * bool(_WITH_COMMA.fullmatch(digits))
