"""CSV and TSV, with whichever separator reveals a header."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice, pairwise
from pathlib import Path

from kairos.questions.files.grids import HEADER_WITHIN, HeaderRule, Line, find_header, table_of_grid, width_of
from kairos.questions.files.tables import Table
from kairos.questions.files.values import Unreadable
from kairos.questions.limits import MAX_FILE_BYTES, MAX_ROWS, check_marks, check_row_count

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 500_000
_QUOTED = r'"(?:[^"]++|"")*+"'


def read_delimited(path: Path, text: str, rule: HeaderRule) -> Table:
    # The default of 128 KB would hide the real complaint about an overlong question.
    csv.field_size_limit(MAX_FILE_BYTES)

    def merit(separator: str) -> tuple[bool, int]:
        head = list(islice(_lines(text[:_HEAD_CHARACTERS], separator, {}), HEADER_WITHIN))
        return find_header(head, rule) is not None, width_of(head)

    separator = max(_SEPARATORS, key=merit)
    check_marks(path, text, separator, _QUOTED)
    loose: dict[int, list[int]] = {}
    lines = list(islice(_lines(text, separator, loose), MAX_ROWS + HEADER_WITHIN + 1))
    check_row_count(path, len(lines) - HEADER_WITHIN)
    if separator == "\t" and any(isinstance(line, Unreadable) for line in lines):
        # Many programs write TSV without any quoting, so a quotation mark is then part of the text.
        bare: list[Line] = [list(line.split("\t")) for line in text.split("\n")]
        if len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1:
            lines = bare
    table = table_of_grid(path, lines, rule)
    check_row_count(path, len(table.rows))
    return replace(table, separator=separator, loose=loose)


def _lines(text: str, separator: str, loose: dict[int, list[int]]) -> Iterator[Line]:
    mark = re.escape(separator)
    if f'" {separator}' in text or '"  ' in text or '" \n' in text or text.endswith('" '):
        text = re.sub(rf"(?:^|(?<={mark})) *+({_QUOTED}) *+(?={mark}|$)", r"\1", text, flags=re.MULTILINE)
    raw = ""

    def pieces() -> Iterator[str]:
        """Unlike StringIO, keep no second copy of the text."""
        nonlocal raw
        for match in re.finditer(r".*\n|.+", text):
            yield (raw := match[0])

    reader = csv.reader(pieces(), delimiter=separator, skipinitialspace=True, strict=True)
    for number in count(1):
        first = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            span = f", and it runs over lines {first} to {reader.line_num}" if reader.line_num > first else ""
            yield Unreadable(f"a quotation mark is unclosed, or not doubled inside a quoted cell{span}")
            continue
        if separator in ",;" and (cuts := _cuts(cells, raw, separator)):
            loose[number] = cuts
        yield list(cells)


def _cuts(cells: list[str], raw: str, separator: str) -> list[int]:
    """Find the unquoted separators that look like punctuation: `apples, how` and `1,500`."""
    cuts = []
    for index, (left, right) in enumerate(pairwise(cells), 1):
        if left and right and left[-1] != " ":
            in_a_number = separator == "," and left[-1].isdigit() and right[0].isdigit()
            joined = in_a_number or (right[-1] == "?" and right[0].islower())
            before, after = left[-20:] + separator, right[:20]
            if f"{before} {after}" in raw or (joined and before + after in raw):
                cuts.append(index)
    return cuts
