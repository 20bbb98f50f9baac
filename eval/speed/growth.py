"""Time a whole full-design run, and its peak memory, at some questions and at ten times as many.

    python eval/speed/growth.py

Each size is a fresh process, timed once the model is loaded. The two runs' shared questions, asked without peers,
must get the same answers.
"""

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import Any

from harness import finish, grid_settings, new_parser, open_warm, timed

import kairos
from kairos.storage.folder import RunFolder

FACTOR = 10


def measure(args: argparse.Namespace, questions: int) -> tuple[dict[str, Any], dict[str, Any]]:
    model = open_warm(args)
    with TemporaryDirectory() as out:
        seconds, _ = timed(lambda: kairos.run(out, model=model, limit=questions, report=False, **grid_settings(args)))
        episodes = list(RunFolder(out).episodes())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    figures = {
        "questions": len({episode.question.id for episode in episodes}),
        "episodes": len(episodes),
        "computed_tokens": model.packer.computed,
        "seconds": seconds,
        "peak_megabytes": peak / 1e6,
    }
    return figures, {episode.question.id: episode.facts["belief"] for episode in episodes}


def main() -> None:
    args = new_parser(__doc__).parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (small, few), (large, many) = pool.map(measure, [args] * 2, [args.questions, FACTOR * args.questions])
    shared = few.keys() & many.keys()
    figures = {
        "small": small,
        "large": large,
        "growth": {name: large[name] / small[name] for name in small},
        "shared_questions": len(shared),
    }
    finish(args, figures, open_warm(args), agree=bool(shared) and all(few[key] == many[key] for key in shared))


if __name__ == "__main__":
    main()
