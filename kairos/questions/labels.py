"""The labels that people type before options, which shuffling would falsify."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from kairos.questions.files.values import BadRowError
from kairos.records.questions import LETTERS

_ALPHABETS: tuple[Sequence[str], ...] = (
    LETTERS,
    [str(number) for number in range(1, 27)],
    *("АБВГДЕЖЗ", "ΑΒΓΔΕΖΗΘ", "أبجد", "甲乙丙丁戊", "アイウエオ", "가나다라마"),
)
_PLACES = {name: place for alphabet in _ALPHABETS for place, name in enumerate(alphabet)}
_LABEL = re.compile(
    r"""(?:(?i:option|choice)\ )?\*{0,2}
        (?: (?P<bracket>[(\[（【]\s?\w\d?\s?[)\]）】](?:[.:](?=\s))? | \w\d?\.?[)）] | [①-⑳] | [^\W\d][、．：])
          | (?P<point>[^\W\d](?:\.(?![A-Za-z]\.)|:(?![!-~])|:(?=[A-Z][a-z])|\ [-–—]\ )
                    | \d\d?(?:[.:、](?=\s)|[.、](?=[^\W\d]{2})) )
          | (?P<bare>[A-ZＡ-Ｚ](?=\s(?!\s*(?:[=<>]|and\b|or\b)))) )
        (?:\*\*)?\s*(?P<rest>\S.*)""",
    re.DOTALL | re.VERBOSE,
)
_INITIAL_AND_NAME = re.compile(r"[A-Z]\. \S+|[a-z]\.[a-z].*")
_FEWEST_FOR_A_HABIT = 4
_REFERENCE = re.compile(r"(?:and|or|only)\b|[,&]")


class Label(NamedTuple):
    name: str
    place: int
    style: str
    rest: str


def folded(name: str) -> str:
    """Reduce `（ｂ）` to `B`, and `②` to `2`."""
    return unicodedata.normalize("NFKC", name).strip("()[]【】.:、-–—* ").upper()


def place_of(name: str) -> int | None:
    return _PLACES.get(folded(name))


def label_of(text: str) -> Label | None:
    if not (match := _LABEL.fullmatch(text)):
        return None
    style = next(style for style in ("bracket", "point", "bare") if match[style])
    place = place_of(match[style])
    return None if place is None else Label(folded(match[style]), place, style, match["rest"])


def is_labelled(texts: Sequence[str]) -> bool:
    """Tell whether most of these options stand behind the label of their place."""
    placed = sum(bool((label := label_of(text)) and label.place == place) for place, text in enumerate(texts))
    return placed > 1 and placed >= len(texts) / 2


def has_label_habit(rows: Sequence[Sequence[str]]) -> bool:
    labelled = list(filter(is_labelled, rows))
    plain = sum(all((label := label_of(text)) and label.style != "bare" for text in texts) for texts in labelled)
    return len(labelled) > len(rows) / 2 or plain >= min(_FEWEST_FOR_A_HABIT, len(rows) / 2)


def without_labels(texts: tuple[str, ...], *, habit: bool) -> tuple[str, ...]:
    """Strip the labels that match their place. Those that may be text, as in `C. elegans`, need the file's `habit`."""
    found = list(map(label_of, texts))
    labels = {place: label for place, label in enumerate(found) if label and label.place == place}
    strays = [label for place, label in enumerate(found) if label and label.place != place and label.style != "bare"]
    lettered = [label for label in found if label and label.name in LETTERS and not _REFERENCE.match(label.rest)]
    if (
        strays
        and len(lettered) == len(texts)
        and all(label.style == "bracket" or (habit and not label.rest[0].islower()) for label in lettered)
    ):
        raise BadRowError(f"its options are labelled {', '.join(label.name for label in lettered)}, out of order")
    if not labels or (strays and not (habit and is_labelled(texts))):
        return texts
    complete = len(labels) == len(texts)

    def is_a_label(label: Label) -> bool:
        if label.name not in LETTERS:
            return (complete and habit) or (is_labelled(texts) and label.style == "bracket")
        if label.style == "bare":
            return habit and is_labelled(texts) and (len(labels) > 2 or not label.rest[0].islower())
        if label.style == "bracket":
            return complete or (
                not _REFERENCE.match(label.rest) and (is_labelled(texts) or label.rest[0] not in "-+*/=([")
            )
        if complete:
            return habit or not all(map(_INITIAL_AND_NAME.fullmatch, texts))
        return (not label.rest[0].islower() and (habit or is_labelled(texts))) or (habit and len(labels) > 2)

    bare = tuple(
        labels[place].rest if place in labels and is_a_label(labels[place]) else text
        for place, text in enumerate(texts)
    )
    # Shuffling knows references by letter only, so "3) 1 and 2" stays true only beside its numbers.
    numbered = any(label.name.isdigit() for label in labels.values())
    refers = numbered and any(re.search(r"\b[1-9]\)?(?:,| [^\W\d]{1,4}| &) \(?[1-9]\b|[①-⑳]", text) for text in bare)
    # In "A major", "B major" the letters are all that differs.
    merges = len(set(bare)) < len(set(texts)) and not (
        habit and all(label.style != "bare" for label in labels.values())
    )
    if refers or merges or bare == texts:
        return texts
    return _once_more(bare) if complete else bare


def _once_more(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Some exports label twice, as in `(A)A. Oak`."""
    labels = [
        label for label in map(label_of, texts) if label and label.style != "bare" and not label.rest[0].islower()
    ]
    twice = [label.name for label in labels] == list(LETTERS[: len(texts)])
    return tuple(label.rest for label in labels) if twice else texts
