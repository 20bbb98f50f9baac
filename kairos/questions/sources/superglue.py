"""SuperGLUE. The original files spell labels as words or booleans; the Hub's numbers differ from task to task."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from kairos.questions.files.tables import Row, Table
from kairos.questions.files.values import as_text
from kairos.questions.sources.base import YES_NO, Hub, Source, choice, index, labelled, wording
from kairos.records.questions import Question

_TRUE_FALSE = ("true 1", "false 0")
_RTE_LABELS = ("entailment 0", "not_entailment 1")
_CB_LABELS = ("entailment 0", "contradiction 1", "neutral 2")


def _boolq(row: Row) -> Question:
    text = wording("boolq", passage=row.text("passage"), question=row.text("question"))
    answer = labelled(row, "label" if row.has("label") else "answer", _TRUE_FALSE)
    return choice(text, YES_NO, answer, row.optional("idx"))


def _is_boolq(table: Table) -> bool:
    labels = {label.casefold() for label in table.sample("label") or table.sample("answer")}
    only_its_columns = table.names <= {"question", "passage", "label", "answer", "idx", "title"}
    return only_its_columns and labels <= {"true", "false", "0", "1", "-1"}


def _rte(row: Row) -> Question:
    text = wording("rte", premise=row.text("premise"), hypothesis=row.text("hypothesis"))
    return choice(text, YES_NO, labelled(row, "label", _RTE_LABELS), row.optional("idx"))


def _cb(row: Row) -> Question:
    text = wording("cb", premise=row.text("premise"), hypothesis=row.text("hypothesis"))
    return choice(text, ("True", "False", "Undetermined"), labelled(row, "label", _CB_LABELS), row.optional("idx"))


def _is_cb(table: Table) -> bool:
    labels = set(table.sample("label"))
    # MNLI has these columns too, and numbers its labels otherwise. No split of CB has over 250 rows.
    three_numbers = "2" in labels and "idx" in table.names and len(table.rows) <= 250
    return table.mentions("cb") or three_numbers or not labels.isdisjoint({"contradiction", "neutral"})


def _is_rte(table: Table) -> bool:
    labels = set(table.sample("label"))
    two_numbers = labels == {"0", "1"} and "idx" in table.names
    return table.mentions("rte") or two_numbers or "not_entailment" in labels


def _copa(row: Row) -> Question:
    text = wording("copa", premise=row.text("premise"), asks=row.text("question"))
    return choice(text, [row.text("choice1"), row.text("choice2")], index(row, "label"), row.optional("idx"))


def _multirc_answers(row: Row) -> Iterator[dict[str, object]]:
    """Several answers to a question may be true, so each is judged alone, as on the Hub."""
    if row.has("paragraph"):
        yield row.cells
        return
    passage = row.nested("passage")
    for question in passage["questions"]:
        for answer in question["answers"]:
            yield answer | {"paragraph": passage["text"], "question": question["question"], "answer": answer["text"]}


def _multirc(row: Row) -> Question:
    passage, question = row.text("paragraph"), row.text("question")
    text = wording("multirc", passage=passage, question=question, answer=row.text("answer"))
    return choice(text, YES_NO, labelled(row, "label", _TRUE_FALSE))


def _is_multirc(table: Table) -> bool:
    return "paragraph" in table.names or any("'questions'" in str(row.cells.get("passage")) for row in table.rows[:5])


def _wic(row: Row) -> Question:
    text = wording("wic", word=row.text("word"), first=row.text("sentence1"), second=row.text("sentence2"))
    return choice(text, YES_NO, labelled(row, "label", _TRUE_FALSE), row.optional("idx"))


def _wsc(row: Row) -> Question:
    spans = Row.of(row.number, row.nested("target").items()) if row.has("target") else row
    pronoun, words = spans.text("span2_text"), row.text("text").split(" ")
    # The pronoun often occurs more than once, so the one meant is marked. A few rows' indices are a little off.
    given, whole = index(spans, "span2_index"), re.compile(rf"\b{re.escape(pronoun)}\b", re.IGNORECASE)
    place = min(
        (at for at, word in enumerate(words) if whole.search(word)), key=lambda at: abs(at - given), default=given
    )
    words[place] = whole.sub(r"*\g<0>*", words[place], count=1)
    text = wording("wsc", text=as_text(" ".join(words)), pronoun=pronoun, noun=spans.text("span1_text"))
    return choice(text, YES_NO, labelled(row, "label", _TRUE_FALSE), row.optional("idx"))


def _task(
    name: str, credit: str, licence: str, layouts: tuple[str, ...], parse: Callable[[Row], Question], **more: Any
) -> Source:
    hub = Hub("aps/super_glue", "wsc.fixed" if name == "wsc" else name, "validation")
    credit = f"{credit}; SuperGLUE, Wang et al. 2019"
    return Source(name, "reasoning", credit, licence, layouts, parse, (hub,), aliases=(f"superglue-{name}",), **more)


SOURCES = (
    _task("boolq", "Clark et al. 2019", "CC BY-SA 3.0", ("question passage",), _boolq, confirm=_is_boolq),
    _task("cb", "de Marneffe et al. 2019", "unknown", ("premise hypothesis",), _cb, confirm=_is_cb),
    _task("copa", "Roemmele et al. 2011", "BSD-2-Clause (unconfirmed)", ("premise choice1 choice2 question",), _copa),
    _task(
        "multirc",
        "Khashabi et al. 2018",
        "unknown",
        ("idx passage", "idx paragraph question answer label"),
        _multirc,
        confirm=_is_multirc,
        unnest=_multirc_answers,
    ),
    _task("rte", "Dagan et al. 2006 and later", "unknown", ("premise hypothesis",), _rte, confirm=_is_rte),
    _task(
        "wic", "Pilehvar and Camacho-Collados 2019", "CC BY-NC 4.0 (unconfirmed)", ("word sentence1 sentence2",), _wic
    ),
    _task(
        "wsc",
        "Levesque et al. 2012",
        "unknown",
        ("text target idx", "text span1_text span2_text span2_index"),
        _wsc,
        confirm=lambda table: "span2text" in table.names or "span2_text" in str(table.rows[0].cells.get("target")),
    ),
)
