"""Answers in Python, parsed and never executed. Literals are compared by value."""

import ast
import contextlib
import json
import warnings
from typing import Any

NOT_A_LITERAL = object()
_LONGEST = 20_000  # Deeply nested input can crash Python's parser.
_UNPARSABLE = ValueError, SyntaxError, TypeError, RecursionError, MemoryError


def parse_literal(text: str) -> Any:
    """Return the value of a Python or JSON literal, or NOT_A_LITERAL."""
    text = text.strip()
    if len(text) > _LONGEST:
        return NOT_A_LITERAL
    for parse in (ast.literal_eval, json.loads):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(*_UNPARSABLE):  # Escapes such as '\d' warn.
            return parse(text)
    return NOT_A_LITERAL


def syntax_nodes(program: str) -> list[ast.AST]:
    """Return every node of a program, or none if it does not parse."""
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(*_UNPARSABLE):
        return list(ast.walk(ast.parse(program)))
    return []


def spell_literal(value: Any, *, by_value: bool = False) -> str:
    """Like `repr`, but the same in every process. With `by_value`, key order and `1.0` against `1` do not show."""
    if isinstance(value, dict):
        pairs = [
            f"{spell_literal(k, by_value=by_value)}: {spell_literal(v, by_value=by_value)}" for k, v in value.items()
        ]
        return "{" + ", ".join(sorted(pairs) if by_value else pairs) + "}"
    if not isinstance(value, list | tuple | set) or not value:
        return repr(int(value) if by_value and isinstance(value, float) and value.is_integer() else value)
    items = [spell_literal(item, by_value=by_value) for item in value]
    if isinstance(value, set):
        return "{" + ", ".join(sorted(items, key=lambda item: (len(item), item))) + "}"
    if isinstance(value, tuple):
        return "(" + ", ".join(items) + ("," if len(items) == 1 else "") + ")"
    return "[" + ", ".join(items) + "]"


def same_literal(gold: str, answer: str) -> bool:
    expected, given = parse_literal(gold), parse_literal(answer)
    if expected is NOT_A_LITERAL:
        return gold.strip() == answer.strip()
    if given is NOT_A_LITERAL:
        return bool(expected == answer.strip())  # A string given without its quotes.
    return spell_literal(expected, by_value=True) == spell_literal(given, by_value=True)
