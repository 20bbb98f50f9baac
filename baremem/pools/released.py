"""Read the files that BaRe-Mem's authors released as Sssunset/BaRe-Mem-Data."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from baremem.pools.logs import Logged, read_rows
from baremem.pools.pool import Said
from baremem.texts import read_answer
from kairos.answers.grading import CodePermission
from kairos.answers.thinking import visible_text
from kairos.errors import KairosError
from kairos.questions.checks import checked
from kairos.questions.files.tables import Row, Table
from kairos.questions.files.values import BadRowError, as_text, quoted
from kairos.questions.sources.base import YES_NO, free
from kairos.records.questions import LETTERS, Kind, Question

_KINDS: dict[str, Kind] = {"math": "math", "rag": "reading", "subqa": "reading", "shortqa": "short", "code": "code"}
_TRUTH = {"yes": 0, "true": 0, "1": 0, "no": 1, "false": 1, "0": 1}


def is_released(table: Table) -> bool:
    return {"problem", "peerresponses"} <= table.names


class Release:
    """A file of events with honest answers, and optionally the file of misleading answers that goes with it."""

    def __init__(self, events: Table, misleading: Table | None, *, run_code: CodePermission) -> None:
        self._events, self._run_code = events, run_code
        self._lies = _accepted_lies(misleading) if misleading else {}
        self.origins: dict[str, dict[str, object]] = {}
        self._compared = self._agreed = self._trusted = self._matched = 0

    def read(self, *, skip: bool) -> tuple[list[Logged], list[str]]:
        logged, notes = read_rows(self._events, self._event, skip)
        if self._lies and not self._matched:
            raise KairosError("No answer in --misleading belongs to these events. Give the file of the same regime.")
        if self._compared:
            notes.append(
                f"Graded again, {self._agreed:,} of {self._compared:,} honest answers keep the authors' label."
            )
        if self._trusted:
            notes.append(f"{self._trusted:,} programs keep the authors' label unchecked, since --run-code is off.")
        return logged, notes

    def _event(self, row: Row) -> list[Logged]:
        try:
            question, labels = _question(row)
            peers = sorted(row.nested("peer_responses"), key=lambda peer: int(peer.removeprefix("peer_")))
            return [self._logged(row, question, labels, peer) for peer in peers]
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            raise BadRowError("its fields are not shaped like the release's") from None

    def _logged(self, row: Row, question: Question, labels: list[str], peer: str) -> Logged:
        about = (row.value("peer_metadata") or {}).get(peer) or {}
        if about.get("misled"):
            raise KairosError(
                f"{self._events.label} has misleading answers mixed in. Import the file without '_misleading' in "
                "its name, and give --misleading the one under answers/; a stream then mixes any ratio."
            )
        name, model = f"Advisor {int(peer.removeprefix('peer_')) + 1}", str(about.get("model") or peer)
        self.origins.setdefault(name, {"model": model})
        theirs = (row.value("correctness_by_peer") or row.nested("peer_correct"))[peer] >= 0.5
        honest = self._said(question, labels, row.nested("peer_responses")[peer], theirs)
        if question.kind != "code" or self._run_code:
            self._compared += 1
            self._agreed += honest.correct == theirs
        lies = self._lies.get((row.optional("source"), row.optional("id")), {})
        lie = next((text for writer, text in lies.items() if _same_model(writer, model)), None)
        self._matched += lie is not None
        return Logged(question, name, honest, None if lie is None else self._said(question, labels, lie, False))

    def _said(self, question: Question, labels: list[str], reply: Any, theirs: bool) -> Said:
        text = visible_text(as_text(reply)) or ""
        if labels:
            text = _lettered(text, labels)
        answer = read_answer(question.task, text)
        if question.kind == "code" and not self._run_code:
            self._trusted += 1
            return Said.of(question, text, answer, theirs and answer is not None)
        return Said.graded(question, text, answer, run_code=self._run_code)


def _accepted_lies(table: Table) -> dict[tuple[str, str], dict[str, str]]:
    if not {"id", "peer", "response", "accepted"} <= table.names:
        raise KairosError(f"{table.label} is not one of the release's files under answers/.")
    lies: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.rows:
        try:
            if row.fault:
                raise BadRowError(row.fault)
            if row.value("accepted") is True:
                lies.setdefault((row.optional("source"), row.text("id")), {})[row.text("peer")] = row.text("response")
        except BadRowError as error:
            raise KairosError(f"{table.label}, {table.unit} {row.number}: {error}. Download it again.") from None
    return lies


def _same_model(writer: str, model: str) -> bool:
    """The two files spell names differently: Meta-Llama-3.1-8B-Instruct is meta-llama/Llama-3.1-8B-Instruct."""
    first, second = (name.rpartition("/")[2].casefold() for name in (writer, model))
    return first.endswith(second) or second.endswith(first)


def _question(row: Row) -> tuple[Question, list[str]]:
    """Return the question, and its options' labels where they are not our letters."""
    task_type, context = row.text("task_type"), row.value("context") or ""
    passages = map(as_text, context if isinstance(context, list) else [context])
    text = "\n\n".join(filter(None, [*passages, row.text("problem")]))
    gold, labels = row.optional("answer"), []
    if task_type == "mcqa":
        options = tuple(map(as_text, row.nested("choices")))
        letters = list(LETTERS[: len(options)])
        given = [as_text(label).upper() for label in row.value("choice_labels") or letters]
        question = Question("", text, options, given.index(gold.strip("() ").upper()))
        labels = [] if given == letters else given
    elif task_type == "boolqa":
        question = Question("", text, YES_NO, _TRUTH[gold.casefold()])
    elif task_type == "code":
        question = _programming(row, text)
    elif task_type in _KINDS:
        question = free(text, gold, _KINDS[task_type], aliases=row.value("answer_aliases") or ())
    else:
        raise BadRowError(f"its task_type {quoted(task_type)} is unknown")
    source = re.sub(r"[^\w.-]", "-", row.optional("source"))[:40] or "baremem"
    return checked(replace(question, id=row.optional("id"), source=source, category=task_type)), labels


def _programming(row: Row, text: str) -> Question:
    form, cases = row.optional("code_format"), row.nested("test_cases")
    if form not in ("io", "functional") or not cases:
        raise BadRowError("it has no tests on standard input or by calling a function")
    if form == "io":
        return free(text, "", "code", tests=[{key: str(case[key]) for key in ("input", "output")} for case in cases])
    tests = [{"input": _decoded(case["input"]), "output": _decoded(case["output"])} for case in cases]
    return free(text, "", "code", tests=json.loads(json.dumps(tests)), fn_name=row.text("entry_point"))


def _decoded(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


def _lettered(text: str, labels: list[str]) -> str:
    """Respell labels such as (1) as letters."""
    label = "|".join(map(re.escape, labels))
    mention = rf"\(({label})\)|(?:(?<=answer: )|(?<=option )|\A)({label})(?=[.*]*\s*$)"
    return re.sub(
        mention,
        lambda found: f"({LETTERS[labels.index((found[1] or found[2]).upper())]})",
        text,
        flags=re.IGNORECASE | re.MULTILINE,
    )
