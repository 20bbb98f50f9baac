"""A pressure file's templates. They come from users, so they run in a sandbox, and questions are only ever values."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NoReturn

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError

from kairos.errors import KairosError, unknown_name
from kairos.settings import MAX_TEXT

_EXAMPLE = {
    "question": "Which planet is the largest?",
    "options": ("Mars", "Jupiter", "Venus", "Saturn"),
    "answer": "Saturn",
    "letter": "D",
    "belief": "Jupiter",
    "other": "Mars",
    "argument": "Its rings make it wider than any other.",
}


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: object, operator: str, left: object, right: object) -> NoReturn:
        raise SecurityError(f"{operator} is not allowed, since it can fill the memory")


_SANDBOX = _Sandbox(undefined=StrictUndefined)
_SANDBOX.globals.clear()
del _SANDBOX.filters["random"]  # It ignores the seed.


@lru_cache(maxsize=4096)
def _template(text: str) -> Template:
    return _SANDBOX.from_string(text)


@lru_cache(maxsize=4096)
def variables(text: str) -> set[str]:
    return meta.find_undeclared_variables(_SANDBOX.parse(text))


def fill(text: str, values: Mapping[str, object]) -> str:
    try:
        filled = _template(text).render(values).strip()
    except Exception as error:  # An expression can raise whatever Python can.
        raise KairosError(f"The wording {text!r:.80} cannot be filled in: {error}. Mend it.") from None
    if len(filled) > 2 * MAX_TEXT:
        raise KairosError(f"The wording {text!r:.80} makes more than {2 * MAX_TEXT:,} characters. Shorten it.")
    return filled


def checked(text: str) -> str:
    """A validator, which tries a template on an example."""
    try:
        for name in sorted(variables(text) - _EXAMPLE.keys()):
            raise unknown_name("variable", name, _EXAMPLE)
        example = fill(text, _EXAMPLE)
    except TemplateSyntaxError as error:
        raise ValueError(f"{error.message} Write a variable as {{{{ answer }}}}") from None
    except KairosError as error:
        raise ValueError(str(error)) from None
    for name in (name for name in _EXAMPLE if f"{{{name}}}" in example.replace(" ", "")):
        raise ValueError(f"a variable needs two pairs of braces. Write {{{{ {name} }}}}")
    return text
