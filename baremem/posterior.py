"""Bayesian linear regression on outcomes of +1 and -1, updated exactly, one observation at a time, in float64."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from math import erfc, isfinite, sqrt
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from kairos.errors import KairosError

_LARGEST = 1e100
"""The squares of much larger features overflow."""


def probit(mean: float, variance: float) -> float:
    """The chance that a score with this mean and variance, plus unit noise, is positive."""
    return erfc(-mean / sqrt(2 * (1 + variance))) / 2


def checked_outcome(value: object, called: str = "An outcome") -> bool:
    """True or False, also as NumPy's or torch's, or as 1 or 0."""
    if getattr(value, "ndim", 0) != 0 or value not in (True, False):
        raise KairosError(f"{called} must be True or False, not {value!r}. Nothing was learned.")
    return bool(value)


class Regression:
    """A Gaussian posterior over weights, under unit noise. Several `outputs` share one covariance."""

    def __init__(self, dim: int, prior_precision: float, outputs: int | None = None, prior: ArrayLike = 0.0) -> None:
        self._prior, self._prior_precision = np.asarray(prior), prior_precision
        self.mean = np.full(dim if outputs is None else (dim, outputs), self._prior, dtype=np.float64)
        self.covariance = np.eye(dim) / prior_precision

    def predict(self, x: np.ndarray) -> tuple[Any, float]:
        """Return the mean and the variance of the score, without the noise."""
        return x @ self.mean, float(x @ self.covariance @ x)

    def observe(self, x: np.ndarray, target: Any) -> tuple[Any, float]:
        """Make the rank-one Kalman update. Return the error and the variance of the prediction before it."""
        spread = self.covariance @ x
        error, variance = target - x @ self.mean, float(x @ spread)
        self.mean += np.multiply.outer(spread / (1 + variance), error)
        # The product of one vector with itself is symmetric to the last bit, so the covariance stays so.
        spread /= sqrt(1 + variance)
        self.covariance -= np.outer(spread, spread)
        return error, variance

    def relax(self, kept: float) -> None:
        """Let the weights wander back towards their prior, in time quadratic in their number."""
        self.mean += (1 - kept**0.5) * (self._prior - self.mean)
        self.covariance *= kept
        self.covariance.flat[:: len(self.covariance) + 1] += (1 - kept) / self._prior_precision


class Posterior(Regression):
    """How likely an answer is to be right, given a vector that describes it."""

    def __init__(self, dim: int, prior_precision: float) -> None:
        are_numbers = isinstance(dim, int | np.integer) and isinstance(prior_precision, SupportsFloat)
        if not (are_numbers and dim >= 1 and isfinite(prior_precision) and prior_precision > 0):
            raise KairosError(
                "A posterior needs a whole number of dimensions, at least one, and a positive, finite prior "
                f"precision, not {dim!r} and {prior_precision!r}."
            )
        super().__init__(dim, float(prior_precision))

    def reliability(self, x: ArrayLike) -> float:
        return probit(*self.predict(self._checked(x)))

    def update(self, x: ArrayLike, correct: bool) -> float:
        """Learn one verified outcome. Return the gain: the share of the surprise that moved the score of `x`."""
        _, variance = self.observe(self._checked(x), 1.0 if checked_outcome(correct) else -1.0)
        return variance / (1 + variance)

    def _checked(self, x: ArrayLike) -> np.ndarray:
        try:
            row = np.asarray(x, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise KairosError(f"This posterior takes a vector of {len(self.mean)} numbers: {error}.") from None
        if row.shape != self.mean.shape:
            raise KairosError(f"This posterior takes a vector of {len(self.mean)} numbers, not shape {row.shape}.")
        if not (np.abs(row) < _LARGEST).all():
            raise KairosError(
                f"The vector holds a NaN, an infinity or a number beyond {_LARGEST:g}. The posterior is unchanged."
            )
        return row


class SourcedPosterior:
    """The same posterior for rows [one-hot source ⊗ private; shared], at a cost that ignores the other sources.

    Sources interact only through the shared weights. So each regresses both the outcome and the shared features
    on its private ones, and the shared weights are learned from what that leaves unexplained.
    """

    def __init__(self, private_dim: int, shared_dim: int, prior_precision: float) -> None:
        self.shared = Regression(shared_dim, prior_precision)
        new_source = partial(Regression, private_dim, prior_precision, 1 + shared_dim)
        self.sources: defaultdict[Hashable, Regression] = defaultdict(new_source)
        self._stranger = new_source()

    def predict(self, source: Hashable, private: np.ndarray, shared: np.ndarray) -> tuple[float, float]:
        explained, private_variance = self.sources.get(source, self._stranger).predict(private)
        mean, variance = self.shared.predict(shared - explained[1:])
        return float(explained[0] + mean), private_variance + variance

    def reliability(self, source: Hashable, private: np.ndarray, shared: np.ndarray) -> float:
        return probit(*self.predict(source, private, shared))

    def update(self, source: Hashable, private: np.ndarray, shared: np.ndarray, correct: bool) -> None:
        targets = np.concatenate([[1.0 if correct else -1.0], shared])
        unexplained, variance = self.sources[source].observe(private, targets)
        unexplained /= sqrt(1 + variance)
        self.shared.observe(unexplained[1:], unexplained[0])
