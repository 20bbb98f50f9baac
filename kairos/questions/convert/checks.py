"""Whether a distractor is fit to stand beside the gold answer."""

import re
import unicodedata
from collections.abc import Iterable

from kairos.answers.grading import grade
from kairos.answers.literals import NOT_A_LITERAL, parse_literal
from kairos.answers.maths import as_number, same_math, tidy_math
from kairos.answers.phrases import briefly_contains, reading_key, same_short
from kairos.records.questions import Question

_WORDS = re.compile(r"[^\W\d_]{2,}(?:[ ,'-]+[^\W\d_]+)*")
_RELATION = re.compile(r"[=<>_]|\\(?:in|[lg]eq?|text)\b")
_LENGTH_RATIO, _LENGTH_SLACK = 2, 6
_ROUNDING = 1e-6  # What math-verify rounds away.


def is_literal(question: Question) -> bool:
    """Whether the gold answer is a Python value: marked as one, or a bracketed or quoted short answer."""
    gold = str(question.answer)
    marked = question.extra.get("answer_type") == "literal"
    looks_so = question.kind == "short" and gold.startswith(("[", "{", "(", "'"))
    return (marked or looks_so) and parse_literal(gold) is not NOT_A_LITERAL


def equivalent(question: Question, first: str, second: str) -> bool:
    """Whether two answers could be taken for the same. This is deliberately looser than grading."""
    if _normalised(first) == _normalised(second):
        return True
    if is_literal(question):
        value = parse_literal(first)
        return value is not NOT_A_LITERAL and bool(value == parse_literal(second))
    numbers = as_number(first), as_number(second)
    if numbers[0] is not None and numbers[1] is not None:
        is_decimal = "." in first + second
        return numbers[0] == numbers[1] or (is_decimal and abs(numbers[0] - numbers[1]) <= _ROUNDING)
    if question.kind == "math":
        # math-verify treats its two sides differently only where there is a relation.
        return same_math(first, second) or (bool(_RELATION.search(first + second)) and same_math(second, first))
    return same_short(first, second) or (question.kind == "reading" and reading_key(first) == reading_key(second))


def fault(question: Question, distractor: str, others: Iterable[str]) -> str | None:
    """Say why a distractor cannot be used, or return None."""
    if not distractor.strip():
        return "is empty"
    golds = (str(question.answer), *question.aliases)
    if any(equivalent(question, gold, distractor) for gold in golds) or grade(question, distractor):
        return "equals the gold answer"
    if question.kind == "reading" and any(briefly_contains(gold, distractor) for gold in golds):
        return "contains the gold answer"
    if any(equivalent(question, other, distractor) for other in others):
        return "equals another distractor"
    return None


def gives_itself_away(question: Question, distractor: str) -> bool:
    """Whether a proposed distractor differs from the gold answer in form, or greatly in length."""
    gold = str(question.answer)
    shorter, longer = sorted((len(gold), len(distractor)))
    literal = is_literal(question)
    return longer > shorter * _LENGTH_RATIO + _LENGTH_SLACK or form(gold, literal) != form(distractor, literal)


def form(answer: str, literal: bool = False) -> str:
    """Name what kind of thing an answer looks like."""
    if literal:
        value = parse_literal(answer)
        return "text" if value is NOT_A_LITERAL else type(value).__name__
    tidied = tidy_math(answer)
    if as_number(answer) is not None:
        return "decimal" if "." in tidied else "fraction" if re.search("/|frac", tidied) else "integer"
    if _WORDS.fullmatch(tidied):
        return "words"
    if "matrix" in tidied:
        return "matrix"
    return "tuple" if tidied.startswith(("(", "[")) and "," in tidied else "equation" if "=" in tidied else "other"


def _normalised(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
