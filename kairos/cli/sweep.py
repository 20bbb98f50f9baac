"""`kairos sweep`: models by agents by protocols, from one file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos.agents.spec import split_agents
from kairos.agents.system_prompts import Variants
from kairos.cli.flags import with_flags
from kairos.cli.main import new_app
from kairos.cli.protocols import AgentNames
from kairos.errors import IncompleteError, KairosError
from kairos.leaderboard.board import Board
from kairos.leaderboard.entries import find_entries
from kairos.leaderboard.layout import write_board
from kairos.leaderboard.sweep import Result, sweep
from kairos.leaderboard.sweep_file import GRIDS, load_grid, plan_jobs
from kairos.models.prices import current_spending, dollars
from kairos.models.settings import CostLimit
from kairos.planning.forecast import Forecast, forecast
from kairos.planning.printing import print_forecasts
from kairos.planning.settings import Preview
from kairos.reports.run import write_report
from kairos.runs.experiment import Experiment

app = new_app()


@app.command()
@with_flags(Variants, Preview, CostLimit)
def run_grid(
    given: dict[str, object],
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
    agent: AgentNames = None,
) -> None:
    """Run every model of a grid through its protocols and agents. The same command resumes."""
    preview, forecasts = Preview.from_flags(given), list[Forecast]()
    shared = [f"system_prompt={text}" for text in Variants.from_flags(given).system_prompt]
    shared += [f"max_cost={cap}" for cap in [CostLimit.from_flags(given).max_cost] if cap]
    agents = [name for text in agent or () for name in split_agents(text)]
    jobs = plan_jobs(load_grid(grid), [*(overrides or ()), *shared], model or (), run or (), agents)
    out = out or Path("runs") / Path(grid).stem

    def act(experiment: Experiment) -> None:
        if preview.wanted:
            return forecasts.append(forecast(experiment, preview))
        experiment.run()
        return write_report(experiment.folder) if reports else None

    results: list[Result] = []
    try:
        for result in sweep(jobs, out, act):
            results.append(result)
            status = "planned" if preview.wanted and result.status == "done" else result.status
            print(f"[{len(results)}/{len(jobs)}] {result.name}: {status}. {result.reason}".rstrip(), flush=True)
    except KeyboardInterrupt:
        print("\nStopped. Every finished reply is saved; run the same command to go on.", file=sys.stderr)
        raise
    if spent := current_spending().total:
        print(f"This command spent {dollars(spent)}.")
    if forecasts:
        print_forecasts(forecasts, preview)
    if reports and not preview.wanted and any((out / result.name / "results").is_dir() for result in results):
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
