"""From a grid of cells to a table: find the header, and name the rows that do not fit under it."""

from collections.abc import Sequence
from pathlib import Path

from kairos.questions.dataset import counted
from kairos.questions.files.tables import Row, Table, plain_name
from kairos.questions.files.values import Unreadable

Cell = str | Unreadable
Line = list[Cell] | Unreadable
HEADER_WITHIN = 100


class HeaderRule:
    """Knows a header by the columns that it must have."""

    reads_hidden_rows = True
    """A filter that is left on must not lose a reviewer's marks."""

    def __init__(self, *required: str) -> None:
        self._required = set(required)

    def recognises(self, names: Sequence[str]) -> bool:
        return self._required <= set(map(plain_name, names))

    def implied(self, path: Path, width: int) -> list[str] | None:
        """Name the columns of a file that is known to have no header."""
        return None


def find_header(lines: Sequence[Line], rule: HeaderRule) -> int | None:
    return next((index for index, line in enumerate(lines[:HEADER_WITHIN]) if rule.recognises(_names(line))), None)


def width_of(lines: Sequence[Line]) -> int:
    """The usual number of cells in the first rows."""
    widths = sorted(len(line) for line in lines[:HEADER_WITHIN] if isinstance(line, list) and not _blank(line))
    return widths[len(widths) // 2] if widths else 0


def table_of_grid(path: Path, lines: Sequence[Line], rule: HeaderRule) -> Table:
    """Number the rows as a spreadsheet shows them."""
    header = find_header(lines, rule)
    if header is not None:
        columns = _names(lines[header])
    elif implied := rule.implied(path, width_of(lines)):
        header, columns = -1, implied
    else:
        # The fullest early row is probably the header: the error about unknown columns will quote it.
        filled = [len(set(_names(line)) - {""}) for line in lines[:5]]
        header = filled.index(max(filled)) if filled else -1
        columns = _names(lines[header]) if filled else []
    while columns and not columns[-1]:
        columns.pop()
    plain = [plain_name(name) for name in columns]
    rows = []
    for number, line in enumerate(lines[header + 1 :], header + 2):
        if isinstance(line, Unreadable):
            rows.append(Row(number, {}, line.reason))
        elif not _blank(line[len(columns) :]):
            rows.append(Row(number, {}, "it has more cells than the header (a separator outside quotes?)"))
        elif not _blank(line) and not _repeats_header(line, plain):
            rows.append(Row.of(number, ((name, cell) for name, cell in zip(columns, line, strict=False) if name)))
    table = Table(path, [name for name in columns if name], rows)
    if full := sum(len(set(_names(line)) - {""}) >= max(3, len(table.columns)) for line in lines[: max(header, 0)]):
        table.notes.append(f"{path}: passed over {counted(full, 'full row')} above the header in row {header + 1}.")
    return table


def _names(line: Line) -> list[str]:
    return [cell.strip() if isinstance(cell, str) else "" for cell in line] if isinstance(line, list) else []


def _blank(cells: list[Cell]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def _repeats_header(line: list[Cell], plain: list[str]) -> bool:
    """Files joined end to end repeat their header."""
    return len(line) >= len(plain) and all(
        isinstance(cell, str) and len(cell) < 100 and plain_name(cell) == name
        for cell, name in zip(line, plain, strict=False)
    )
