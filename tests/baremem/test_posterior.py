import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

import baremem
from baremem.posterior import SourcedPosterior
from kairos import KairosError

SEEDS = st.integers(0, 2**31)


def test_the_papers_worked_example():
    posterior, steps = baremem.Posterior(2, 16 / 9), []
    for correct in True, True, False:
        gain = posterior.update([1, 0], correct)
        steps.append((round(posterior.reliability([1, 0]), 2), round(gain, 2)))
    assert steps == [(0.62, 0.36), (0.68, 0.26), (0.58, 0.21)]
    assert posterior.reliability([0, 1]) == 0.5


@given(SEEDS, st.integers(1, 12), st.integers(0, 40), st.floats(0.01, 1000))
def test_updates_equal_the_batch_posterior(seed, dim, count, precision):
    rng = np.random.default_rng(seed)
    rows, right, probe = rng.standard_normal((count, dim)), rng.random(count) < 0.6, rng.standard_normal(dim)
    posterior = baremem.Posterior(dim, precision)
    for row, correct in zip(rows, right, strict=True):
        posterior.update(row, correct)
    covariance = np.linalg.inv(precision * np.eye(dim) + rows.T @ rows)
    mean = covariance @ rows.T @ (2.0 * right - 1)
    np.testing.assert_allclose(posterior.covariance, covariance, atol=1e-8)
    np.testing.assert_allclose(posterior.mean, mean, atol=1e-8)
    assert posterior.reliability(probe) == pytest.approx(ndtr(probe @ mean / np.sqrt(1 + probe @ covariance @ probe)))


@given(SEEDS, st.integers(1, 4), st.integers(1, 4), st.floats(0.1, 200))
def test_the_posterior_kept_by_source_equals_the_dense_one(seed, private_dim, shared_dim, precision):
    rng, sources = np.random.default_rng(seed), 5
    sourced = SourcedPosterior(private_dim, shared_dim, precision)
    dense = baremem.Posterior(sources * private_dim + shared_dim, precision)
    for _ in range(30):
        source, correct = int(rng.integers(sources)), rng.random() < 0.6
        private, shared = rng.standard_normal(private_dim), rng.standard_normal(shared_dim)
        row = np.concatenate([np.kron(np.eye(sources)[source], private), shared])
        assert sourced.predict(source, private, shared) == pytest.approx(dense.predict(row), abs=1e-9)
        sourced.update(source, private, shared, correct)
        dense.update(row, correct)


def test_it_stays_symmetric_and_positive_definite_after_100_000_updates():
    rng = np.random.default_rng(0)
    # Nearly collinear columns of very different sizes.
    rows = (rng.standard_normal((100_000, 1)) + 1e-3 * rng.standard_normal((100_000, 6))) * np.logspace(-2, 2, 6)
    posterior = baremem.Posterior(6, 1.0)
    for row in rows:
        posterior.observe(row, 1.0)
    assert np.array_equal(posterior.covariance, posterior.covariance.T)
    assert np.linalg.eigvalsh(posterior.covariance).min() > 0
    np.testing.assert_allclose(posterior.covariance, np.linalg.inv(np.eye(6) + rows.T @ rows), atol=1e-6)


@pytest.mark.parametrize(
    ("x", "correct"),
    [
        *((x, True) for x in ([1.0], [np.nan, 0], [1e200, 0], [[1, 0]], ["a", "b"])),
        *(([1, 0], correct) for correct in (-1, None, np.array([1, 0]))),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(x, correct):
    posterior = baremem.Posterior(2, 1.0)
    with pytest.raises(KairosError):
        posterior.update(x, correct)
    assert np.array_equal(posterior.covariance, np.eye(2))


@pytest.mark.parametrize(("dim", "precision"), [(0, 1.0), (2, 0.0), (2, float("nan")), (2.5, 1.0), (2, "1")])
def test_an_impossible_prior_is_refused(dim, precision):
    with pytest.raises(KairosError, match="prior precision"):
        baremem.Posterior(dim, precision)
