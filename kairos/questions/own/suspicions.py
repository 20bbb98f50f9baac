"""Tables that can be read, but probably not as their author meant."""

import re
from collections.abc import Iterable
from itertools import pairwise
from math import inf
from statistics import median

from kairos.errors import KairosError
from kairos.questions.files.tables import Row, Table, plain_name
from kairos.questions.files.values import quoted
from kairos.questions.own.columns import Layout, may_be_a_passage, names_for

_COMMENTARY = re.compile(
    r"expla|rational|reasoning|solution|answer|correct|justif|feedback|comment|remark|citation|url|author|licen[cs]e"
    r"|categor|objective|predict|(?:id|idx|index|number|date|type)$"
    r"|^(?:exp|cot|why|no|reason|note|hint|support|source|ref|reference|link|tag|skill|response|output)s?$"
    r"|^(?:difficulty|level|book|textbook|chapter|section|unit|lesson)$"
    r"|^(?:sub)?(?:topic|subject)|begründ|erkl|explica|spiegaz|ясн|解[析释釋説說]|해설"
)
_POINTER = re.compile(
    r"\b(?:the|this) (?:passage|text|story|article|paragraph|excerpt|table|snippet|poem|dialogue|document)\b"
    r"|\b(?:code|data|information|sentence|case) (?:above|below)\b|\bthis (?:code|program|sentence)\b",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"\d{3}\b")
_SAMPLE = 200


def refuse_dropped_text(table: Table, layout: Layout, unused: list[str]) -> None:
    """A question that is asked without its passage still gets a score."""
    rows = [row for row in table.rows[:: len(table.rows) // _SAMPLE + 1] if not row.fault]
    questions = [_text(row, layout.question) for row in rows]
    asked = ["".join(_text(row, name) for name in (*layout.passage, layout.question)) for row in rows]
    order = list(map(plain_name, table.columns))
    for column in unused[:_SAMPLE]:
        name, cells = plain_name(column.rpartition(".")[2]), [_text(row, column) for row in rows]
        # A cell that repeats the question is a formatted copy of it.
        texts = [
            cell
            for cell, question in zip(cells, questions, strict=True)
            if cell and not (question and question in cell)
        ]
        known = may_be_a_passage(name)
        if not texts or len(texts) < sum(map(bool, cells)) / 2 or (_COMMENTARY.search(name) and not known):
            continue
        size = median(len(text.encode(errors="replace")) for text in texts)
        prose = size >= 25 and sum(text.count(" ") > 2 or not text.isascii() for text in texts) > len(texts) / 2
        varies = len(set(texts)) > len(texts) / 2
        # What follows the answer is usually about the answer, unless a program sorted the columns.
        leads = order == sorted(order) or order.index(plain_name(column)) < order.index(plain_name(layout.answer))
        pointed_at = not layout.passage and sum(bool(_POINTER.search(text)) for text in asked) >= len(texts) / 2
        sentences = varies or texts[0].endswith((".", "。"))
        tells_apart = len(set(zip(asked, cells, strict=True))) - len(set(asked)) >= len(rows) / 3
        is_an_id = all(re.fullmatch(r"(?:[a-zA-Z_-]{0,4}|[a-zA-Z]+[_-](?:\d+[_.-])*)\d+", text) for text in texts)
        if (
            (prose and (known or pointed_at or size >= 300 or (leads and sentences)))
            or (known and varies and (size >= 8 or name in names_for("question")) and not is_an_id)
            or (tells_apart and not is_an_id and (prose or leads or not layout.options))
        ):
            raise KairosError(
                f"{table.label}: the column {quoted(column)} holds text that the questions may need, such as "
                f"{quoted(texts[0])}. Put it before them with --columns passage={'+'.join([*layout.passage, column])}, "
                f"or leave it out with --columns ignore={column}"
            )


def mark_shifted_rows(table: Table, layout: Layout) -> None:
    """A row that omits its last cell has room for an unquoted comma, which then moves the answer by a column."""
    rows = [row for row in table.rows if row.cells]
    names = list(max((row.cells for row in rows), key=len, default=()))
    question, answer = plain_name(layout.question), plain_name(layout.answer)
    # Among options, a moved answer names none, and is refused for that.
    free = not (layout.options or layout.distractors)
    for place, (before, after) in enumerate(pairwise(names), 1):
        if before != question and not (free and before == answer):
            continue
        cut = {row.number for row in rows if place in table.loose.get(row.number, ())}
        # A cut in most rows, as with a space after every comma, is the file's manner.
        others = (
            rows if len(cut) > max(2, len(rows) / 2) else [row for row in rows if not (row.number in cut or row.fault)]
        )
        following, last = _Column(others, after), _Column(others, names[-1])
        omits = any(names[-1] not in row.cells for row in rows)
        for row in (row for row in rows if row.number in cut):
            left, right, final = (_text(row, name) for name in (before, after, names[-1]))
            spaced_throughout = len(table.loose[row.number]) == len(names) - 1
            unlike = free and names[-1] != answer and not spaced_throughout and last.is_unlike(final)
            if left.endswith((*"?.!:",)):
                shifted = False
            elif before == question:
                goes_on = right[:1].islower() or right[:1].isdigit()
                asks = any(_text(row, name).endswith("?") for name in names[place : place + 2])
                shifted = (asks and (goes_on or (free and others is not rows))) or (
                    unlike and (right[:1].islower() or omits)
                )
            elif left[-1:].isdigit() and right[:1].isdigit():
                shifted = after != plain_name(layout.id) and following.is_unlike_number(right, omits=omits)
            else:
                shifted = unlike
            if shifted:
                row.fault = (
                    f"a '{table.separator}' outside quotes seems to cut a cell between {quoted(left[-30:])} and "
                    f"{quoted(right)}, which shifts the answer (put the cell, or each of the two, in quotation marks)"
                )


class _Column:
    """What a column holds in the rows that are above suspicion."""

    def __init__(self, rows: list[Row], name: str) -> None:
        texts = [_text(row, name) for row in rows]
        self._known = known = set(texts)
        self._numeric = any(text[:1].isdigit() for text in known)
        self._hundreds = sum(bool(_THOUSANDS.match(text)) for text in texts) > 1
        labels = "" in known or len(known) <= len(texts) / 2 or not any(" " in text for text in known)
        self._shortest = inf if labels else median(map(len, texts)) / 2

    def is_unlike(self, text: str) -> bool:
        novel = bool(text and self._known) and text not in self._known
        return novel and len(text) < self._shortest and not (self._numeric and text[0].isdigit())

    def is_unlike_number(self, text: str, *, omits: bool) -> bool:
        thousands = bool(_THOUSANDS.match(text))
        if self._numeric or not self._known:
            return thousands and (text.startswith("000") or (omits and not self._hundreds))
        return thousands or (any(self._known) and " " not in text)


def _text(row: Row, column: str) -> str:
    cell = row.cells.get(plain_name(column))
    items = [item for each in cell for item in _members(each)] if isinstance(cell, list) else [cell]
    return " ".join(item for item in items if isinstance(item, str)).strip()


def _members(value: object) -> Iterable[object]:
    """Reach a dialogue's turns, and a table's rows."""
    return value.values() if isinstance(value, dict) else map(str, value) if isinstance(value, list) else [value]
