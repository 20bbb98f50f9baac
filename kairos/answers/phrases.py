"""Answers in words: SQuAD's token F1, and short answers whose signs and brackets matter."""

import re
import string
from collections import Counter
from fractions import Fraction

from kairos.answers.amounts import as_decimal, differ_in_currency, without_currency
from kairos.answers.maths import as_number

F1_THRESHOLD = 0.5
_LONGEST_CONTAINING_ANSWER = 20
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_LABEL = re.compile(r"\b[A-Z]\)|\bor [A-Z]\b")
_OPPOSITE = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_MEASURE = re.compile(r"(?<=\d) ?(%|°[CF]?|[kcm]?[mgl][²³]?|km/h|m/s|mph|min)\Z")
_LONGEST_NUMBER = 1000
_NUMBER_WORDS = {word: str(value) for value, word in enumerate(_COUNTING.split())}


def reading_key(text: str) -> str:
    """SQuAD's normal form. An answer that it would erase, such as "A" or "?", is kept in lower case."""
    words = _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()
    return " ".join(words or text.lower().split())


def token_f1(gold: str, answer: str) -> float:
    expected, given = reading_key(gold).split(), reading_key(answer).split()
    shared = (Counter(expected) & Counter(given)).total()
    return 2 * shared / (len(expected) + len(given)) if shared else 0.0


def briefly_contains(gold: str, answer: str) -> bool:
    given = reading_key(answer)
    return len(given.split()) <= _LONGEST_CONTAINING_ANSWER and f" {reading_key(gold)} " in f" {given} "


def short_key(text: str) -> str:
    """Ignore case, spacing, outer quotes, a final full stop and commas between words, and how a number is written."""
    number, _ = _quantity(text)
    return _spelling(text) if number is None else str(number)


def _quantity(text: str) -> tuple[Fraction | None, str]:
    """Return the value and unit of a number that has at most a currency or a unit's symbol. "007" is a name."""
    text = " ".join(text.split()).removesuffix(".").strip("\"'“”").removesuffix(".")
    text = without_currency(text.replace("−", "-").replace("{,}", ",").replace("\\%", "%"))
    numeral, unit, *_ = *_MEASURE.split(text), ""
    decimal = None if len(text) > _LONGEST_NUMBER or re.match(r"[-+]?0\d", numeral) else as_decimal(numeral)
    return (Fraction(decimal) if decimal else None), unit


def _spelling(text: str) -> str:
    text = " ".join(text.casefold().split())
    text = text.removesuffix(".").strip("\"'“”").removesuffix(".") or text
    if label := re.fullmatch(r"\(([a-z])\)|([a-z])\)?", text):
        return f"({label[1] or label[2]})"
    text = re.sub(r"(?<=[^\W\d]), ?(?=[^\W\d])", " ", text)
    return _NUMBER_WORDS.get(text) or re.sub(r" ?([^\w\s]) ?", r"\1", text)


def same_short(gold: str, answer: str) -> bool:
    key = short_key(gold)
    (expected, unit), (_, given_unit) = _quantity(gold), _quantity(answer)
    if expected is not None and (differ_in_currency(gold, answer) or len({unit, given_unit} - {""}) > 1):
        return False
    if key == short_key(answer) or _spelling(gold) == _spelling(answer):
        return True
    if re.fullmatch(r"\([A-Z]\)", gold):  # The label, perhaps followed by its option's text.
        opening = re.match(rf"(?:[Oo]ption )?(?:\**\({gold[1]}\)|{gold[1]}(?:[).:] |$))", answer)
        return opening is not None and not _LABEL.search(answer, opening.end())
    if key in _OPPOSITE:  # The verdict, followed by its reason.
        verdict, reason = (*re.split(r"[,.;:] ", answer.casefold(), maxsplit=1), "")[:2]
        return verdict == key and not re.search(rf"\b{_OPPOSITE[key]}\b", reason)
    counted = None if unit else re.fullmatch(r"(\S*\d) [a-z ]+", answer)
    return counted is not None and as_number(answer) is not None and short_key(counted[1]) == key
