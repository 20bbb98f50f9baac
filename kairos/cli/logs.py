"""`kairos export` and `kairos analyse`: trials out, and other systems' logs in."""

from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.flags import Figures, with_settings
from kairos.cli.main import new_app
from kairos.logs.settings import LogSettings

export_app, analyse_app = new_app(), new_app()


@export_app.command()
def export(
    folders: Annotated[list[Path], typer.Argument(help="Runs, or folders with runs beneath them.")],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file, or an .eval log for Inspect.")] = Path(
        "trials.csv"
    ),
    text: Annotated[bool, typer.Option(help="Add each question, prompt and reply to a table.")] = False,
    turns: Annotated[bool, typer.Option(help="Give a table a row for every turn, and not only the last.")] = False,
) -> None:
    """Write the trials of some runs as a table, or as a log that `inspect view` opens."""
    from kairos.logs.export import export_trials

    print(f"Wrote {export_trials(folders, out, text=text, turns=turns):,} rows to {out}.")


@analyse_app.command()
@with_settings
def analyse(
    file: Annotated[Path, typer.Argument(help="A CSV, xlsx, JSON, JSON Lines or Parquet log, in long or nested form.")],
    settings: LogSettings,
    out: Annotated[Path | None, typer.Option(help="The folder for the report.  [default: runs/analyse-FILE]")] = None,
    figures: Figures = None,
) -> None:
    """Report who moves whom in the log of any multi-agent system. The figures are observed, with no control."""
    from kairos.logs.analysis import analyse_log

    print(f"Report: {analyse_log(file, settings, out or Path('runs', f'analyse-{file.stem}'), figures)}")
