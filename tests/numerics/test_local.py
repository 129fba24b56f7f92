import numpy as np
import pytest

from manyways.numerics.local import fit_local

CURVATURE = np.array([[4.0, 1.0], [1.0, 2.0]])
COVARIANCE = np.array([[0.02, 0.01], [0.01, 0.03]])


def peak(seed, count=80):
    rng = np.random.default_rng(seed)
    offsets = rng.multivariate_normal([0, 0], COVARIANCE, count)
    rewards = 3 + offsets[:, 0] - np.einsum("ni,ij,nj->n", offsets, CURVATURE, offsets) / 2
    return rng, offsets, rewards


def test_a_quadratic_with_a_trend_is_recovered():
    rng, offsets, rewards = peak(0)
    trend = np.column_stack([np.ones(80), rng.random(80)])
    local = fit_local(offsets, rewards - 0.5 * trend[:, 1], COVARIANCE, trend)
    assert local.reward == pytest.approx([3, -0.5], abs=1e-3)
    assert local.curvature == pytest.approx(CURVATURE, rel=1e-2)


def test_the_standard_error_matches_the_real_scatter():
    scores = []
    for seed in range(200):
        rng, offsets, rewards = peak(seed)
        local = fit_local(offsets, rewards + rng.normal(0, 0.1, 80), COVARIANCE, np.ones((80, 1)))
        scores.append((local.reward[0] - 3) / local.reward_std)
    assert np.std(scores) == pytest.approx(1, abs=0.15)


def test_another_peak_and_a_vast_penalty_have_no_say():
    _, offsets, rewards = peak(1)
    offsets[:20] += 3
    rewards[:20], rewards[-1] = 10, -1e9
    local = fit_local(offsets, rewards, COVARIANCE, np.ones((80, 1)))
    assert local.reward[0] == pytest.approx(3, abs=1e-3)
    assert local.curvature == pytest.approx(CURVATURE, rel=1e-2)


def test_with_few_trials_the_peak_takes_the_shape_of_the_covariance():
    offsets = np.random.default_rng(2).normal(size=(30, 50))
    local = fit_local(offsets, -np.square(offsets).sum(axis=1), np.eye(50), np.ones((30, 1)))
    assert local.curvature == pytest.approx(2 * np.eye(50), abs=0.05)
