"""Write and read the review sheet: one row a distractor, as CSV or xlsx."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.files.grids import HeaderRule
from kairos.questions.files.reading import read_tables
from kairos.questions.files.values import BadRowError
from kairos.records.questions import Question
from kairos.seeding import digest
from kairos.storage.files import replacing
from kairos.storage.spreadsheets import LIKE_A_FORMULA, as_text_cell

MARKS = ("accept", "reject", "edit")

_WIDTHS = {
    "id": 14,
    "question": 70,
    "gold": 26,
    "distractor": 26,
    "origin": 10,
    "mark": 10,
    "replacement": 26,
    "key": 20,
}
_HEADER = HeaderRule("mark", "key")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONGEST_CELL = 32_767  # Excel's limit.


@dataclass(frozen=True, slots=True)
class Mark:
    row: int
    key: str
    mark: str
    replacement: str


def row_key(question: Question, distractor: str) -> str:
    """Rows are matched by this alone, since spreadsheets turn `3/4` into a date and `007` into 7."""
    return "k" + digest(question.id, question.text, question.task.spell(question.answer), distractor)[:16]


def write_sheet(path: Path, questions: Sequence[Question]) -> int:
    """Return the number of rows written. Distractors accepted earlier come already marked."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise KairosError(f"A review sheet is written as .csv or .xlsx, so --out cannot be {path}.")
    if path.exists():
        raise KairosError(f"{path} exists and may hold someone's marks. Choose another --out, or delete it.")
    rows = [
        [
            *(each.id, each.text, each.task.spell(each.answer), distractor["text"], distractor["origin"]),
            *("accept" if distractor["accepted"] else "", "", row_key(each, distractor["text"])),
        ]
        for each in questions
        for distractor in each.extra.get("conversion", {}).get("distractors", ())
    ]
    cells = [[_UNWRITABLE.sub("\ufffd", cell)[:_LONGEST_CELL] for cell in row] for row in [list(_WIDTHS), *rows]]
    with replacing(path) as file:
        file.write(_as_csv(cells) if path.suffix.lower() == ".csv" else _as_workbook(cells))
    return len(rows)


def read_marks(path: Path) -> list[Mark]:
    """Return every row that has a mark or a replacement."""
    tables = [table for table in read_tables(path, _HEADER) if _HEADER.recognises(table.columns)]
    if not tables:
        raise KairosError(f"{path} lacks the columns 'mark' and 'key'. Start from `kairos data review-export`.")
    marks = []
    for row in (row for table in tables for row in table.rows):
        try:
            mark, replacement = row.optional("mark").casefold(), row.optional("replacement")
            if mark or replacement:
                marks.append(Mark(row.number, row.optional("key"), mark, _unguarded(replacement)))
        except BadRowError as error:
            raise KairosError(f"Row {row.number} of {path} cannot be read: {error}. Mend it and try again.") from None
    return marks


def _unguarded(cell: str) -> str:
    """Drop the apostrophe that keeps `-5` as text, but not the one that opens the Python string `'-5'`."""
    return cell[1:] if cell.startswith("'") and not cell.endswith("'") and LIKE_A_FORMULA.match(cell, 1) else cell


def _as_csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    guarded = (map(as_text_cell, row) for row in rows)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(guarded)
    return text.getvalue().encode("utf-8-sig")  # Without the byte order mark Excel assumes a legacy encoding.


def _as_workbook(rows: list[list[str]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "review", "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, text or None)
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
            cell.quotePrefix = bool(LIKE_A_FORMULA.match(text))
    for heading in sheet[1]:
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.column_letter].width = _WIDTHS[heading.value]
        if heading.value == "mark":
            choices = DataValidation(type="list", formula1=f'"{",".join(MARKS)}"', allow_blank=True)
            choices.add(f"{heading.column_letter}2:{heading.column_letter}{max(2, len(rows))}")
            sheet.add_data_validation(choices)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()
