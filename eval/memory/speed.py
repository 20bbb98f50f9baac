"""Time reading and writing seven-candidate events at the paper's 2,049 dimensions, against dense updates.

OMP_NUM_THREADS=1 python eval/memory/speed.py
"""

import json
from statistics import median
from time import process_time

import numpy as np
from scipy.linalg.blas import dgemv, dger

from baremem.posterior import SourcedPosterior, probit

SOURCES, QUESTION, CONTENT, PRECISION, EVENTS = 7, 256, 256, 100.0, 30
DIM = SOURCES * QUESTION + CONTENT + 1


class Dense:
    """The textbook update, made in place by BLAS."""

    def __init__(self) -> None:
        self.mean, self.covariance = np.zeros(DIM), np.asfortranarray(np.eye(DIM) / PRECISION)

    def update(self, x: np.ndarray, correct: bool) -> None:
        spread = dgemv(1.0, self.covariance, x)
        gain = spread / (1 + x @ spread)
        self.mean += gain * ((1.0 if correct else -1.0) - x @ self.mean)
        dger(-1.0, gain, spread, a=self.covariance, overwrite_a=True)

    def reliability(self, x: np.ndarray) -> float:
        return probit(x @ self.mean, x @ self.covariance @ x)


def dense_row(source: int, question: np.ndarray, content: np.ndarray) -> np.ndarray:
    return np.concatenate([np.kron(np.eye(SOURCES)[source], question), content])


def main() -> None:
    rng = np.random.default_rng(0)
    ours, dense = SourcedPosterior(QUESTION, CONTENT + 1, PRECISION), Dense()
    our_times, dense_times, gap = [], [], 0.0
    for _ in range(EVENTS):
        question = rng.standard_normal(QUESTION)
        rows = [(source, question, np.append(rng.standard_normal(CONTENT), 1.0)) for source in range(SOURCES)]
        wide, outcomes = [dense_row(*row) for row in rows], (rng.random(SOURCES) < 0.6).tolist()
        gap = max(gap, *(abs(ours.reliability(*row) - dense.reliability(x)) for row, x in zip(rows, wide, strict=True)))

        start = process_time()
        for row in rows:
            ours.reliability(*row)
        for row, correct in zip(rows, outcomes, strict=True):
            ours.update(*row, correct)
        middle = process_time()
        for x, correct in zip(wide, outcomes, strict=True):
            dense.update(x, correct)
        our_times.append(1000 * (middle - start))
        dense_times.append(1000 * (process_time() - middle))
    figures = {
        "dimensions": DIM,
        "read_and_write_ms": round(median(our_times), 2),
        "seven_dense_updates_ms": round(median(dense_times), 2),
        "speed_up": round(median(dense_times) / median(our_times), 1),
        "largest_reliability_difference": gap,
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
