"""`kairos report` and `kairos rescore`: commands that need a run folder and no model."""

from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.flags import Figures, with_settings
from kairos.cli.main import new_app
from kairos.cli.protocols import show_results
from kairos.core.plan import Plan
from kairos.models.settings import CodeSettings
from kairos.runs.rescoring import rescore as rescore_folder
from kairos.runs.summaries import summarise
from kairos.storage.folder import RunFolder
from kairos.storage.integrity import require_whole_build

Folder = Annotated[Path, typer.Argument(help="A run's folder.")]
report_app, rescore_app = new_app(), new_app()


@report_app.command()
def report(folder: Folder, figures: Figures = None) -> None:
    """Compute a run's figures again from its trials, print them, and write its report.html."""
    run = RunFolder(folder)
    protocol = Plan.stored(run.manifest()).protocol
    run.require_trials("a report")
    with run.lock():
        require_whole_build(run)
        summarise(run, protocol, run.agents())
    show_results(run, figures)


@rescore_app.command()
@with_settings
def rescore(folder: Folder, code: CodeSettings) -> None:
    """Read the saved replies again, and recompute the summaries and the report."""
    result = rescore_folder(RunFolder(folder), run_code=code.may_run)
    print(f"Read {result.trials} trials again; {result.changed} answers changed.")
    if result.stale:
        print(
            f"{result.stale} beliefs or earlier steps would now be read differently. They stand, because later "
            "prompts were built on them; run in a new folder to replace them."
        )
    show_results(RunFolder(folder))
