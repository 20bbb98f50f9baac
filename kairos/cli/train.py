"""`kairos train`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.flags import Figures, bounded
from kairos.cli.main import new_app
from kairos.errors import KairosError
from kairos.processes import is_first_process, process_count
from kairos.reports.terminal import print_blocks
from kairos.settings import Size
from kairos.training.launcher import environment_alone, leave_group
from kairos.training.recipe import RECIPES, Recipe, read_recipe

app = new_app()


@app.command(help="Train a model from a recipe, and evaluate it before and after on held-out questions.")
def train(
    recipe: Annotated[str, typer.Argument(help=f"A YAML file, or one of: {', '.join(RECIPES)}.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", help="key=value, or trl.key=value for TRL's own. Repeat for several.", show_default=False
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The job's folder, which then works as --model.  [default: runs/RECIPE]")
    ] = None,
    evaluate: Annotated[bool, typer.Option("--eval/--no-eval", help="Evaluate before and after.")] = True,
    share: Annotated[
        Path | None, typer.Option(help="Keep the starting model's runs in this folder, for other recipes to reuse.")
    ] = None,
    build_only: Annotated[bool, typer.Option("--build-only", help="Build the training episodes, and stop.")] = False,
    check: Annotated[
        int | None, bounded(Size, "Check the recipe and its memory on so many devices.", metavar="PROCESSES")
    ] = None,
    figures: Figures = None,
) -> None:
    values = read_recipe(recipe, overrides or [])
    parsed = Recipe.parse(values)  # Most mistakes show here, before the slow imports.
    out = out or Path("runs") / Path(recipe).stem
    if check:
        from kairos.training import checking

        for block in checking.check(values, check, out):
            print_blocks([block])
        return
    from kairos.training.job import TrainingJob
    from kairos.training.report import write_training_report

    job = TrainingJob(values, out, share)
    if build_only and process_count() > 1:
        raise KairosError("--build-only needs one process. Run it without the launcher.")
    try:
        if build_only:
            job.build()
            print(f"Built the training episodes in {job.run_folder('build').path}.")
            return
        uses_vllm = parsed.settings.trl.get("use_vllm") or parsed.plan.model.engine == "vllm"
        holds_devices = process_count() > 1 or (uses_vllm and not job.trained)
        job.train()
        leave_group()
        if not is_first_process():
            return
        if holds_devices and evaluate:
            # Only a new process is rid of the group, and of the memory that sharding and vLLM keep.
            sys.stdout.flush()
            os.execve(
                sys.executable, [*job.command(), *(["--figures", str(figures)] if figures else [])], environment_alone()
            )
        if evaluate:
            job.evaluate()
    except KeyboardInterrupt:
        print("\nStopped. Run the same command to go on from the last checkpoint.", file=sys.stderr)
        raise
    write_training_report(job, show=True, figures=figures)
    print(f"Model: --model {job.folder.path}\nReport: {job.folder.report_path}")
