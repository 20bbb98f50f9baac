"""Bring nested records into plain columns: dotted fields, chat messages and scored options."""

from dataclasses import replace
from typing import Any

from kairos.questions.files.tables import Row, Table, plain_name
from kairos.questions.files.values import Unreadable, structured
from kairos.questions.own.columns import Mapping, may_be_a_passage, names_for

_SCORES = ("targetscores", "multiplechoicescores")
_MARKS = ("correct", "iscorrect", "isanswer", "score")
_TEXTS = ("text", "content", "value", "option", "answer")


def in_plain_columns(table: Table, mapping: Mapping) -> Table:
    added: dict[str, list[object]] = {}
    for name, text in table.shared.items():
        if plain_name(name) in (*names_for("passage"), *names_for("lead")) and plain_name(name) not in table.names:
            added[name] = [text] * len(table.rows)
    for path in (name for names in mapping.values() for name in names if plain_name(name) not in table.names):
        first, *steps = path.replace("[", ".").replace("]", "").split(".")
        cells = [_reach(row.cells.get(plain_name(first)), steps) for row in table.rows]
        if any(cell is not None for cell in cells):
            # The fields beside the one asked for are columns too, so that a passage among them is noticed.
            parent = structured(_reach(table.rows[0].cells.get(plain_name(first)), steps[:-1]))
            for name in parent if isinstance(parent, dict) else ():
                beside = [*steps[:-1], str(name)]
                added[".".join([first, *beside])] = [_reach(r.cells.get(plain_name(first)), beside) for r in table.rows]
            added |= {} if plain_name(path) in map(plain_name, added) else {path: cells}
    for column in table.columns[:100] if table.rows else ():
        inner = table.rows[0].cells.get(key := plain_name(column))
        if isinstance(inner, dict) and key not in ("extra", *names_for("options"), *names_for("question"), *_SCORES):
            for name in filter(may_be_a_passage, _fields(inner)):
                added.setdefault(f"{column}.{name}", [_reach(row.cells.get(key), [name]) for row in table.rows])
    table = _with_columns(table, added)

    for name in table.names.intersection(map(plain_name, mapping.get("question", names_for("question")))):
        chats = [_chat(row.cells.get(name)) for row in table.rows]
        if any(system is not None for system, _ in chats):
            systems, questions = map(list, zip(*chats, strict=True))
            table = _with_columns(table, {name: questions} | ({"system_message": systems} if any(systems) else {}))

    scores = next((name for name in _SCORES if table.fills(name)), "")
    listed = next(
        (name for name in map(plain_name, mapping.get("options", names_for("options"))) if table.fills(name)), ""
    )
    answers = [name for name in names_for("answer") if table.fills(name)]
    if "answer" in mapping and plain_name(mapping["answer"][0]) != scores:
        return table
    if scores or (listed and not answers):
        pairs = [_scored(row.cells.get(listed), row.cells.get(scores)) for row in table.rows]
        if any(isinstance(gold, int) or (scores and options) for options, gold in pairs):
            options, golds = map(list, zip(*pairs, strict=True))
            columns = {
                listed or "options": options,
                names_for("answer")[0]: golds,
                "answer_format": ["index0"] * len(golds),
            }
            table = _with_columns(table, columns | ({scores: golds} if scores else {}))
            return (
                table
                if "answer" in mapping
                else replace(table, columns=[c for c in table.columns if plain_name(c) != scores])
            )
    elif len(answers) > 1 and all(sum(map(row.has, answers)) < 2 for row in table.rows):
        # Joined files keep their answers under different names.
        cells = [next((row.cells[name] for name in answers if row.has(name)), None) for row in table.rows]
        return _with_columns(table, {answers[0]: cells})
    return table


def _with_columns(table: Table, columns: dict[str, list[Any]]) -> Table:
    if not columns:
        return table
    rows = [
        Row(row.number, row.cells | {plain_name(name): cells[index] for name, cells in columns.items()}, row.fault)
        for index, row in enumerate(table.rows)
    ]
    return replace(
        table, rows=rows, columns=[*table.columns, *(n for n in columns if plain_name(n) not in table.names)]
    )


def _fields(record: object) -> dict[str, Any]:
    return {plain_name(str(name)): value for name, value in record.items()} if isinstance(record, dict) else {}


def _reach(cell: object, steps: list[str]) -> object:
    """Follow `choices.0.text`. A name after a list is taken from each of its items."""
    for step in steps:
        cell = structured(cell)
        if not isinstance(cell, list):
            cell = _fields(cell).get(plain_name(step))
        elif step.removeprefix("-").isdecimal() and len(step) < 9:
            cell = cell[int(step)] if -len(cell) <= int(step) < len(cell) else None
        else:
            cell = [_fields(item).get(plain_name(step)) for item in cell]
    return cell


def _chat(cell: object) -> tuple[object, object]:
    """Return the system message, which is None if the cell is no chat, and the question."""
    value = structured(cell)
    messages = list(map(_fields, value if isinstance(value, list) else [value]))
    roles = [str(message.get("role") or message.get("from") or "").lower() for message in messages]
    if not roles or not all(roles):
        return None, cell
    texts = [_content(message.get("content", message.get("value"))) for message in messages]
    system = [text for role, text in zip(roles, texts, strict=True) if role in ("system", "developer")]
    asked = [place for place, role in enumerate(roles) if role in ("user", "human")]
    # A closing turn of the assistant's is the answer, and must not be shown.
    if len(asked) != 1 or asked[0] != len(system):
        return "", Unreadable(f"its chat has {len(asked)} user messages, and needs exactly 1 before any reply")
    return "\n\n".join(map(str, system)), texts[asked[0]]


def _content(content: object) -> object:
    if not isinstance(content, list):
        return content
    parts = [part if isinstance(part, str) else _fields(part).get("text") for part in content]
    texts = [part for part in parts if isinstance(part, str)]
    return "\n".join(texts) if len(texts) == len(parts) else Unreadable("its message holds more than text")


def _scored(listed: object, scores: object) -> tuple[list[object], object]:
    """Read `{text: score}`, options beside their scores, or `[{text, correct}]`. Return the options and the index."""
    listed, scores = structured(listed), structured(scores)
    pairs: list[tuple[object, object]] = []
    if isinstance(named := listed if scores is None else scores, dict):
        # Arrow gives each row the keys of all rows.
        pairs = [(text, score) for text, score in named.items() if score is not None]
        pairs = pairs if scores is not None or any(len(str(text)) > 1 for text, _ in pairs) else []
    elif isinstance(scores, list) and isinstance(listed, list) and len(scores) == len(listed):
        pairs = list(zip(listed, scores, strict=True))
    elif isinstance(listed, list) and any(_fields(item).keys() & _MARKS for item in listed):
        for item in map(_fields, listed):
            text, mark = (next((item[name] for name in names if name in item), 0) for names in (_TEXTS, _MARKS))
            pairs.append((text, mark))
    numbers = [score for _, score in pairs if isinstance(score, int | float)]
    options = [text for text, _ in pairs]
    if not pairs or len(numbers) < len(pairs):
        return options, Unreadable("its options do not each have a number, or true or false, as their score")
    best = [place for place, score in enumerate(numbers) if score == max(numbers) and score > 0]
    return options, best[0] if len(best) == 1 else Unreadable(
        f"it marks {len(best)} options as right, and needs exactly 1"
    )
