"""Numbers and sums of money, as different countries write them."""

import re

_CURRENCIES = (
    r"(?:US|[ACR])?\\?\$|USD|CAD|AUD|BRL|MXN|[Dd]ollars?",
    r"¢|cents?",
    r"€|\\euro|EUR|[Ee]uros?",
    r"£|\\pounds|GBP|pounds?",
    r"[¥￥円元]|JPY|CNY|RMB|yen|yuan",
    r"₹|INR|Rs\.?|rupees?",
    r"[₩원]|KRW|won",
    r"[₠-₿฿]|CHF|PLN|SEK|NOK|DKK|RUB|zł|kr|Rp|руб",
)
"""The spellings of one sign to a line. The last line holds the rest, which are not told apart."""
CURRENCY = re.compile(rf"(?<![A-Za-z])(?:({')|('.join(_CURRENCIES)}))(?![A-Za-z])")
_BESIDE_NUMBER = re.compile(rf"\A([-+]?)(?:{CURRENCY.pattern}) ?(?=[-\d.])|(?<=\d) ?(?:{CURRENCY.pattern})\Z")
_NUMERAL = re.compile(
    r"(?P<sign>[-+]?)(?=\.?\d)"
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[,'’ ])\d{3}(?:(?P=mark)\d{3})*"
    r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # India: 1,20,000
    r"|[1-9]\d{0,2}(?:\.\d{3})+(?:\.\d{3}|(?=,))"  # A single point sets off thousands only before a decimal comma.
    r"|\d*)"
    r"(?:(?P<point>\.|,(?=\d))(?P<decimals>\d*))?"
)


def as_decimal(text: str) -> str | None:
    """Rewrite a numeral with a decimal point and no separators. A comma marks thousands wherever it can."""
    numeral = _NUMERAL.fullmatch(text)
    if numeral is None or (numeral["point"] and numeral["point"] in numeral["whole"]):
        return None
    whole = re.sub(r"\D", "", numeral["whole"])
    return numeral["sign"] + whole + (f".{numeral['decimals']}" if numeral["point"] else "")


def without_currency(text: str) -> str:
    return _BESIDE_NUMBER.sub(r"\1", text)


def differ_in_currency(first: str, second: str) -> bool:
    """Whether both name a currency, and not the same one."""
    one, other = _currencies(first), _currencies(second)
    return bool(one and other) and one.isdisjoint(other)


def _currencies(text: str) -> set[int | None]:
    text = re.sub(r"(?<!\\)\$(.+)(?<!\\)\$", r"\1", text)  # A pair of dollar signs is LaTeX.
    return {sign.lastindex for sign in CURRENCY.finditer(text)}
