"""`kairos selfcheck`: how often this suite's verdicts and intervals are wrong."""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.main import new_app
from kairos.core.blocks import Row, Table, Verdict
from kairos.errors import unknown_name
from kairos.progress import track
from kairos.reports.terminal import print_blocks
from kairos.selfcheck.checking import TARGETS, Rate, all_cases, play_once, rates
from kairos.storage.files import write_json

FORMAT = 1
app = new_app()


@app.command()
def selfcheck(
    runs: Annotated[int, typer.Option(min=2, max=100_000, help="Seeded runs of each case.")] = 200,
    case: Annotated[str, typer.Option(help="Only the cases whose names hold this text, such as ecl.")] = "",
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first run's seed.")] = 0,
    jobs: Annotated[int | None, typer.Option(min=1, max=1024, help="Processes.  [default: one for each core]")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write the rates to this JSON file.")] = None,
) -> None:
    """Run scripted models of known truth through every protocol, and print each verdict's false-alarm rate and each
    interval's coverage. The exit code is 1 if any misses its target, which few runs can do by chance."""
    if not (chosen := [each for name, each in all_cases().items() if case.lower() in name]):
        raise unknown_name("case", case, all_cases())
    found: list[Rate] = []
    with ProcessPoolExecutor(jobs or os.cpu_count(), get_context("spawn")) as pool:
        for each in chosen:
            # Stress streams count their own seeds up from the run's, so runs lie well apart.
            outcomes = pool.map(play_once, repeat(each.name), range(100 * seed, 100 * (seed + runs), 100))
            measured = list(rates(each, list(track(outcomes, each.name, runs))))
            print_blocks(
                [Table(each.name, ["", "Of", "Rate", "Median width", ""], list(map(_row, measured)), in_terminal=True)]
            )
            found += measured
    if out:
        write_json(out, {"format": FORMAT, "runs": runs, "seed": seed, "rates": list(map(asdict, found))})
    missed = sum(not rate.met for rate in found)
    targets = "at most {:.0%} false alarms, {:.0%} coverage and {:.0%} power".format(*TARGETS.values())
    print_blocks([Verdict(f"{len(found) - missed} of {len(found)} rates meet the targets: {targets}.")])
    raise typer.Exit(bool(missed))


def _row(rate: Rate) -> Row:
    width = "" if rate.width is None else f"{rate.width:.2f}"  # Not all figures are shares.
    return [rate.kind, rate.of, f"{rate.value:.1%}", width, "" if rate.met else "MISSED"]
