"""Carry out a grid's jobs with one model in memory at a time. Each job is an ordinary, resumable run."""

import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from kairos.errors import IncompleteError, KairosError
from kairos.leaderboard.sweep_file import SweepJob
from kairos.models.loading import open_model
from kairos.processes import process_count
from kairos.runs.experiment import Experiment, open_experiment


@dataclass(frozen=True)
class Result:
    name: str
    status: Literal["done", "pending", "failed"]
    reason: str = ""
    """Text alone: an exception's frames would keep the weights in memory."""


def sweep(jobs: Sequence[SweepJob], out: Path, act: Callable[[Experiment], object]) -> Iterator[Result]:
    """Act on each job in `out/MODEL/RUN`, and yield how it ended. A failure does not stop the rest."""
    groups = [list(group) for _, group in groupby(jobs, lambda job: (job.plan.model, job.runtime))]
    if len(groups) > 1 and process_count() > 1:
        raise KairosError("A launcher's processes serve one model and then end. Launch once for each --model.")
    for group in groups:
        with ExitStack() as stack:
            model = None
            for job in group:
                print(f"Starting {job.name}", file=sys.stderr)
                try:
                    model = model or stack.enter_context(closing(open_model(job.plan.model, job.runtime)))
                    # A run records an open model's own name, which for a served one would not find it again.
                    # That kind holds no weights, so each job opens its own.
                    shared = {"model": model} if model.name == job.plan.model.model else {}
                    with open_experiment(
                        out / job.name, job.plan.protocol_name, job.agents, job.values | shared
                    ) as each:
                        act(each)
                    result = Result(job.name, "done")
                except IncompleteError as error:
                    result = Result(job.name, "pending", str(error))
                except (KairosError, OSError) as error:
                    result = Result(job.name, "failed", str(error))
                except Exception as error:  # A backend's crash, too, must not cost the other models their night.
                    traceback.print_exc()
                    result = Result(job.name, "failed", f"{type(error).__name__}: {error}")
                yield result
