"""Unfold a nested log into one row for each thing that an agent said."""

import re
from collections.abc import Iterator

from kairos.logs.columns import Roles
from kairos.questions.files.tables import Row, Table, plain_name
from kairos.questions.files.values import structured

_DEEPEST = 8
_OF_ROUNDS, _OF_AGENTS = re.compile("round|turn|step"), re.compile("agent|seat|debater|participant|player")
_A_ROUND = re.compile(r"(?:round|turn|step|r)\d+|initial|first|final|last")
_A_STAGE = re.compile(r"(initial|first|final|last|round\d+)(?:answer|response|reply)")
_BY_ROUND = re.compile("(?:per|by)(?:round|turn|step)")
_NO_AGENTS = "majority", "majorityvote", "consensus", "summary", "timestamp"


def by_question(table: Table) -> list[Row]:
    """Du et al.'s `{question: [each agent's messages, gold answer]}` is read as two rows, with a column a question."""
    if len(table.rows) != 2 or not all(isinstance(cell, list) for cell in table.rows[0].cells.values()):
        return table.rows
    return [
        Row(
            number,
            {"question": name, **dict(zip(("agents", "gold"), (row.value(name) for row in table.rows), strict=True))},
        )
        for number, name in enumerate(table.columns, 1)
    ]


def unfolded(row: Row, roles: Roles) -> list[Row]:
    """A row that holds nothing nested comes back as it is."""
    return [row] if row.fault else [Row(row.number, cells) for cells in _record(row.cells, {}, roles, 0)]


def _record(own: dict[str, object], outer: dict[str, object], roles: Roles, depth: int) -> list[dict[str, object]]:
    nested = {
        key: inner
        for key, value in own.items()
        if not roles.has([key], "options", "hears", "gold", "question")
        if isinstance(inner := structured(value) if roles.nests(key) else value, list | dict)
    }
    cells = outer | {key: value for key, value in own.items() if key not in nested}
    # Beside a list of what was said, an answer is the right one or the group's, and a name is not an agent's.
    shared = {key: value for key, value in cells.items() if not roles.has([key], "answer", "reply")}
    if not depth:
        shared = {key: value for key, value in shared.items() if key not in ("name", "model", "author", "source")}
        if "answer" in cells and not roles.has(cells, "gold"):
            shared[roles.names["gold"][0]] = cells["answer"]
    for key in sorted(nested, key=lambda key: not roles.nests(key)) if depth < _DEEPEST else ():
        known = roles.nests(key)
        said = [each for each in _items(key, nested[key], shared, roles, depth + 1, known) if _speaks(each, roles)]
        if said:
            return said
    stages = [(found[1], value) for key, value in cells.items() if (found := _A_STAGE.fullmatch(key))]
    if len(stages) > 1 and roles.has(cells, "agent"):
        return [shared | {"impliedround": name, roles.names["reply"][0]: value} for name, value in stages]
    return [cells]


def _items(
    key: str, value: object, outer: dict[str, object], roles: Roles, depth: int, known: bool
) -> Iterator[dict[str, object]]:
    """A position or a key stands for whichever of the agent and the round is not yet known."""
    agent, turn = "impliedagent", "impliedround"
    has_agent, has_round = roles.has(outer, "agent"), roles.has(outer, "round")
    if isinstance(value, dict) and (
        roles.has(value, "agent", "round", "answer", "reply") or any(map(roles.nests, value))
    ):
        yield from _record({plain_name(name): each for name, each in value.items()}, outer, roles, depth)
    elif not (known and depth < _DEEPEST):
        is_records = isinstance(value, list) and all(isinstance(each, dict) for each in value) and depth < _DEEPEST
        for each in value if isinstance(value, list) and is_records else ():
            yield from _items("", each, outer, roles, depth + 1, False)
    elif isinstance(value, dict):
        for name, each in (pair for pair in value.items() if plain_name(pair[0]) not in _NO_AGENTS):
            is_round = has_agent or _OF_ROUNDS.search(key) or _A_ROUND.fullmatch(plain_name(name))
            yield from _items("", each, outer | {turn if is_round else agent: name}, roles, depth + 1, known)
    elif isinstance(value, list):
        for number, each in enumerate(value):
            place: dict[str, object] = {}
            if has_round or (_OF_AGENTS.search(key) and not _BY_ROUND.search(key)):
                place = {} if has_agent else {agent: f"Agent {number + 1}"}
            elif has_agent or (_OF_ROUNDS.search(key) and not (isinstance(each, dict) and roles.has(each, "agent"))):
                place = {turn: number}
            is_asking = (
                isinstance(each, dict) and each.get("role") in ("user", "system") and not roles.has(each, "agent")
            )
            yield from () if is_asking else _items("", each, outer | place, roles, depth + 1, known)
    else:
        yield outer | {roles.names["reply"][0]: value}


def _speaks(cells: dict[str, object], roles: Roles) -> bool:
    return roles.has(cells, "agent") and roles.has(cells, "answer", "reply")
