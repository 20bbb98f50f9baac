"""What every loaded question must satisfy, and what becomes of the rows that do not."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from kairos.errors import KairosError
from kairos.questions.content import separate_copies
from kairos.questions.dataset import counted, listed
from kairos.questions.files.tables import PRIVACY_COLUMNS, PUBLIC_COLUMNS, Row, Table
from kairos.questions.files.values import DOUBLE_BACKSLASHES, BadRowError, quoted, structured, whole_number
from kairos.questions.limits import MAX_DEPTH, MAX_OPTION_CHARACTERS, MAX_OPTIONS, MAX_QUESTION_CHARACTERS, too_deep
from kairos.records.questions import LETTERS, Question
from kairos.seeding import digest

_NOT_PRIVATE = {"", "false", "f", "no", "n", "off", "public", "falsch", "faux", "falso", "nein", "non", "否"}
_PUBLIC = {"true", "t", "yes", "y", "on", "public", "wahr", "vrai", "verdadero", "ja", "oui", "是"}
_ESCAPES = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))
_LOST_COMMAND = re.compile(
    r"""[\a\b][a-z]+ | \f(?:rac|orall|lat|box) | \v(?:ec|ar[a-z]+|dots)\b
      | \t(?:imes|heta|riangle|herefore|au)(?![a-z]) | \t(?:ext[a-z]*|frac|ilde)\{ | \tan(?=[(^\\]|\ ?[\dx]\b)
      | \r(?:ight|ho|angle|ceil|floor|m)[a-z]* | \n(?:abla|otin|eq(?!\ ?=))(?![a-z])""",
    re.VERBOSE,
)
# Outside a formula these are ordinary text after a tab or a line break.
_LOST_SHORT_COMMAND = re.compile(
    r"(?:\t(?:o|op|an|anh|frac|binom|ilde)|\n(?:u|e|i|eg|ot|mid|leq|geq|exists|ewline))(?![a-z])"
)
_FORMULA = re.compile(r"\$(?!\d+[ ,.][a-z ])[^$]{1,200}\$")


def check_options(options: tuple[str, ...]) -> None:
    if len(options) < 2:
        raise BadRowError(f"it has {counted(len(options), 'option')}, and needs at least 2")
    if len(options) > MAX_OPTIONS:
        raise BadRowError(f"it has {len(options):,} options, over the limit of {MAX_OPTIONS}")
    for letter, option in zip(LETTERS, options, strict=False):
        if not option:
            raise BadRowError(f"option {letter} is empty")
        if len(option) > MAX_OPTION_CHARACTERS:
            raise BadRowError(f"option {letter} is over the limit of {MAX_OPTION_CHARACTERS:,} characters")
        if (first := LETTERS[options.index(option)]) != letter:
            raise BadRowError(f"options {first} and {letter} are the same")


def check_depth(extra: object) -> None:
    if too_deep(extra):
        raise BadRowError(f"its 'extra' is nested deeper than the limit of {MAX_DEPTH} levels")


def check_latex(*cells: object) -> None:
    """Refuse the text in which JSON has taken the start of a LaTeX command for a control character."""
    pending = list(cells)
    while pending:
        cell = pending.pop()
        cell = structured(cell) if isinstance(cell, str) and "\\" in cell else cell
        if isinstance(cell, list | dict):
            pending += [*cell, *cell.values()] if isinstance(cell, dict) else cell
        elif isinstance(cell, str) and not cell.isprintable() and (match := _lost_command(cell)):
            command = _ESCAPES[match[0][0]] + match[0][1:]
            raise BadRowError(f"its \\{command} was read as a control character: {DOUBLE_BACKSLASHES}")


def _lost_command(text: str) -> re.Match[str] | None:
    formulas = (formula for formula in _FORMULA.findall(text) if formula.count("\n") < 2 - ("\\" in formula))
    return _LOST_COMMAND.search(text) or next(filter(None, map(_LOST_SHORT_COMMAND.search, formulas)), None)


def is_private(row: Row) -> bool:
    """Publishing cannot be undone, so only a clear no allows it."""
    records = (structured(row.cells.get(name)) for name in ("metadata", "meta", "extra"))
    rows = [row, *(Row.of(0, ((str(k), v) for k, v in each.items())) for each in records if isinstance(each, dict))]
    marks = ((name, each.optional(name)) for each in rows for name in PRIVACY_COLUMNS if name in each.cells)
    return not all(_allows_publishing(name, mark.casefold()) for name, mark in marks)


def _allows_publishing(column: str, mark: str) -> bool:
    words, number = (_PUBLIC, 1) if column in PUBLIC_COLUMNS else (_NOT_PRIVATE, 0)
    return mark in words or whole_number(mark) == number


def checked(question: Question) -> Question:
    """Refuse a question that cannot be asked, and name one that has no id after its content."""
    if not question.text:
        raise BadRowError("the question is empty")
    if len(question.text) > MAX_QUESTION_CHARACTERS:
        raise BadRowError(f"the question is over the limit of {MAX_QUESTION_CHARACTERS:,} characters")
    check_depth(question.extra)
    if isinstance(question.answer, int):
        check_options(question.options)
        if not 0 <= question.answer < len(question.options):
            raise BadRowError("its answer is not one of its options")
    elif not question.answer and question.kind != "code":
        raise BadRowError("it has no answer")
    return question if question.id else replace(question, id=f"q-{digest(question.text, question.options)[:10]}")


@dataclass
class ParsedTable:
    """The questions of one table, with the rows that gave none."""

    table: Table
    questions: list[Question] = field(default_factory=list)
    numbers: dict[int, int] = field(default_factory=dict)
    """Each question's row, by the question's identity, since copies are equal."""
    faults: list[tuple[int, str]] = field(default_factory=list)

    def add(self, row: Row, parse: Callable[[Row], Question]) -> None:
        try:
            self.questions.append(checked(parse(row)))
            self.numbers[id(self.questions[-1])] = row.number
        except BadRowError as error:
            self.faults.append((row.number, str(error)))

    def refusal(self) -> KairosError:
        named = listed(self._named_faults(), 10, "\n  ")
        fix = "Mend the file, or pass --skip-bad-rows to go on with the rest." if self.questions else "No row is left."
        return KairosError(f"{self.table.label} has {counted(len(self.faults), 'bad row')}:\n  {named}\n{fix}")

    def notes(self) -> list[str]:
        notes = [*self.table.notes]
        if self.faults:
            named = listed(self._named_faults(), 5, "; ")
            notes.append(f"{self.table.label}: skipped {counted(len(self.faults), 'malformed row')} ({named}).")
        distinct, copies = separate_copies(self.questions)
        if copies:
            named = listed([self._repeat(copy, first) for copy, first in copies], 5, "; ")
            notes.append(f"{self.table.label}: {counted(len(copies), 'duplicate')} ({named}). Runs use the first.")
        uses = Counter(question.id for question in distinct)
        if repeated := [quoted(name) for name, count in uses.items() if count > 1]:
            notes.append(f"{self.table.label}: repeated ids ({listed(repeated, 5, '; ')}) were numbered, as in id#2.")
        return notes

    def _repeat(self, copy: Question, first: Question) -> str:
        later, earlier = (f"{self.table.unit} {self.numbers[id(each)]}" for each in (copy, first))
        if later == earlier:  # One row may hold many questions.
            later, earlier = f"in {later}, {quoted(copy.id)}", quoted(first.id)
        agree = copy.task.spell(copy.answer).casefold() == first.task.spell(first.answer).casefold()
        return f"{later} repeats {earlier}{'' if agree else ' with another answer'}"

    def _named_faults(self) -> list[str]:
        return [f"{self.table.unit} {number}: {reason}" for number, reason in self.faults]
