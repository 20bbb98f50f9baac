"""JSON and JSON Lines, told apart by their content."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.files.tables import PRIVACY_COLUMNS, NoQuestionsError, Table, plain_name, table_of_records
from kairos.questions.files.values import DOUBLE_BACKSLASHES, JSON, Unreadable, quoted
from kairos.questions.limits import check_marks, check_row_count

_WRAPPERS = ("data", "examples", "questions", "items", "rows", "records")
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e]++|(?:#|//).*+)*+")
_NEXT_RECORD = re.compile(r"\n\ufeff?\{")


def looks_like_json(text: str, *, named_so: bool) -> bool:
    """A CSV title may begin with a bracket, so only a file named as JSON gets the benefit of the doubt."""
    if named_so:
        return bool(re.search(r"^\s*[\[{]", text[:10_000], re.MULTILINE))
    return bool(re.match(r'\s*(?:\{\s*["}]|\[\s*[{\]])', text))


def read_json(path: Path, text: str) -> Table:
    check_row_count(path, text.count("\n{"))
    check_marks(path, text, ",[{", r'"(?:[^"\\\n]++|\\.)*+"')
    found = list(_values(path, text))
    if len(found) == 1 and (records := _unwrapped(path, found[0][1])) is not None:
        check_row_count(path, len(records))
        whole = found[0][1] if isinstance(found[0][1], dict) else {}
        shared = {name: value for name, value in whole.items() if isinstance(value, str)}
        table = table_of_records(path, records)
        marks = {plain_name(name): value for name, value in whole.items() if plain_name(name) in PRIVACY_COLUMNS}
        for row in table.rows if marks else ():  # A mark beside the list holds for each record that has none.
            row.cells |= {name: value for name, value in marks.items() if not row.has(name)}
        return replace(table, shared=shared)
    return table_of_records(path, [value for _, value in found], [line for line, _ in found])


def _values(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """Yield each top-level value with the line on which it starts. A value may span lines."""
    start = end = count = 0
    line = 1
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        count += 1
        check_row_count(path, count)
        line_end = found if (found := text.find("\n", start)) >= 0 else len(text)
        try:
            value, end = _decode(text, start, line_end)
        except (ValueError, RecursionError) as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else "too deep, or a number too long"
            if "escape" in reason:
                reason = f"{reason}; {DOUBLE_BACKSLASHES}"
            if count == 1 and (text[start] == "[" or not _NEXT_RECORD.search(text, start)):
                where = line + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
                raise KairosError(f"{path} is not valid JSON at line {where}: {reason}. Mend that line.") from None
            value, end = Unreadable(f"it is not valid JSON ({reason})"), line_end
        yield line, value


def _decode(text: str, start: int, line_end: int) -> tuple[object, int]:
    # Decoding a slice keeps an error's cost, which includes counting lines, independent of the file's size.
    try:
        value, length = JSON.raw_decode(text[start:line_end])
    except json.JSONDecodeError:
        if text[start] not in "[{":
            raise
        following = _NEXT_RECORD.search(text, start) if start and text[start] == "{" else None
        value, length = JSON.raw_decode(text[start : following.start() if following else len(text)])
    return value, start + length


def _unwrapped(path: Path, value: object) -> list[object] | None:
    """Find the records in a whole-file value: a list, a list under one key, or pandas' layouts."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = [str(name) for name in value["columns"]]
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)}
    keys = [key for key in lists if key.casefold() in _WRAPPERS] or (list(lists) if len(lists) == len(value) else [])
    if len(keys) > 1:
        raise NoQuestionsError(
            f"{path} holds several lists of records: {', '.join(map(quoted, keys[:10]))}. "
            "Save the one you want as its own file."
        )
    if keys:
        return lists[keys[0]]
    members = list(value.values())
    if all(isinstance(member, dict) for member in members):
        if all(key.isdecimal() for member in members for key in member):
            return [{name: column.get(index) for name, column in value.items()} for index in members[0]]
        return [{"id": name} | record for name, record in value.items()]
    if all(isinstance(member, list) for member in members) and len(set(map(len, members))) == 1:
        return [dict(zip(value, cells, strict=True)) for cells in zip(*members, strict=True)]
    return None
