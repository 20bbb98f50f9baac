"""Turn a table in no benchmark's layout into questions."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, cast, get_args

from pydantic import JsonValue

from kairos.errors import KairosError
from kairos.questions.checks import ParsedTable, check_depth, check_latex, check_options, is_private
from kairos.questions.files.reading import stem
from kairos.questions.files.tables import PRIVACY_COLUMNS, NoQuestionsError, Row, Table, plain_name
from kairos.questions.files.values import BadRowError, as_text, quoted, structured, whole_number
from kairos.questions.labels import has_label_habit, without_labels
from kairos.questions.limits import MAX_ROWS
from kairos.questions.options import Options, from_cells, read_options
from kairos.questions.own.answers import FORMATS, Meanings, infer_format, meanings_of, resolve
from kairos.questions.own.columns import find_layout, names_for, parse_mapping
from kairos.questions.own.listed import ListedOptions, check_sequence
from kairos.questions.own.numbers import Numbers
from kairos.questions.own.shapes import in_plain_columns
from kairos.questions.own.suspicions import mark_shifted_rows, refuse_dropped_text
from kairos.questions.settings import DataSettings
from kairos.records.questions import Kind, Question

_T = TypeVar("_T")
_TWO_WAY = (("Yes", "No"), ("True", "False"))
_INITIALS = {word[0]: word for pair in _TWO_WAY for word in pair}
_FEWEST_LABELS = 4
_SAMPLE = 1000
_A_LETTER = re.compile(r"[(（]?[A-Ja-jＡ-ＪА-Еа-е][).）]?")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_OWN_FIELDS = ("source", "kind", "aliases", "extra", "answer_format", *PRIVACY_COLUMNS)


def read_own_table(table: Table, settings: DataSettings) -> ParsedTable:
    if settings.answer_format == "auto":
        table = table.with_class_names()
    table = in_plain_columns(table, parse_mapping(settings.columns))
    if len(table.rows) > 1 and _TOTAL.fullmatch(str(next(iter(table.rows[-1].cells.values()), "")).strip()):
        table.notes.append(f"{table.label}: passed over the totals in {table.unit} {table.rows[-1].number}.")
        table = replace(table, rows=table.rows[:-1])
    reading = ParsedTable(table)
    if table.rows and all(row.fault for row in table.rows) and not table.columns:
        reading.faults = [(row.number, row.fault or "") for row in table.rows]
        raise reading.refusal()
    parser = _Parser(table, settings)
    for row in table.rows:
        reading.add(row, parser.parse)
    if reading.faults and not (settings.skip_bad_rows and reading.questions):
        raise reading.refusal()
    if not reading.questions:
        raise NoQuestionsError(f"{table.label} has a header but no questions.")
    if dropped := sorted(parser.listed.dropped):
        table.notes.append(f"{table.label}: left out {', '.join(map(quoted, dropped[:3]))} after the options.")
    if parser.unused:
        table.notes.append(f"{table.label}: ignored the columns {', '.join(map(quoted, parser.unused[:12]))}.")
    return reading


class _Parser:
    def __init__(self, table: Table, settings: DataSettings) -> None:
        self._table = table
        self._layout = layout = find_layout(table, parse_mapping(settings.columns))
        used = {plain_name(name) for name in (*layout.used, *layout.ignored, *_OWN_FIELDS)}
        used |= {plain_name(re.split(r"[.\[]", name)[0]) for name in layout.used}  # Reached into by --columns.
        self.unused = [column for column in table.columns if plain_name(column) not in used]
        self._source = stem(table.path)
        if table.loose:
            mark_shifted_rows(table, layout)
        answers = table.sample(layout.answer)
        self._numbers = Numbers(answers, semicolons=table.separator == ";")
        spoken = Counter(_in_full(answer) for answer in answers)
        # Most, not all: a mistyped "Yse" is a bad row, and no reason to read the file as free answers.
        self._two_way = next(
            (pair for pair in _TWO_WAY if sum(spoken[word] for word in pair) > 0.75 * len(answers)), ()
        )
        letters = sum(bool(_A_LETTER.fullmatch(answer)) for answer in answers)
        self._lettered = letters > len(answers) / 2 and not self._two_way
        self._stated = settings.answer_format != "auto"
        evidence = self._evidence()
        if not (
            evidence
            or (self._lettered and self.listed.usual)
            or layout.options
            or layout.distractors
            or any(map(_kind, table.rows))
        ):
            self._refuse_hidden_options(answers)
        refuse_dropped_text(table, layout, self.unused)
        self._format = settings.answer_format if self._stated else infer_format(table, evidence)

    def parse(self, row: Row) -> Question:
        layout = self._layout
        shown = (layout.question, layout.answer, *layout.passage, *layout.options, *layout.distractors)
        if _kind(row) != "code":
            check_latex(*map(row.value, shown))
        text, options = self._text_and_options(row)
        extra = _extra(row)
        question = Question(
            id=row.optional(layout.id) if layout.id else "",
            text=text,
            options=options.texts,
            answer=0,
            category=(row.optional(layout.category) if layout.category else "") or "general",
            source=self._source_of(row),
            private=is_private(row),
            extra=extra,
        )
        kind = _kind(row)
        if layout.distractors:
            return replace(question, extra=extra | {"unordered": True})
        lettered = self._lettered and not kind and _A_LETTER.fullmatch(self._answer(row))
        if options.texts or kind == "choice" or (layout.options and not kind) or lettered:
            check_sequence(() if layout.options else options.texts)
            check_options(options.texts)
            answer = self._answer(row)
            own = row.optional("answer_format")
            if own and own not in FORMATS:
                raise BadRowError(f"its answer_format is not one of {', '.join(FORMATS)}")
            meanings = self._meanings(answer, options)
            return replace(
                question, answer=resolve(answer, meanings, own or self._format, stated=self._stated or bool(own))
            )
        answer = row.optional(layout.answer) if kind == "code" else self._answer(row)
        kind = kind or ("reading" if layout.reading and any(map(row.has, layout.passage)) else "")
        if kind in ("", "math"):
            answer, is_number = self._numbers.settle(answer)
            kind = kind or ("math" if is_number else "short")
        aliases = read_options(row.value("aliases")).texts
        return replace(question, answer=answer, kind=cast(Kind, kind), aliases=aliases)

    def _meanings(self, answer: str, options: Options) -> Meanings:
        if options.texts == self._two_way and not self._layout.options:
            answer = _in_full(answer)
        return meanings_of(answer, options, self._layout.options)

    def _source_of(self, row: Row) -> str:
        """A `source` column that holds citations or links would make every question a source of its own."""
        source = row.cells.get("source")
        return source if isinstance(source, str) and re.fullmatch(r"[\w.-]{1,40}", source) else self._source

    def _answer(self, row: Row) -> str:
        value = row.value(self._layout.answer)
        if isinstance(value, list):
            if len(value) != 1:
                raise BadRowError(f"it has {len(value)} answers, and needs exactly 1")
            value = value[0]
        if answer := as_text(value):
            return answer
        raise BadRowError("it has no answer")

    def _text_and_options(self, row: Row) -> tuple[str, Options]:
        layout = self._layout
        passages, text = self._texts(row)
        if nested := _stem_and_choices(row.value(layout.question)):
            options = read_options(nested["choices"])
        elif layout.distractors:
            options = Options((self._answer(row), *self._in_columns(row).texts))
        elif layout.options:
            options = self._unlabelled(self._in_columns(row))
            # A copy of the options in the text would contradict them once they are shuffled.
            bare, listed = self.listed.split(text, len(options.texts))
            text = bare if bare and list(map(_loosely, listed)) == list(map(_loosely, options.texts)) else text
        elif _kind(row) in ("", "choice"):
            bare, listed = self.listed.split(text)
            if listed and (self._lettered or self._lists_options or self._names_one(row, listed, "letter", "text")):
                text, options = bare, Options(listed)
            else:
                options = Options(self._two_way)
        else:
            options = Options(())
        return "\n\n".join(filter(None, [*passages, text])), options

    def _texts(self, row: Row) -> tuple[list[str], str]:
        """Return what goes before the question, and the question."""
        value = row.value(self._layout.question)
        text = as_text(nested["stem"] if (nested := _stem_and_choices(value)) else value)
        cells = [row.value(column) for column in self._layout.passage]
        passages = ["\n\n".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell) for cell in cells]
        if not text and passages and not self._layout.reading:
            text = passages.pop()  # An instruction that needs no input.
        elif (
            passages
            and not self._layout.reading
            and ListedOptions(()).split(passages[-1])[1]
            and not self._layout.options
        ):
            text = f"{passages.pop()}\n\n{text}"  # The instruction lists the options.
        if not text:
            raise BadRowError("the question is empty")
        return passages, text

    def _in_columns(self, row: Row) -> Options:
        columns = self._layout.options or self._layout.distractors
        cells = [row.value(column) for column in columns]
        one_list = len(cells) == 1 and (self._layout.options or plain_name(columns[0]).endswith("s"))
        options = read_options(cells[0]) if one_list else from_cells(cells)
        if one_list and len(options.texts) == 1:  # "A. Oak B. Elm" in one cell.
            before, listed = ListedOptions(()).split(f" {options.texts[0]}")
            return options if before else Options(listed)
        return options

    def _unlabelled(self, options: Options) -> Options:
        return Options(without_labels(options.texts, habit=self._labels_options), options.labels, options.texts)

    def _names_one(self, row: Row, listed: tuple[str, ...], *formats: str) -> bool:
        return not meanings_of(self._answer(row), Options(listed)).keys().isdisjoint(formats)

    def _sampled(self, read: Callable[[Row], _T], most: int = _SAMPLE) -> list[_T]:
        found = []
        for row in self._table.rows[:: len(self._table.rows) // (most + 1) + 1]:
            with suppress(BadRowError):
                found.append(read(row))
        return found

    @cached_property
    def _labels_options(self) -> bool:
        """Tell whether it is this file's habit to put labels before its options."""
        return has_label_habit(self._sampled(lambda row: self._in_columns(row).texts, MAX_ROWS))

    @cached_property
    def listed(self) -> ListedOptions:
        return ListedOptions(self._sampled(lambda row: self._texts(row)[1]))

    @cached_property
    def _lists_options(self) -> bool:
        """Tell options from the parts of a question, or its premises, by whether most answers name one."""

        def is_named(row: Row) -> bool:
            text = self._texts(row)[1]
            # "2" under a numbered list, or after "(a) ... (b) ...", may as well be a result.
            indices = ("index0", "index1") if re.search(r"(?<!\w)B[).:]", text) else ()
            return self._names_one(row, self.listed.split(text)[1], "letter", "text", *indices)

        named = self._sampled(is_named)
        return sum(named) > len(named) / 2

    def _evidence(self) -> list[tuple[int, str, Meanings]]:
        """What each row's answer could mean. Bad rows give no evidence; they are reported when parsed."""
        evidence = []
        for row in [] if self._layout.distractors else self._table.rows:
            with suppress(BadRowError):
                _, options = self._text_and_options(row)
                check_options(options.texts)
                answer = self._answer(row)
                meanings = {} if row.has("answer_format") else self._meanings(answer, options)
                evidence.append((row.number, answer, meanings))
        return evidence

    def _refuse_hidden_options(self, answers: list[str]) -> None:
        """Options under unknown names must not turn a multiple-choice file into a free-answer one."""
        table, answer = self._table, plain_name(self._layout.answer)
        others = [plain_name(column) for column in self.unused]
        lists = [
            (row.cells.get(answer), cell)
            for row in table.rows[:5]
            for name in others
            if isinstance(cell := structured(row.cells.get(name)), list | dict)
        ]
        echoes = sum(any(row.cells.get(answer) == row.cells.get(name) for name in others) for row in table.rows)
        indices = (len(others) > 1 or bool(lists) or not set(others).isdisjoint(names_for("options"))) and all(
            re.fullmatch(r"\d", answer) for answer in answers
        )
        texts = (len(others) > 1 and echoes > len(table.rows) / 2) or any(gold in list(cell) for gold, cell in lists)
        if answers and (self._lettered or indices or texts):
            raise KairosError(
                f"{table.label} seems to be multiple choice, but no column of options is known by name. Its other "
                f"columns are: {', '.join(map(quoted, self.unused)) or 'none'}. Name the options, as in "
                "--columns options=First+Second+Third. For free answers, add a column 'kind' holding 'short'."
            )
        if len(answers) >= _FEWEST_LABELS and set(map(whole_number, answers)) == {0, 1}:
            raise KairosError(
                f"The answers in {table.label} are only 0 and 1, and it has no options. Write them as yes and no, or "
                "add options. If they are numbers, add a column 'kind' holding 'math'."
            )


def _stem_and_choices(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) and {"stem", "choices"} <= value.keys() else {}


def _loosely(option: str) -> str:
    return "".join(option.casefold().split()).rstrip(".,;")


def _kind(row: Row) -> str:
    """A column of this name may hold the user's own sort of kinds."""
    kind = row.cells.get("kind")
    return kind.strip() if isinstance(kind, str) and kind.strip() in get_args(Kind) else ""


def _in_full(answer: str) -> str:
    return _INITIALS.get(answer.upper(), answer.capitalize())


def _extra(row: Row) -> dict[str, JsonValue]:
    extra = structured(row.value("extra"))
    check_depth(extra)
    try:
        return json.loads(json.dumps(extra)) if isinstance(extra, dict) else {}
    except (TypeError, ValueError):
        raise BadRowError("its 'extra' holds values that are not JSON") from None
