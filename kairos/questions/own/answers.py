"""What a file's answers mean. The whole file decides, and where it cannot, the user does."""

import re
from collections.abc import Sequence

from kairos.errors import KairosError
from kairos.questions.files.tables import Table, plain_name
from kairos.questions.files.values import BadRowError, quoted, same_number, whole_number
from kairos.questions.labels import folded, label_of, place_of
from kairos.questions.options import Options
from kairos.records.questions import LETTERS

FORMATS = {
    "letter": "a letter",
    "text": "an option's text",
    "index0": "an index counted from 0",
    "index1": "an index counted from 1",
}
Meanings = dict[str, int]
"""The option that one answer names, under each format in which it names any."""

_LETTER = re.compile(
    r"(?:(?:the )?(?:correct )?(?:option|choice|answer)(?: is)?[\s_:]*)?(?:[(\[]|\$?\\boxed\{)?([a-z])[)\]}]?[$.:]?",
    re.IGNORECASE,
)
_FLAG = "--answer-format"


def meanings_of(answer: str, options: Options, columns: Sequence[str] = ()) -> Meanings:
    texts = options.texts
    found: Meanings = {}
    spellings = (answer.casefold(), f"{answer.casefold()}.") if len(answer) > 2 else (answer.casefold(),)
    if matching := [i for i, text in enumerate(texts) if text == answer] or [
        i for i, text in enumerate(texts) if text.casefold() in spellings or same_number(text, answer)
    ]:
        found.update({"text": matching[0]} if len(matching) == 1 else {})
    if answer in options.labels:
        return found | {"letter": options.labels.index(answer)}
    if (letter := _lettered(answer, options, columns)) is not None and letter < len(texts):
        found["letter"] = letter
    if (number := whole_number(answer)) is not None:
        found.update({f"index{base}": number - base for base in (0, 1) if 0 <= number - base < len(texts)})
    return found


def _lettered(answer: str, options: Options, columns: Sequence[str]) -> int | None:
    """Read `b`, `(B)`, `Option B`, `B) Paris`, or the name of an option's column."""
    letters = [label.upper() for label in options.labels if label.isalpha()] or list(LETTERS)
    if (match := _LETTER.fullmatch(answer)) and (letter := match[1].upper()) in letters:
        return letters.index(letter)
    if answer in options.typed and answer not in options.texts:
        return options.typed.index(answer)
    if len(answer) < 5 and not answer.isascii() and not folded(answer).isdigit():
        return place_of(answer)
    if label := label_of(answer):
        index = letters.index(label.name) if label.name in letters else label.place
        return index if options.texts[index : index + 1] == (label.rest,) else None
    names = [plain_name(column) for column in columns]
    name = plain_name(answer[:100])
    return names.index(name) if name in names and not name.isdigit() else None


def infer_format(table: Table, rows: Sequence[tuple[int, str, Meanings]]) -> str:
    """Return the one format that the rows (number, answer, meanings) allow, or refuse."""
    rows = [row for row in rows if row[2]]
    misses = {name: sum(name not in meanings for _, _, meanings in rows) for name in FORMATS}
    best = min(FORMATS, key=misses.__getitem__)
    for rival in FORMATS:
        # A few typing errors must not hand the file to the wrong format, so a rival has to do far worse to lose.
        close = misses[rival] <= 4 * misses[best]
        # Answers seldom equal an option's text by accident, whereas any small number is an index.
        suspicious = rival == "text" and best != "letter" and misses[rival] < len(rows) / 3
        if not (close or suspicious):
            continue
        for number, answer, meanings in rows:
            if {best, rival} <= meanings.keys() and meanings[best] != meanings[rival]:
                readings = [f"option {LETTERS[index]} as {FORMATS[name]}" for name, index in meanings.items()]
                raise KairosError(
                    f"The answers in {table.label} are ambiguous: in {table.unit} {number}, {quoted(answer)} means "
                    f"{', or '.join(readings)}. Say which with {' or '.join(f'{_FLAG} {name}' for name in meanings)}."
                )
    return best


def resolve(answer: str, meanings: Meanings, answer_format: str, *, stated: bool) -> int:
    """Return the option meant. Unless the format was stated, a file may mix letters and texts."""
    if answer_format in meanings:
        return meanings[answer_format]
    if not stated and len(set(meanings.values())) == 1 and meanings.keys() & {"letter", "text"}:
        return next(iter(meanings.values()))
    if not stated and not meanings:
        raise BadRowError(f"the answer {quoted(answer)} is not the letter, the index or the text of one option")
    why = f"{_FLAG} says" if stated else f"in the other rows; see {_FLAG}"
    raise BadRowError(f"the answer {quoted(answer)} does not name an option as {FORMATS[answer_format]} (as {why})")
