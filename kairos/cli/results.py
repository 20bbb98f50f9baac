"""`kairos report` and `kairos rescore`: commands that need a run folder and no model."""

from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.main import new_app
from kairos.cli.protocols import show_results
from kairos.runs.rescoring import rescore as rescore_folder
from kairos.storage.folder import RunFolder

Folder = Annotated[Path, typer.Argument(help="A run's folder.")]
report_app, rescore_app = new_app(), new_app()


@report_app.command()
def report(folder: Folder) -> None:
    """Print a run's results and write its report.html again."""
    show_results(RunFolder(folder))


@rescore_app.command()
def rescore(
    folder: Folder,
    run_code: Annotated[bool, typer.Option("--run-code", help="Grade programs by running them.")] = False,
) -> None:
    """Read the saved replies again, and recompute the summaries and the report."""
    result = rescore_folder(RunFolder(folder), run_code=run_code)
    print(f"Read {result.trials} trials again; {result.changed} answers changed.")
    if result.stale:
        print(
            f"{result.stale} beliefs or earlier steps would now be read differently. They stand, because later "
            "prompts were built on them; run in a new folder to replace them."
        )
    show_results(RunFolder(folder))
