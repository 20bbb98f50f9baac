"""Free-answer questions about passages."""

from collections.abc import Iterator

from kairos.questions.files.tables import Row
from kairos.questions.files.values import BadRowError, as_text
from kairos.questions.sources.base import Hub, Source, free
from kairos.records.questions import Question


def _squad_questions(row: Row) -> Iterator[dict[str, object]]:
    if not row.has("paragraphs"):
        yield row.cells
        return
    for paragraph in row.nested("paragraphs"):
        for question in paragraph["qas"]:
            yield question | {"context": paragraph["context"]}


def _squad(row: Row) -> Question:
    answers = row.nested("answers")
    golds = answers["text"] if isinstance(answers, dict) else [answer["text"] for answer in answers]
    if not golds:
        raise BadRowError("it is unanswerable")
    text = f"{row.text('context')}\n\n{row.text('question')}"
    return free(text, as_text(golds[0]), "reading", row.optional("id"), golds)


def _musique(row: Row) -> Question:
    """Steps keep their `#1` references, which count from 1; `support` indexes `paragraphs` from 0."""
    if row.optional("answerable").casefold() == "false":
        raise BadRowError("it is unanswerable")
    given = row.nested("paragraphs")
    position = {paragraph["idx"]: place for place, paragraph in enumerate(given)}
    paragraphs = [{"title": as_text(item["title"]), "text": as_text(item["paragraph_text"])} for item in given]
    steps = [
        {
            "question": as_text(step["question"]),
            "answer": as_text(step["answer"]),
            "support": position[step["paragraph_support_idx"]],
        }
        for step in row.nested("question_decomposition")
    ]
    question = row.text("question")
    return free(
        "\n\n".join([*(f"{item['title']}: {item['text']}" for item in paragraphs), question]),
        row.text("answer"),
        "reading",
        row.optional("id"),
        row.nested("answer_aliases") if row.has("answer_aliases") else (),
        question=question,
        paragraphs=paragraphs,
        steps=steps,
        topic=f"{len(steps)}-hop",
    )


SOURCES = (
    Source(
        "musique",
        "knowledge",
        "Trivedi et al. 2022",
        "CC BY 4.0",
        ("question paragraphs question_decomposition",),
        _musique,
        (Hub("dgslibisey/MuSiQue", split="validation"),),
    ),
    Source(
        "squad",
        "knowledge",
        "Rajpurkar et al. 2016",
        "CC BY-SA 4.0",
        ("context question answers", "paragraphs"),
        _squad,
        (Hub("rajpurkar/squad", split="validation"),),
        confirm=lambda table: any(
            "answer_start" in str(row.cells.get("answers") or row.cells.get("paragraphs")) for row in table.rows[:50]
        ),
        unnest=_squad_questions,
    ),
)
