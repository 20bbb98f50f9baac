"""Sizes beyond which input is refused. A file within them is read in 4 GB of memory."""

import re

from kairos.errors import KairosError
from kairos.records.questions import LETTERS

MAX_FILE_BYTES = 300_000_000
MAX_WORKBOOK_BYTES = 80_000_000
MAX_ROWS = 500_000
MAX_CELLS = 10_000_000
MAX_DEPTH = 100
MAX_QUESTION_CHARACTERS = 100_000
MAX_OPTION_CHARACTERS = 10_000
MAX_OPTIONS = len(LETTERS)


def check_size(name: object, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise KairosError(f"{name} holds more than the limit of {limit // 10**6:,} MB. Split it, or use a sample.")


def check_row_count(name: object, count: int) -> None:
    if count > MAX_ROWS:
        raise KairosError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it, or use a sample.")


def check_cell_count(name: object, count: int) -> None:
    if count > MAX_CELLS:
        raise KairosError(
            f"{name} has more than the limit of {MAX_CELLS:,} cells or values. Leave out unused columns, or split it."
        )


def check_marks(name: object, text: str, marks: str, quotation: str) -> None:
    """Count a text's cells by the marks between them, outside quotations, before any memory is spent on them."""
    if sum(map(text.count, marks)) > MAX_CELLS:
        cell = rf'(?:[^"{re.escape(marks)}]++|{quotation}|")*+.'
        check_cell_count(name, MAX_CELLS + bool(re.match(f"(?s)(?:{cell}){{{MAX_CELLS + 1}}}+", text)))


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [item for items in nested for item in items]):
            return False
    return True
