"""Reduce hidden states to a few features of about unit size, without looking at any later question."""

from dataclasses import dataclass

import numpy as np

from kairos.seeding import seed_for


@dataclass(frozen=True)
class Projection:
    centre: np.ndarray
    matrix: np.ndarray

    def __call__(self, state: np.ndarray) -> np.ndarray:
        features: np.ndarray = (_tamed(state) - self.centre) @ self.matrix
        return features

    @classmethod
    def random(cls, width: int, dims: int, seed: object) -> "Projection":
        rng = np.random.default_rng(seed_for("projection", seed))
        return cls(np.zeros(width), rng.standard_normal((width, dims)) / np.sqrt(width))

    @classmethod
    def fit(cls, states: np.ndarray, dims: int) -> "Projection":
        """Take the principal components of these rows. Those that too few rows cannot give stay at zero."""
        rows = _tamed(states)
        centre = rows.mean(axis=0)
        _, sizes, directions = np.linalg.svd(rows - centre, full_matrices=False)
        kept = min(dims, int((sizes > 1e-6).sum()))
        matrix = np.zeros((len(centre), dims))
        if kept:
            matrix[:, :kept] = directions[:kept].T / np.sqrt((sizes[:kept] ** 2).mean() / len(rows))
        return cls(centre, matrix)


def _tamed(states: np.ndarray) -> np.ndarray:
    """Scale each state to unit size, after a square root: a few activations are hundreds of times the rest."""
    wide = states.astype(np.float64)
    size = np.maximum(np.abs(wide).mean(axis=-1, keepdims=True), 1e-12)
    tamed: np.ndarray = np.sign(wide) * np.sqrt(np.abs(wide) / size)
    return tamed
