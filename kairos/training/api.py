"""Training from Python."""

from pathlib import Path
from typing import Any

from kairos.processes import process_count
from kairos.training.recipe import merged, read_recipe


def train(
    recipe: str | Path, out: str | Path, *, evaluate: bool = True, share: str | Path | None = None, **settings: Any
) -> dict[str, Any]:
    """Do what `kairos train` does, resuming whatever `out` holds, and return the contents of `comparison.json`.

    `settings` override the recipe's. Under a launcher this only trains, and returns an empty mapping.
    """
    from kairos.training.job import TrainingJob
    from kairos.training.report import write_training_report

    job = TrainingJob(merged(read_recipe(recipe), settings), out, share)
    job.train()
    if process_count() > 1:
        return {}
    if evaluate:
        job.evaluate()
    return write_training_report(job)
