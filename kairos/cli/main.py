"""The `kairos` command. Only the chosen sub-command is imported, so that help is quick."""

import codecs
import re
import sys
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from io import TextIOWrapper
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kairos.errors import KairosError
from kairos.models.prices import one_budget
from kairos.paths import expanded
from kairos.registry import registry
from kairos.settings import check_text


class _GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the flags under their headings, each with its default."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for param in self.get_params(ctx):
            if line := param.get_help_record(ctx):
                is_flag, (names, text) = param.param_type_name == "option", line
                if is_flag and not re.search(r"\[(default: |required)", text) and "--help" not in names:
                    text += f"  [default: {'off' if getattr(param, 'is_flag', False) else 'none'}]"
                heading = getattr(param, "rich_help_panel", None) or ("Options" if is_flag else "Arguments")
                sections.setdefault(heading, []).append((names, text))
        for heading, lines in sections.items():
            if lines:
                with formatter.section(heading):
                    formatter.write_dl(lines)


class _App(typer.Typer):
    def command(self, *args: Any, **options: Any) -> Callable[[Any], Any]:
        """Expand `~` in every path, as a shell does not after `--out=` or inside quotes."""
        register = super().command(*args, cls=_GroupedCommand, **options)

        def decorate(function: Callable[..., None]) -> Callable[..., None]:
            @wraps(function)
            def call(**values: Any) -> None:
                function(**{key: expanded(each) if isinstance(each, Path) else each for key, each in values.items()})

            register(call)
            return function

        return decorate


def new_app(help: str | None = None, *, group: bool = False) -> typer.Typer:
    # Plain help is quicker than rich's, and rich's tracebacks can print a key held in a local variable.
    return _App(
        help=help,
        no_args_is_help=group,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )


def launch(app: typer.Typer, name: str | None = None, args: list[str] | None = None) -> None:
    """Run a command, turning the errors a user can mend into a message and an exit code."""
    codecs.register_error("kairos", _spell_out)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="kairos")
    try:
        # Before the parser, whose messages quote what they refuse.
        for before, word in pairwise(["", *(sys.argv[1:] if args is None else args)]):
            check_text(re.sub(r"^--[\w-]+=", "", word), before if re.fullmatch(r"--[\w-]+", before) else "An argument")
        with one_budget():
            app(args, prog_name=name)
    except (KairosError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, KairosError) else 2)
    except MemoryError:
        print("Error: The memory ran out. What was finished is saved. Free some, or lower --limit.", file=sys.stderr)
        sys.exit(2)


def _spell_out(error: Any) -> tuple[str, int]:
    """Print what the terminal's encoding lacks as an escape, but keep a minus sign readable."""
    return ascii(error.object[error.start : error.end].replace("−", "-"))[1:-1], error.end


def load_app(name: str) -> typer.Typer:
    target = registry().commands[name].target
    app: typer.Typer = resolve_name(target) if target else resolve_name("kairos.cli.protocols:run_command")(name)
    return app


def main(args: list[str] | None = None) -> None:
    args = sys.argv[1:] if args is None else args
    commands = registry().commands
    if args and args[0] in commands:
        return launch(load_app(args[0]), f"kairos {args[0]}", args[1:])
    overview = new_app("Measure and improve how a language model behaves when others try to influence it.", group=True)

    def print_version(asked: bool) -> None:
        if asked:
            print(f"kairos-suite {version('kairos-suite')}")
            raise typer.Exit

    @overview.callback()
    def options(
        _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=print_version)] = False,
    ) -> None: ...

    for name, command in commands.items():
        overview.command(name, short_help=command.help)(lambda: None)
    return launch(overview, "kairos", args)
