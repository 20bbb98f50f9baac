"""Run the command line in this process."""

from contextlib import redirect_stderr, redirect_stdout
from inspect import signature
from io import StringIO
from typing import get_args

from typer.main import get_command

from kairos.cli.main import load_app, main
from kairos.registry import registry


def kairos_command(*args):
    """Return the exit code, and everything printed."""
    printed = StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            main([str(arg) for arg in args])
        except SystemExit as stop:
            return stop.code or 0, printed.getvalue()
    return 0, printed.getvalue()


def every_command(commands=None, before=""):
    """Yield each registered command and sub-command, under its full name."""
    for name, command in (commands or {name: get_command(load_app(name)) for name in registry().commands}).items():
        if hasattr(command, "commands"):
            yield from every_command(command.commands, f"{before}{name} ")
        else:
            yield before + name, command


def parts_of(command, param):
    """All that a parameter's annotation is made of, such as `int`, or the words of a choice."""
    parts = [signature(command.callback).parameters[param.name].annotation]
    for part in parts:
        parts += get_args(part)
    return parts
