"""CSV and TSV, with whichever separator reveals a header."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kairos.questions.files.grids import HEADER_WITHIN, HeaderRule, Line, find_header, table_of_grid, width_of
from kairos.questions.files.tables import Table
from kairos.questions.files.values import Unreadable
from kairos.questions.limits import MAX_FILE_BYTES, MAX_ROWS, check_row_count

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 500_000


def read_delimited(path: Path, text: str, rule: HeaderRule) -> Table:
    # The default of 128 KB would hide the real complaint about an overlong question.
    csv.field_size_limit(MAX_FILE_BYTES)

    def merit(separator: str) -> tuple[bool, int]:
        head = list(islice(_lines(text[:_HEAD_CHARACTERS], separator), HEADER_WITHIN))
        return find_header(head, rule) is not None, width_of(head)

    separator = max(_SEPARATORS, key=merit)
    lines = list(islice(_lines(text, separator), MAX_ROWS + 1))
    check_row_count(path, len(lines))
    if separator == "\t" and any(isinstance(line, Unreadable) for line in lines):
        # Many programs write TSV without any quoting, so a quotation mark is then part of the text.
        bare: list[Line] = [list(line.split("\t")) for line in text.split("\n")]
        if len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1:
            lines = bare
    return table_of_grid(path, lines, rule)


def _lines(text: str, separator: str) -> Iterator[Line]:
    mark = re.escape(separator)
    if '" ' in text:
        text = re.sub(rf'(?:^|(?<={mark})) *+("(?:[^"]++|"")*+") *+(?={mark}|$)', r"\1", text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first = reader.line_num + 1
        try:
            yield list(next(reader))
        except StopIteration:
            return
        except csv.Error:
            span = f", and it runs over lines {first} to {reader.line_num}" if reader.line_num > first else ""
            yield Unreadable(f"a quotation mark is unclosed, or not doubled inside a quoted cell{span}")
