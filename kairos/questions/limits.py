"""Sizes beyond which input is refused. Each is well above the largest public benchmark."""

from kairos.errors import KairosError
from kairos.records.questions import LETTERS

MAX_FILE_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_QUESTION_CHARACTERS = 100_000
MAX_OPTION_CHARACTERS = 10_000
MAX_OPTIONS = len(LETTERS)


def check_size(name: object, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise KairosError(f"{name} holds more than the limit of {limit // 10**6:,} MB. Split it, or use a sample.")


def check_row_count(name: object, count: int) -> None:
    if count > MAX_ROWS:
        raise KairosError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it, or use a sample.")
