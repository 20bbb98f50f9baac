"""Near misses for answers that belong to a small closed family, such as the weekdays."""

import re
from random import Random

_FAMILIES = (
    "north south east west",
    "circle ellipse parabola hyperbola",
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
    r"\sin \cos \tan \cot \sec \csc",
    "(A) (B) (C) (D) (E)",
    "yes no",
    "true false",
)
_MEMBER = re.compile(r"(?:\\text\{)?([A-Za-z]+|\([A-Z]\))\}?|-?(\\[a-z]{3}) ?\\?[a-z]+")


def word_near_misses(answer: str, wanted: int, rng: Random) -> list[str]:
    match = _MEMBER.fullmatch(answer)
    if not match:
        return []
    start, end = match.span(match.lastindex or 0)
    word = answer[start:end]
    for family in map(str.split, _FAMILIES):
        others = [member for member in family if member.lower() != word.lower()]
        if len(family) > len(others) >= wanted:
            cased = str.upper if word.isupper() else str.capitalize if word[0].isupper() else str
            return [answer[:start] + cased(other) + answer[end:] for other in rng.sample(others, wanted)]
    return []
