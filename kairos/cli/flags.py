"""Make command-line flags from `Settings` classes, so that each setting is declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import create_model
from pydantic.fields import FieldInfo

from kairos.settings import NO_FLAG, Settings, flag, is_marked

Figures = Annotated[
    Path | None, typer.Option(help="A folder for every chart as PDF and SVG, one column wide, with its data.")
]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter annotated with a `Settings` class by flags for its fields."""
    parameters = inspect.signature(command).parameters
    groups = {name: each.annotation for name, each in parameters.items() if _is_settings(each.annotation)}

    @with_flags(*groups.values())
    @wraps(command)
    def filled(given: dict[str, object], **others: Any) -> None:
        for name, group in groups.items():
            others[name] = group.from_flags(given)
        command(**others)

    return filled


def with_flags(*groups: type[Settings]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add flags for these groups' fields. The command's `given` parameter gets those that the user really gave."""
    fields = {
        key: (field, _heading(group, key))
        for group in groups
        for key, field in group.model_fields.items()
        if not is_marked(field, NO_FLAG)
    }

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def collect(**values: Any) -> None:
            flags = {key: values.pop(key) for key in fields}
            command(given={key: value for key, value in flags.items() if value is not None}, **values)

        own = [
            each.replace(kind=each.KEYWORD_ONLY)
            for each in inspect.signature(command).parameters.values()
            if each.name != "given" and not _is_settings(each.annotation)
        ]
        parameters = own + [_option(key, *described) for key, described in fields.items()]
        collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        collect.__annotations__ = {each.name: each.annotation for each in parameters}
        return collect

    return decorate


def bounded(kind: Any, help: str, **options: Any) -> Any:
    """An option for a number that only one command takes, with the limits of a type in `kairos.settings`."""

    def check(param: typer.CallbackParam, value: object) -> object:
        fields: dict[str, Any] = {str(param.name): (kind | None, None)}
        create_model("Option", __base__=Settings, **fields).parse({str(param.name): value}, flags=True)
        return value

    return typer.Option(callback=check, help=help, **options)


def _is_settings(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Settings)


def _heading(group: type[Settings], key: str) -> str:
    """That of the class which first declares the field."""
    bases = (base for base in reversed(group.mro()) if issubclass(base, Settings))
    return next(base.flag_heading for base in bases if key in base.model_fields)


def _option(key: str, field: FieldInfo, heading: str) -> inspect.Parameter:
    kind: Any = field.annotation
    if get_origin(kind) in (Union, UnionType):
        kinds = [each for each in get_args(kind) if each is not NoneType]
        kind = kinds[0] if len(kinds) == 1 else str
    if get_origin(kind) is Annotated:
        kind = get_args(kind)[0]
    if get_origin(kind) is list:
        kind = list[str]
    elif kind not in (bool, int, float, Path) and get_origin(kind) is not Literal:
        kind = str  # The field's own validators read it.
    names = f"{flag(key)}/{flag('no_' + key)}" if kind is bool else flag(key)
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else "on" if default is True else default
    suffix = "" if shown is None or shown is False or shown in ("", [], {}) else f"  [default: {shown}]"
    option = typer.Option(names, help=f"{field.description or ''}{suffix}", show_default=False, rich_help_panel=heading)
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )
