"""Read the log of a multi-agent system into conversations."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from kairos.errors import KairosError
from kairos.logs.columns import EXAMPLE, Roles, describe
from kairos.logs.nesting import by_question, unfolded
from kairos.logs.settings import LogSettings
from kairos.questions.checks import ParsedTable
from kairos.questions.files.reading import read_tables
from kairos.questions.files.tables import Row, Table
from kairos.questions.files.values import BadRowError, as_text, quoted, structured
from kairos.questions.options import Options, from_cells, read_options
from kairos.storage.spreadsheets import from_text_cell

GROUP = ""
"""Stands for the group's own answer among the agents."""
_NAMED_ROUNDS = {"initial": -inf, "first": -inf, "final": inf, "last": inf}
_ROUND = re.compile(r"(?:(?:round|turn|step|r)[\s_#-]*)?(-?\d{1,9})(?:[.,]0+)?", re.IGNORECASE)
_OPTION_COLUMNS = "", "option", "choice"
"""Each is followed by a letter."""
_YES = "true", "1", "1.0", "yes"


@dataclass(frozen=True)
class Said:
    row: int
    answer: str
    reply: str
    hears: tuple[str, ...] | None


@dataclass
class Conversation:
    row: int
    question_id: str
    question: str
    gold: str
    options: Options
    stream: str
    said: dict[str, dict[float, Said]] = field(default_factory=dict)
    """By agent and round."""


@dataclass
class Log:
    table: Table
    conversations: list[Conversation]
    reading: ParsedTable
    """Holds the rows that could not be read."""


def read_log(path: Path, settings: LogSettings) -> Log:
    if not path.is_file():
        raise KairosError(f"There is no file {path}. For a run's folder, write its log first with `kairos export`.")
    if path.suffix.lower() == ".eval":
        raise KairosError(
            f"{path} is a log for Inspect. Write one for this command with `kairos export --out log.csv`."
        )
    roles = Roles(settings.columns)
    table, *others = read_tables(path, roles)
    if others:
        raise KairosError(f"{path} has several sheets. Save the one that holds the log as a file of its own.")
    rows = [each for row in by_question(table) for each in unfolded(row, roles)]
    rows = [row for row in rows if row.fault or not _is_marked(row, "is_control")]
    reader, reading = _Reader(table, rows, roles), ParsedTable(table)
    for row in rows:
        try:
            reader.add(row)
        except BadRowError as error:
            reading.faults.append((row.number, str(error)))
    talks = list(reader.conversations.values())
    if shared := [talk for talk in talks if len(talk.said) > 1]:
        lone = "no other agent spoke on its question (is that spelt otherwise in their rows?)"
        reading.faults += [(talk.row, lone) for talk in talks if len(talk.said) == 1]
    reading.faults = list(dict.fromkeys(reading.faults))
    return Log(table, shared or talks, reading)


class _Reader:
    def __init__(self, table: Table, rows: list[Row], roles: Roles) -> None:
        present = {name for row in rows for name in row.cells}
        self._table, self._names, self._found = table, roles.names, roles.among(present, table.label)
        found = self._found
        others = [name for name in roles.names["answer"] if name in present and name != "answer"]
        if not found["gold"] and found["answer"] == ["answer"] and (found["reply"] or others):
            found["gold"], found["answer"] = ["answer"], others[:1]  # Checked below: a gold answer never differs.
        if "id" not in roles.given:  # A number for each row names no conversation.
            found["id"] = [name for name in found["id"] if len({str(row.cells.get(name)) for row in rows}) < len(rows)]
        if not found["options"]:
            series = ([form + each for each in "abcdefghij" if form + each in present] for form in _OPTION_COLUMNS)
            found["options"] = next((names for names in series if len(names) > 1), [])
        for role, *others in ("question", "question_id", "id"), ("agent",), ("gold",), ("answer", "reply"):
            if not any(found[each] for each in (role, *others)):
                raise KairosError(
                    f"No {role} column is known by name: {describe(table.label, present)} "
                    f"Say which is which, as in {EXAMPLE}, or name a list to unfold with nested=NAME."
                )
        if not found["round"]:
            table.notes.append(f"{table.label} names no rounds, so each agent's rows are taken in their order.")
        self.conversations: dict[tuple[str, ...], Conversation] = {}
        self._spellings: dict[str, str] = {}
        self._counts: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)

    def add(self, row: Row) -> None:
        if row.fault:
            raise BadRowError(row.fault)
        question_id, question, gold = (self._cell(row, role) for role in ("question_id", "question", "gold"))
        key = (question_id or " ".join(question.split()), *(_whole(row.optional(name)) for name in self._found["id"]))
        if not any(key):
            raise BadRowError("it names no question")
        known = self.conversations.get(key)
        if not (gold or known):
            raise BadRowError("it has no gold answer")
        talk = known or Conversation(
            row.number, key[0] or "/".join(key), question, gold, self._options(row), _whole(self._cell(row, "stream"))
        )
        if gold and _whole(gold).casefold() != _whole(talk.gold).casefold():
            raise BadRowError(
                f"its gold answer {quoted(gold)} is {quoted(talk.gold)} in {self._table.unit} {talk.row} "
                "(name the columns with --columns gold=NAME,id=NAME)"
            )
        agent = GROUP if _is_marked(row, "is_group") else self._agent(self._cell(row, "agent"))
        turn = _round(self._cell(row, "round")) if self._found["round"] else self._counts[key][agent]
        if earlier := talk.said.get(agent, {}).get(turn):
            raise BadRowError(
                f"{quoted(agent)} already spoke in this round in {self._table.unit} {earlier.row} "
                "(if the question was discussed again, name what tells the two apart with --columns id=NAME)"
            )
        said = Said(row.number, self._cell(row, "answer"), self._cell(row, "reply"), self._hears(row))
        self.conversations.setdefault(key, talk).said.setdefault(agent, {})[turn] = said
        self._counts[key][agent] += 1

    def _cell(self, row: Row, role: str) -> str:
        """Nested records may spell a role in several ways."""
        names = self._names[role] if role in ("agent", "round") else self._found[role]
        return from_text_cell(next((row.optional(name) for name in names if name in row.cells), ""))

    def _agent(self, name: str) -> str:
        if not (name := _whole(" ".join(name.split()))):
            raise BadRowError("it names no agent")
        return self._spellings.setdefault(name.casefold(), name)

    def _options(self, row: Row) -> Options:
        cells = [row.value(name) for name in self._found["options"]]
        return read_options(cells[0]) if len(cells) == 1 else from_cells(cells)

    def _hears(self, row: Row) -> tuple[str, ...] | None:
        value = structured(row.value(self._found["hears"][0])) if self._found["hears"] else None
        if value in (None, ""):
            return None
        names = map(as_text, value) if isinstance(value, list) else re.split("[,;|]", as_text(value))
        return tuple(self._agent(name) for name in names if name.strip())


def _round(text: str) -> float:
    if number := _ROUND.fullmatch(text):
        return int(number[1])
    if text.lower() in _NAMED_ROUNDS:
        return _NAMED_ROUNDS[text.lower()]
    raise BadRowError(f"its round {quoted(text)} is not a whole number")


def _whole(text: str) -> str:
    """As pandas writes a column of whole numbers that has a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def _is_marked(row: Row, name: str) -> bool:
    return str(row.cells.get(name.replace("_", ""))).strip().lower() in _YES
