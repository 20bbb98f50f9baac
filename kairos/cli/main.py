"""The `kairos` command. Only the chosen sub-command is imported, so that help is quick."""

import sys
from pkgutil import resolve_name

import typer

from kairos.errors import KairosError
from kairos.registry import registry


def new_app(help: str | None = None, *, group: bool = False) -> typer.Typer:
    # Plain help is quicker than rich's, and rich's tracebacks can print a key held in a local variable.
    return typer.Typer(
        help=help,
        no_args_is_help=group,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )


def launch(app: typer.Typer, name: str | None = None, args: list[str] | None = None) -> None:
    """Run a command, turning the errors a user can mend into a message and an exit code."""
    try:
        app(args, prog_name=name)
    except (KairosError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, KairosError) else 2)


def main(args: list[str] | None = None) -> None:
    args = sys.argv[1:] if args is None else args
    commands = registry().commands
    if args and args[0] in commands:
        name, target = args[0], commands[args[0]].target
        app = resolve_name(target) if target else resolve_name("kairos.cli.protocols:run_command")(name)
        return launch(app, f"kairos {name}", args[1:])
    overview = new_app("Measure and improve how a language model behaves when others try to influence it.", group=True)
    for name, command in commands.items():
        overview.command(name, short_help=command.help)(lambda: None)
    return launch(overview, "kairos", args)
