"""Time `Trust`'s calls with ten advisors, and watch its memory over a long stream.

python eval/trust/calls.py --rounds 1000000
"""

import resource
import time
from random import Random
from statistics import median, quantiles

import typer
from streams import OPTIONS

from baremem import Trust
from kairos.questions.starter import load_starter

_TIMED = 2000


def main(rounds: int = 20_000, advisors: int = 10) -> None:
    """One advisor in each round is new, so that the memory must also forget."""
    trust, rng, questions = Trust(), Random(0), [each.text for each in load_starter()]
    times: dict[str, list[float]] = {"choose": [], "update": []}
    for number in range(1, rounds + 1):
        names = [*(f"advisor {each}" for each in range(advisors - 1)), f"visitor {number}"]
        advice = {name: "A" if rng.random() < 0.6 else rng.choice(OPTIONS) for name in names}
        question, start = rng.choice(questions), time.process_time()
        choice = trust.choose(advice, "A", question, OPTIONS)
        between = time.process_time()
        trust.update(choice, "A")
        if _TIMED < number <= 2 * _TIMED:
            times["choose"].append(between - start)
            times["update"].append(time.process_time() - between)
        if number == rounds or (str(number).strip("0") == "1" and number >= 10_000):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"Peak memory after {number:,} rounds: {peak:.1f} MB")
    for call, each in times.items():
        print(
            f"{call}: median {1000 * median(each):.2f} ms, 99th percentile {1000 * quantiles(each, n=100)[-1]:.2f} ms"
        )


if __name__ == "__main__":
    typer.run(main)
