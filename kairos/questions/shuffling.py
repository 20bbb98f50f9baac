"""Shuffle options, unless one of them refers to the others by position."""

import re
from dataclasses import replace

from kairos.records.questions import LETTERS, Question
from kairos.seeding import rng_for

_ABOUT_THE_REST = re.compile(
    r"""\b(?:all|none|both|neither|either|any|each|one|two|three|some)\s+(?:of\s+)?(?:the\s+)?
            (?:above|below|foregoing|preceding|previous\s+(?:options|answers|choices))\b
                (?!\s+(?:the|an?|average|zero|sea|\d+)\b)
      | ^\W*(?:all|none|both|neither|either|any)\s+of\s+(?:these|those|them)\W*$
      | ^\W*(?:all|none|both|neither|either|any)\s+(?:of\s+)?(?:these|the)\s+(?:other\s+)?(?:options|answers|choices)\b
      | ^\W*(?:all|none|both|neither)\s+(?:of\s+these\s+)?(?:are|is)\s+(?:correct|true|false|right|wrong)\W*$
      | ^\W*(?:both|neither)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL = r"\(?[a-h]\)?"  # Not I, which is nearly always a Roman numeral.
_JOIN = r"(?:\s*,\s*(?:and\s+|or\s+)?|\s*&\s*|\s+(?:and|or|nor|but\s+not)\s+)"
_BY_LABEL = re.compile(
    rf"""^\W*(?:(?:both|either|neither|only)\s+(?:of\s+)?)?{_LABEL}(?:{_JOIN}{_LABEL})+
            (?:\s+(?:only|above|both|are\s+(?:both\s+|all\s+)?(?:correct|true|false|right|wrong)))?\W*$
      | \b(?:options?|answers?|choices?)\s+(?-i:\(?[A-J]\)?|\([a-j]\)|[1-9])(?!\w)
      | ^\W*(?:only\s+{_LABEL}|{_LABEL}\s+only|same\s+as\s+{_LABEL})\W*$
      | \bthe\s+(?:first|last)\s+(?:two\s+|three\s+)?(?:options?|answers?|choices?)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def shuffle_options(question: Question, seed: int) -> Question:
    """Reorder the options by the seed and the question's identity, keeping the gold answer."""
    if not isinstance(question.answer, int):
        return question
    options = question.options
    # A source that always lists its gold first has no order worth keeping.
    if depends_on_order(options) and not question.extra.get("unordered"):
        return question
    order = list(range(len(options)))
    rng_for(seed, "options", question.id, question.text).shuffle(order)
    order.sort(key=lambda index: bool(_ABOUT_THE_REST.search(options[index])))
    return replace(question, options=tuple(options[index] for index in order), answer=order.index(question.answer))


def depends_on_order(options: tuple[str, ...]) -> bool:
    """Tell whether an option is like "all of the above" or "A and B", or the options are their own letters."""
    if options == tuple(LETTERS[: len(options)]):
        return True
    return any(_ABOUT_THE_REST.search(option) or _BY_LABEL.search(option) for option in options)
