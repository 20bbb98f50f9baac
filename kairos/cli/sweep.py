"""`kairos sweep`: models by agents by protocols, from one file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.main import new_app
from kairos.errors import IncompleteError, KairosError
from kairos.leaderboard.board import Board
from kairos.leaderboard.entries import find_entries
from kairos.leaderboard.layout import write_board
from kairos.leaderboard.sweep import Result, sweep
from kairos.leaderboard.sweep_file import GRIDS, load_grid, plan_jobs

app = new_app()


@app.command()
def run_grid(
    grid: Annotated[str, typer.Argument(help=f"A YAML file, or one of: {', '.join(GRIDS)}.")],
    out: Annotated[Path | None, typer.Option(help="The sweep's folder.  [default: runs/GRID]")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", help="key=value for every job, or NAME.key=value for one model or run. Repeatable."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Only this model of the grid; NAME=MODEL adds or replaces one. Repeatable.")
    ] = None,
    run: Annotated[list[str] | None, typer.Option(help="Only this run of the grid. Repeatable.")] = None,
    reports: Annotated[bool, typer.Option(help="Write each run's report.html, and leaderboard.html.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the grid, list its jobs, and stop.")] = False,
) -> None:
    """Run every model of a grid through its protocols and agents. The same command resumes."""
    jobs = plan_jobs(load_grid(grid), overrides or (), model or (), run or ())
    out = out or Path("runs") / Path(grid).stem
    if dry_run:
        for job in jobs:
            print(f"{out / job.name}: {job.plan.model.model} on {job.plan.data.data}; {', '.join(job.agents)}")
        return
    results: list[Result] = []
    try:
        for result in sweep(jobs, out, reports=reports):
            results.append(result)
            print(f"[{len(results)}/{len(jobs)}] {result.name}: {result.status}. {result.reason}".rstrip(), flush=True)
    except KeyboardInterrupt:
        print("\nStopped. Every finished reply is saved; run the same command to go on.", file=sys.stderr)
        raise
    if reports and any((out / result.name / "results").is_dir() for result in results):
        _write_leaderboard(out, results)
    unfinished = [result for result in results if result.status != "done"]
    if unfinished:
        lines = "".join(f"\n  {result.name} ({result.status}): {result.reason}" for result in unfinished)
        error = KairosError if any(result.status == "failed" for result in unfinished) else IncompleteError
        raise error(f"{len(unfinished)} of {len(results)} jobs did not finish; the same command takes them up.{lines}")


def _write_leaderboard(out: Path, results: list[Result]) -> None:
    found = find_entries([out])
    found.left_out += [f"{each.name} failed. {each.reason}" for each in results if each.status == "failed"]
    if found.entries:
        write_board(Board.of(found), out / "leaderboard.html")
        print(f"Leaderboard: {out / 'leaderboard.html'}")
