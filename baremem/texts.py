"""Questions and answers that reach BaRe-Mem as plain text: from a caller, a log or a history."""

from kairos.answers.choice import extract_answer
from kairos.answers.free import canonical, extract_free
from kairos.answers.grading import grade
from kairos.errors import KairosError
from kairos.records.questions import Answer, Question, Task


def checked_question(question: str) -> str:
    if not isinstance(question, str) or not question.strip():
        raise KairosError("The question must be text, and not empty.")
    return question


def read_answer(task: Task, text: str) -> Answer | None:
    if task.kind != "choice":
        return extract_free(text, task.kind)
    return task.options.index(text) if text in task.options else extract_answer(text, task.options)


def is_right(task: Task, outcome: Answer, answer: Answer) -> bool:
    if task.kind == "code":  # An outcome has no tests to run.
        return canonical(str(answer), "code") == canonical(str(outcome), "code")
    return grade(Question("", task.text, task.options, outcome, task.kind), answer)
