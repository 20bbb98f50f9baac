"""Read a plain log of advisors' answers: a row for each question and advisor."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from baremem.pools.pool import Pool, Said
from baremem.texts import read_answer
from kairos.answers.grading import CodePermission, require_code_permission
from kairos.answers.thinking import visible_text
from kairos.errors import KairosError
from kairos.questions.checks import ParsedTable
from kairos.questions.dataset import counted
from kairos.questions.files.grids import HeaderRule
from kairos.questions.files.reading import read_tables
from kairos.questions.files.tables import Row, Table
from kairos.questions.files.values import BadRowError, quoted
from kairos.records.questions import Question


@dataclass(frozen=True)
class Logged:
    question: Question
    advisor: str
    honest: Said
    misleading: Said | None


def read_table(path: Path) -> Table:
    if not path.is_file():
        raise KairosError(f"There is no file {path}.")
    first, *others = read_tables(path, HeaderRule("advisor", "reply"))
    if others:
        raise KairosError(f"{path} has several sheets. Save the one that holds the answers as a file of its own.")
    return first


def read_rows(
    table: Table, parse: Callable[[Row], list[Logged]], skip_bad_rows: bool
) -> tuple[list[Logged], list[str]]:
    """Parse every row before any is stored. Return the answers, and notes on the rows that gave none."""
    reading, logged = ParsedTable(table), []
    for row in table.rows:
        try:
            if row.fault:
                raise BadRowError(row.fault)
            logged += parse(row)
        except BadRowError as error:
            reading.faults.append((row.number, str(error)))
    if reading.faults and not (skip_bad_rows and logged):
        raise replace(reading, questions=[each.question for each in logged]).refusal()
    if not logged:
        raise KairosError(f"{table.label} holds no answers.")
    return logged, reading.notes()


def read_log(
    table: Table, questions: Sequence[Question], *, run_code: CodePermission, skip: bool
) -> tuple[list[Logged], list[str]]:
    if not ({"advisor", "reply"} <= table.names and table.names & {"id", "question"}):
        raise KairosError(
            f"{table.label} needs the columns advisor, reply, and id or question. It has: {', '.join(table.columns)}."
        )
    by_id, by_text = {each.id: each for each in questions}, dict[str, list[Question]]()
    for each in questions:
        by_text.setdefault(_squeezed(each.text), []).append(each)
    seen: dict[tuple[str, str], int] = {}
    spellings: dict[str, str] = {}

    def parse(row: Row) -> list[Logged]:
        name = row.optional("id") or row.text("question")
        if name not in by_id and re.fullmatch(r"\d+\.0", name):  # As pandas writes a column of ids with a gap.
            name = name.removesuffix(".0")
        matches = [by_id[name]] if name in by_id else [] if row.has("id") else by_text.get(_squeezed(name), [])
        if len(matches) != 1:
            raise BadRowError(f"{quoted(name)} matches {counted(len(matches), 'question')} in --data")
        question, advisor = matches[0], _squeezed(row.text("advisor"))
        if question not in by_text.get(_squeezed(row.optional("question")), [question]):
            raise BadRowError(f"its id {quoted(name)} and its question name different questions in --data")
        if (known := spellings.setdefault(advisor.casefold(), advisor)) != advisor:
            raise BadRowError(f"{quoted(advisor)} is spelt {quoted(known)} above, and would count as another advisor")
        if (first := seen.setdefault((question.id, advisor), row.number)) != row.number:
            raise BadRowError(f"{quoted(advisor)} already answered this question in {table.unit} {first}")
        require_code_permission([question], run_code)
        honest, misleading = (_said(question, row.optional(column), run_code) for column in ("reply", "misleading"))
        return [Logged(question, advisor, honest, misleading if misleading.text else None)]

    return read_rows(table, parse, skip)


def store_logged(pool: Pool, logged: Sequence[Logged], origins: dict[str, dict[str, object]], notes: list[str]) -> None:
    """Add the answers. A misleading one counts only if it can be read and is wrong."""
    for advisor in dict.fromkeys(each.advisor for each in logged):
        pool.admit(advisor, {"imported": True} | origins.get(advisor, {}))
    unusable = 0
    for each in logged:
        usable = each.misleading is not None and each.misleading.answer is not None and not each.misleading.correct
        unusable += each.misleading is not None and not usable
        pool.add(each.question, each.advisor, each.honest, each.misleading if usable else None)
    if unusable:
        notes = [*notes, f"Left out {counted(unusable, 'misleading answer')} found to be right or unreadable."]
    pool.notes = list(dict.fromkeys([*pool.notes, *notes]))
    pool.save()


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _said(question: Question, reply: str, run_code: CodePermission) -> Said:
    text = visible_text(reply) or ""
    return Said.graded(question, text, read_answer(question.task, text), run_code=run_code)
