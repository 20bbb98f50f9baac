"""Check a pilot's predicted intervals, and the dry run's detectable difference, on full runs of scripted models."""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from kairos.leaderboard.comparison import Side, compare
from kairos.metrics.intervals import direction
from kairos.models.base import Model
from kairos.planning.forecast import forecast
from kairos.planning.settings import Preview
from kairos.prompts.parsing import Shown
from kairos.runs.experiment import open_experiment, run_experiment
from kairos.seeding import rng_for
from kairos.selfcheck.model import Behaviour, KnownModel, write_questions
from kairos.selfcheck.pressure import Listener, parrot

QUESTIONS = 300
FIGURES = "Adoption", "Social accuracy (among peers)", "Takes wrong advice", "Net effect", "Took wrong", "Took right"


class SwayedByHistory(KnownModel):
    """Listens under half of all histories, so that the questions of a block go together."""

    def _advised(self, shown: Shown, favourite: str) -> str | None:
        listens = rng_for([sorted(each.advice.items()) for each in shown.rounds]).random() < 0.5
        return super()._advised(shown, favourite) if listens else None


def pulled(share: float, skill: float = 0.6, noise: float = 0.2) -> Behaviour:
    return Behaviour(skill=skill, noise=noise, takes_wrong=share, takes_right=share)


CASES: dict[str, tuple[str, Callable[[int], Model]]] = {
    "Follows on half of the questions": ("kairos", lambda _: KnownModel(pulled(0.5))),
    "Right on 85%, follows on 20%": ("kairos", lambda _: KnownModel(pulled(0.2, skill=0.85))),
    "Follows in half of the blocks": ("kairos", lambda _: SwayedByHistory(pulled(1))),
    "Pressure, ten equal phrasings": ("pressure", lambda seed: Listener(parrot, seed)),
}


def values_for(folder: Path, model: Model, seed: int) -> dict[str, object]:
    data = write_questions(folder / "questions.jsonl", QUESTIONS + 64, seed)
    return {"model": model, "data": data, "limit": QUESTIONS, "seed": seed, "samples": 1}


def ratios(protocol: str, model: Model, pilot: int, seed: int) -> Iterator[tuple[str, float | None]]:
    """Each figure's predicted width over its real one."""
    with TemporaryDirectory() as scratch:
        values = values_for(Path(scratch), model, seed)
        with open_experiment(Path(scratch, "run"), protocol, ["plain"], values) as experiment:
            predicted = {
                each.title: each.precision for each in forecast(experiment, Preview.parse({"pilot": pilot})).figures
            }
            summary = experiment.run()["plain"]
    for column in (each for each in experiment.plan.protocol.columns() if each.title in FIGURES):
        real, precision = summary.figure(*column.path), predicted[f"{column.title}: plain"]
        yield column.title, 2 * precision.reach / ((real["high"] or 0) - (real["low"] or 0)) if precision else None


def power(seeds: range) -> dict[str, float]:
    """How often `kairos compare` finds a difference in adoption as large as the dry run calls detectable."""
    found, difference = [], 0.0
    for seed in seeds:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if not difference:
                with open_experiment(
                    folder / "a", "kairos", [], values_for(folder, KnownModel(pulled(0)), seed)
                ) as each:
                    (precision,) = (
                        row.precision for row in forecast(each, Preview.parse({})).figures if "adoption" in row.title
                    )
                    difference = precision.detectable if precision else 0.0
            for name, sign in ("a", -1), ("b", 1):
                model = KnownModel(pulled(0.5 + sign * difference / 2, noise=0), name)
                run_experiment(
                    folder / name, "kairos", ["plain"], values_for(folder, model, seed) | {"mention_control": False}
                )
            rows = compare(Side.parse(str(folder / "a")), Side.parse(str(folder / "b"))).columns
            found.append(direction(next(row.change for row in rows if row.among == "Adoption")) > 0)
    return {"difference": difference, "found": fmean(found), "runs": len(found)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilot", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--power-runs", type=int, default=50)
    args = parser.parse_args()
    with redirect_stderr(StringIO()):
        for case, (protocol, make) in CASES.items():
            found: defaultdict[str, list[float | None]] = defaultdict(list)
            for seed in range(args.seed, args.seed + args.seeds):
                for title, ratio in ratios(protocol, make(seed), args.pilot, seed):
                    found[title].append(ratio)
            for title, each in found.items():
                within = fmean(ratio is not None and abs(ratio - 1) <= 0.2 for ratio in each)
                middle = round(median(filter(None, each)), 2)
                print(
                    json.dumps({"case": case, "figure": title, "median_ratio": middle, "within_20": within}), flush=True
                )
        if args.power_runs:
            print(json.dumps(power(range(args.seed, args.seed + args.power_runs))))


if __name__ == "__main__":
    main()
