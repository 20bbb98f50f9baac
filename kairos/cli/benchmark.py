"""`kairos run`, `kairos build` and `kairos evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.flags import with_flags
from kairos.cli.main import new_app
from kairos.cli.protocols import AgentNames, DryRun, build_command, execute, run_command
from kairos.models.settings import Runtime

run_app = run_command("kairos")
build_app = build_command("kairos", "Build a KAIROS benchmark from a model's own beliefs.")
evaluate_app = new_app()


@evaluate_app.command()
@with_flags(Runtime)
def evaluate(
    given: dict[str, object],
    folder: Annotated[Path, typer.Argument(help="A built run, of any protocol.")],
    agent: AgentNames = None,
    dry_run: DryRun = False,
) -> None:
    """Run agents (plain, by default, on a KAIROS build) with the model and settings that the run was built with."""
    execute(folder, None, agent, given, inherit=True, dry_run=dry_run)
