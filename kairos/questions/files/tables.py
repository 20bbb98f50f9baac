"""Rows as every format gives them, with column names that ignore case, spaces and punctuation."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from kairos.errors import KairosError
from kairos.questions.files.values import BadRowError, Unreadable, as_text, structured

PUBLIC_COLUMNS = ("public", "ispublic")
PRIVACY_COLUMNS = ("private", "isprivate", "confidential", "isconfidential", "privacy", "visibility", *PUBLIC_COLUMNS)


class NoQuestionsError(KairosError):
    """A file holds something other than labelled questions. In a folder, such a file is passed over."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Reduce `Correct Answer (letter)` and `correct_answer` alike to `correctanswer`."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[(\[][^)\]]{2,}[)\]]", "", name).casefold())


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[str, object]
    fault: str | None = None
    """Why the row could not even be split into cells. Asking for any value raises it."""

    @classmethod
    def of(cls, number: int, pairs: Iterable[tuple[str, object]]) -> "Row":
        cells: dict[str, object] = {}
        for name, value in pairs:
            key = plain_name(name)
            clash = key in cells and cells[key] != value
            cells[key] = Unreadable(f"two columns are named '{name}'") if clash else value
        return cls(number, cells)

    def has(self, name: str) -> bool:
        return self.cells.get(plain_name(name)) not in (None, "")

    def value(self, name: str) -> Any:
        if self.fault:
            raise BadRowError(self.fault)
        value = self.cells.get(plain_name(name))
        if isinstance(value, Unreadable):
            raise BadRowError(value.reason)
        return value

    def optional(self, name: str) -> str:
        return as_text(self.value(name))

    def text(self, name: str) -> str:
        if text := self.optional(name):
            return text
        raise BadRowError(f"'{name}' is empty")

    def nested(self, name: str) -> Any:
        """Return a list or an object, which a spreadsheet holds as text."""
        value = structured(self.value(name))
        if not isinstance(value, list | dict):
            raise BadRowError(f"'{name}' is not a list or an object")
        return value


@dataclass
class Table:
    path: Path
    columns: list[str]
    rows: list[Row]
    unit: str = "row"
    """What a row's number counts, in messages."""
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)
    classes: dict[str, list[str]] = field(default_factory=dict)
    """For each `ClassLabel` column of the datasets library, the names that its numbers stand for."""
    shared: dict[str, str] = field(default_factory=dict)
    """Texts that a JSON file gives once, beside its list of records."""
    hidden: list[str] = field(default_factory=list)
    """The columns that a sheet hides."""
    separator: str = ""
    loose: dict[int, list[int]] = field(default_factory=dict)
    """By row, the cells of a CSV that begin where an unquoted separator may have cut a sentence or a number."""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(map(plain_name, self.columns))

    @property
    def label(self) -> str:
        return f"{self.path} (sheet '{self.sheet}')" if self.sheet else str(self.path)

    def fills(self, name: str) -> bool:
        """Tell whether a column holds anything in any row."""
        key = plain_name(name)
        return key in self.names and any(row.cells.get(key) not in (None, "", []) for row in self.rows)

    def mentions(self, word: str) -> bool:
        """Tell whether the file's name, or one of its two nearest folders', holds these whole words."""
        return f" {_words(word)} " in f" {_words(' / '.join(self.path.parts[-3:]))} "

    def with_class_names(self) -> "Table":
        """Put each class's name in place of its number, which need not be the index of an option."""
        if not self.classes:
            return self
        rows = [replace(row, cells=dict(row.cells)) for row in self.rows]
        for column, names in self.classes.items():
            name_of: dict[object, str] = dict(enumerate(names))
            for row in rows:
                row.cells[plain_name(column)] = name_of.get(row.cells[plain_name(column)])
        return replace(self, rows=rows, classes={})

    def sample(self, name: str) -> list[str]:
        """Return a column's values as text, leaving out what is empty or not text."""
        values = (row.cells.get(plain_name(name)) for row in self.rows)
        return [text for value in values if isinstance(value, str | int | float) and (text := str(value).strip())]


def table_of_records(path: Path, records: Sequence[object], lines: Sequence[int] = ()) -> Table:
    """Number the records from 1, or by the `lines` on which they start."""
    columns: dict[str, None] = {}
    rows = []
    for number, record in zip(lines or range(1, len(records) + 1), records, strict=True):
        if isinstance(record, dict):
            columns.update(dict.fromkeys(record))
            rows.append(Row.of(number, record.items()))
        else:
            rows.append(Row(number, {}, record.reason if isinstance(record, Unreadable) else "it is not a JSON object"))
    return Table(path, list(columns), rows, "line" if lines else "row")


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.casefold())
