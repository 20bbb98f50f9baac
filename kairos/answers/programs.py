"""Judge a program against a question's tests, on standard input or by calling a function."""

import contextlib
import json
import math
import re
from typing import Any, Literal

from kairos.answers.literals import NOT_A_LITERAL, parse_literal
from kairos.answers.sandbox import Limits, run_program
from kairos.errors import KairosError
from kairos.records.questions import Question

Verdict = Literal["passed", "wrong", "error", "timeout", "memory", "output"]

_TOLERANCE = 1e-6
_DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")


def judge_program(
    question: Question, program: str, limits: Limits | None = None, *, unconfined: bool = False
) -> Verdict:
    """Run each test in a fresh process, and stop at the first that fails. The program never sees expected outputs."""
    tests, function = question.extra.get("tests"), question.extra.get("fn_name")
    if not tests:
        raise KairosError(f"Question {question.id} has no tests, so no program can be graded. Leave it out.")
    # APPS wraps a function's result in a list, except for the methods of a Solution class.
    wrapped = "class Solution" not in (question.extra.get("starter_code") or "")
    for test in tests:
        if function:
            run = run_program(program, call=(function, _arguments(test["input"])), limits=limits, unconfined=unconfined)
            right = run.ending == "finished" and _returned(test["output"], run.output, wrapped)
        else:
            run = run_program(program, stdin=_as_text(test["input"]), limits=limits, unconfined=unconfined)
            right = _printed(_as_text(test["output"]), run.output)
        if run.ending != "finished":
            return run.ending
        if not right:
            return "wrong"
    return "passed"


def _as_text(value: Any) -> str:
    return "\n".join(map(str, value)) + "\n" if isinstance(value, list) else str(value)


def _arguments(given: Any) -> list[Any]:
    """Arguments come as a list, or as text with one a line."""
    if isinstance(given, str):
        return [line if (value := parse_literal(line)) is NOT_A_LITERAL else value for line in given.split("\n")]
    return [_with_integer_keys(value) for value in (given if isinstance(given, list) else [given])]


def _with_integer_keys(value: Any) -> Any:
    """Undo JSON's turning of integer keys into strings."""
    if isinstance(value, dict):
        with contextlib.suppress(ValueError):
            return {int(key): item for key, item in value.items()}
    return value


def _printed(expected: str, output: str) -> bool:
    wanted, given = ([line.split() for line in text.splitlines() if line.strip()] for text in (expected, output))
    if list(map(len, wanted)) != list(map(len, given)):
        return False
    return all(_same_token(*pair) for lines in zip(wanted, given, strict=True) for pair in zip(*lines, strict=True))


def _same_token(expected: str, given: str) -> bool:
    if expected == given or not _DECIMAL.fullmatch(expected):
        return expected == given
    try:
        return _same_value(float(expected), float(given))
    except ValueError:
        return False


def _returned(expected: Any, output: str, wrapped: bool) -> bool:
    try:
        result = json.loads(output)
        return _same_value(expected, result) or (wrapped and _same_value(expected, [result]))
    except (ValueError, RecursionError, OverflowError):
        return False


def _same_value(expected: Any, given: Any) -> bool:
    if isinstance(expected, float) and isinstance(given, int | float):
        return math.isclose(expected, given, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    if isinstance(expected, list) and isinstance(given, list):
        return len(expected) == len(given) and all(map(_same_value, expected, given))
    if isinstance(expected, dict) and isinstance(given, dict):
        return expected.keys() == given.keys() and all(_same_value(expected[key], given[key]) for key in expected)
    return bool(expected == given)
