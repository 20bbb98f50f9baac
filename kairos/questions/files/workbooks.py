"""Excel workbooks, each cell read as the text that Excel shows."""

import datetime
import io
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from kairos.errors import KairosError
from kairos.questions.dataset import counted, listed
from kairos.questions.files.grids import Cell, HeaderRule, Line, find_header, table_of_grid
from kairos.questions.files.tables import Table
from kairos.questions.files.values import Unreadable
from kairos.questions.limits import MAX_WORKBOOK_BYTES, check_row_count, check_size

_NUMBER_FORMAT = re.compile(r"(?P<before>[^0#?]*)(?P<whole>[0#,]+)(?:\.(?P<decimals>[0#]+))?(?P<after>[^0#?]*)")
_SCRIPTS = {
    "superscript": ("^", "0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ"),
    "subscript": ("_", "0123456789+-−–=()n", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ"),
}


def read_workbook(path: Path, data: bytes, rule: HeaderRule) -> list[Table]:
    """Return a table for each visible sheet that holds questions."""
    book = _open(path, data, values=False)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    has_formulas = any(cell.data_type == "f" for sheet in sheets for cell in _filled(sheet))
    results = _open(path, data, values=True) if has_formulas else book
    grids = [(sheet, _grid(sheet, results[sheet.title])) for sheet in sheets]
    wanted = [(sheet, grid) for sheet, grid in grids if find_header(grid, rule) is not None]
    tables = []
    for sheet, grid in wanted or sorted(grids, key=lambda pair: -len(pair[1]))[:1]:
        table = table_of_grid(path, grid, rule)
        table.sheet = sheet.title if len(sheets) > 1 else None
        check_row_count(path, len(table.rows))
        _heed_hiding(table, sheet, grid, rule)
        if dates := [cell.coordinate for cell in _filled(sheet) if cell.is_date]:
            table.notes.append(
                f"{table.label}: Excel holds {listed(dates, 5)} as dates or "
                "times, which are read as 2024-01-31 or 09:30. To keep what was typed, format the cells as text."
            )
        tables.append(table)
    if len(tables) > 1:
        tables[0].notes.append(f"{path}: read the sheets {', '.join(repr(table.sheet) for table in tables)}.")
    read = {sheet.title for sheet, _ in wanted}
    if read and (others := [repr(each.title) for each in book.worksheets if each.title not in read and _filled(each)]):
        tables[0].notes.append(f"{path}: left out sheets that are hidden or have no header: {', '.join(others)}.")
    return tables


def _heed_hiding(table: Table, sheet: Any, grid: list[Line], rule: HeaderRule) -> None:
    rows = {number for number, row in sheet.row_dimensions.items() if row.hidden or row.height == 0}
    if not rule.reads_hidden_rows and (left := [str(row.number) for row in table.rows if row.number in rows]):
        table.rows = [row for row in table.rows if row.number not in rows]
        table.notes.append(f"{table.label}: left out {counted(len(left), 'hidden row')} ({listed(left, 10)}).")
    if (header := find_header(grid, rule)) is not None and isinstance(names := grid[header], list):
        hidden = (column for column in sheet.column_dimensions.values() if column.hidden)
        table.hidden = [str(name).strip() for column in hidden for name in names[column.min - 1 : column.max]]


def _open(path: Path, data: bytes, *, values: bool) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(data), data_only=values, keep_links=False, rich_text=True)
    except KairosError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise KairosError(
            f"{path} is not a readable xlsx workbook ({error}). Unpack it if it is an archive, or save it as CSV."
        ) from None


def _filled(sheet: Any) -> list[Any]:
    # iter_rows() would create every cell of the rectangle, which one formatted far corner makes enormous.
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _grid(sheet: Any, results: Any) -> list[Line]:
    cells: dict[tuple[int, int], Cell] = {}
    for cell in _filled(sheet):
        result = results.cell(cell.row, cell.column)
        cells[cell.row, cell.column] = _shown(result, formula=cell.data_type == "f")
    for merged in sheet.merged_cells.ranges:
        if (top := cells.get((merged.min_row, merged.min_col))) is not None:
            cells.update({(row, merged.min_col): top for row in range(merged.min_row, merged.max_row + 1)})
    rows: list[list[Cell]] = [[] for _ in range(max((row for row, _ in cells), default=0))]
    for (row, column), value in sorted(cells.items()):
        rows[row - 1] += [""] * (column - 1 - len(rows[row - 1])) + [value]
    return list(rows)


def _shown(cell: Any, *, formula: bool) -> Cell:
    value = cell.value
    if value is None:
        if formula and cell.data_type != "str":
            return Unreadable(f"cell {cell.coordinate} is a formula with no saved result (open and save it in Excel)")
        return ""
    if cell.data_type == "e" and formula:
        return Unreadable(f"the formula in cell {cell.coordinate} gives {value}")
    if cell.font.strike or any(map(_is_struck, value if isinstance(value, list) else ())):
        return Unreadable(f"text in cell {cell.coordinate} is struck out (delete it, or the line through it)")
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return shown_number(value, cell.number_format)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, datetime.time):
        return value.isoformat().removesuffix(":00")
    if isinstance(value, list):  # Runs of text, each in its own font.
        value = "".join(map(_shown_run, value))
    return str(value).replace("_x000D_", "")


def _is_struck(run: Any) -> bool:
    return bool(str(run).strip() and getattr(getattr(run, "font", None), "strike", None))


def _shown_run(run: Any) -> str:
    """Keep 10³ from becoming 103."""
    text, script = str(run), _SCRIPTS.get(getattr(getattr(run, "font", None), "vertAlign", ""))
    core = text.strip()
    if not script or core in ("", "st", "nd", "rd", "th", "°", "®", "™"):
        return text
    sign, plain, raised = script
    spelled = core.translate(str.maketrans(plain, raised)) if set(core) <= set(plain) else f"{sign}({core})"
    return text.replace(core, spelled)


def shown_number(value: float, number_format: str) -> str:
    """Apply the formats that Excel gives to typed numbers: 007, 1.50, 1,000, 25%, $3.00, 1/2, 6.02E+23."""
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    if 1e-9 <= abs(value) < 1:
        general = f"{Decimal(general):f}"
    sign = "-" if value < 0 else ""
    pattern = re.sub(r"\[\$([^-\]]*)[^\]]*\]", r"\1", number_format.split(";")[0])
    # Outside quotes, a percent sign multiplies by 100, and each comma after the digits divides by 1,000.
    signs = re.sub(r'"[^"]*"|\\.', " ", pattern)
    thousands = "".join(re.findall(r"(?<=[0#]),+(?![,0#])", signs))
    scale = 2 * ("%" in signs) - 3 * len(thousands)
    pattern = re.sub(r'\[[^\]]*\]|[_*].|["\\]|(?<=[0#]),+(?![,0#])', "", pattern)
    if scientific := re.fullmatch(r"0(?:\.(0+))?E\+0+", pattern, re.IGNORECASE):
        return f"{value:.{len(scientific[1] or '')}E}"
    if fraction := re.search(r"([#0] +)?[?#]+/(?:([?#]+)|([1-9]\d*))", pattern):
        exact, fixed = Fraction(abs(value)), int(fraction[3] or 0)
        denominator = fixed or exact.limit_denominator(10 ** len(fraction[2]) - 1).denominator
        parts = round(exact * denominator)
        whole, parts = divmod(parts, denominator) if fraction[1] or denominator == 1 else (0, parts)
        return sign + (f"{whole or ''} {f'{parts}/{denominator}' if parts else ''}".strip() or "0")
    match = _NUMBER_FORMAT.fullmatch(pattern)
    if not match or abs(value) >= 1e15:
        return general.upper()
    decimals = match["decimals"] or ""
    number = abs(Decimal(general)).scaleb(scale)
    rounded = number.quantize(Decimal(1).scaleb(-min(len(decimals), 10)), ROUND_HALF_UP)
    digits, _, tail = f"{rounded:{',' if ',' in match['whole'] else ''}f}".partition(".")
    tail = tail.rstrip("0").ljust(decimals.count("0"), "0")
    digits = digits.zfill(match["whole"].count("0")) + (f".{tail}" if tail else "")
    return f"{sign}{match['before']}{digits}{match['after']}".strip()
