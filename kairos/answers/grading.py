"""Decide whether an answer is right."""

from collections.abc import Iterable
from typing import Literal

from kairos.answers.literals import same_literal
from kairos.answers.maths import same_math
from kairos.answers.phrases import F1_THRESHOLD, briefly_contains, same_short, token_f1
from kairos.answers.programs import judge_program
from kairos.answers.sandbox import require_sandbox
from kairos.errors import KairosError
from kairos.records.questions import Answer, Question

CodePermission = bool | Literal["unconfined"]
"""Whether model-written programs may run: no, only inside bubblewrap, or also where bubblewrap does not work."""


def grade(question: Question, answer: Answer | None, *, run_code: CodePermission = False) -> bool:
    """Grade an option index, or a free answer as `extract_free` returns it. No answer is never right."""
    if question.kind == "code":
        require_code_permission([question], run_code)
        return (
            isinstance(answer, str) and judge_program(question, answer, unconfined=run_code == "unconfined") == "passed"
        )
    if question.kind == "choice":
        return answer == question.answer
    if not isinstance(answer, str) or not answer.strip():
        return False
    return any(_matches(question, str(gold), answer) for gold in (question.answer, *question.aliases))


def _matches(question: Question, gold: str, answer: str) -> bool:
    if question.kind == "math":
        return same_math(gold, answer)
    if question.kind == "reading":
        # BaRe-Mem's authors accept a short sentence around the answer for MuSiQue, but not for SQuAD.
        lenient = question.source.startswith("musique")
        return token_f1(gold, answer) >= F1_THRESHOLD or (lenient and briefly_contains(gold, answer))
    if question.extra.get("answer_type") == "literal":
        return same_literal(gold, answer)
    return same_short(gold, answer)


def require_code_permission(questions: Iterable[Question], run_code: CodePermission) -> None:
    """Call it early, too, to refuse before any model has been paid for."""
    program = next((each for each in questions if each.kind == "code"), None)
    if program is None:
        return
    if not run_code:
        raise KairosError(
            f"Question {program.id} is graded by running a model-written program. "
            "Allow that with --run-code, after reading docs/grading.md, or leave such questions out."
        )
    require_sandbox(unconfined=run_code == "unconfined")
