"""Questions and answers that reach BaRe-Mem as plain text: from a caller, or from a log."""

from kairos.answers.choice import extract_answer
from kairos.answers.free import extract_free
from kairos.errors import KairosError
from kairos.records.questions import Answer, Task


def checked_question(question: str) -> str:
    if not isinstance(question, str) or not question.strip():
        raise KairosError("The question must be text, and not empty.")
    return question


def read_answer(task: Task, text: str) -> Answer | None:
    if task.kind != "choice":
        return extract_free(text, task.kind)
    return task.options.index(text) if text in task.options else extract_answer(text, task.options)
