import numpy as np
import pytest

from manyways.numerics.local import Sample, fit_local, peak_depth, settle_curvature

CURVATURE = np.array([[4.0, 1.0], [1.0, 2.0]])
COVARIANCE = np.array([[0.02, 0.01], [0.01, 0.03]])


def loss(offsets):
    return np.einsum("ni,ij,nj->n", offsets, CURVATURE, offsets) / 2


def plain(offsets, rewards):
    return Sample(offsets, rewards, np.ones((len(rewards), 1)))


def peak(seed, count=80):
    rng = np.random.default_rng(seed)
    offsets = rng.multivariate_normal([0, 0], COVARIANCE, count)
    return rng, offsets, 3 + offsets[:, 0] - loss(offsets)


def test_a_quadratic_with_a_trend_is_recovered():
    rng, offsets, rewards = peak(0)
    trend = np.column_stack([np.ones(80), rng.random(80)])
    local = fit_local(Sample(offsets, rewards - 0.5 * trend[:, 1], trend), COVARIANCE)
    assert local.level == pytest.approx([3, -0.5])
    assert local.curvature == pytest.approx(CURVATURE)


def test_the_standard_errors_match_the_real_scatter():
    scores = []
    for seed in range(200):
        rng, offsets, rewards = peak(seed)
        local = fit_local(plain(offsets, rewards + rng.normal(0, 0.1, 80)), COVARIANCE)
        misses = np.array([local.level[0] - 3, local.curvature[0, 0] - 4])
        scores.append(misses / [local.level_errors[0], local.bend_errors[0]])
    assert np.std(scores, axis=0) == pytest.approx([1, 1], abs=0.2)


def test_the_error_covers_a_peak_that_is_no_quadratic():
    _, offsets, _ = peak(0, 150)
    local = fit_local(plain(offsets, np.exp(-3 * loss(offsets))), COVARIANCE)
    assert 1e-3 < abs(local.level[0] - 1) < 2 * local.level_errors[0]


def test_another_peak_and_a_vast_penalty_have_no_say():
    _, offsets, rewards = peak(1)
    offsets[:20] += 3
    rewards[:20], rewards[-1] = 10, -1e9
    local = fit_local(plain(offsets, rewards), COVARIANCE)
    assert local.level[0] == pytest.approx(3)
    assert local.curvature == pytest.approx(CURVATURE)


@pytest.mark.parametrize(("count", "bends"), [(30, np.full(20, 2.0)), (110, np.arange(1.0, 21))])
def test_with_few_trials_the_peak_is_taken_as_round_or_upright(count, bends):
    offsets = np.random.default_rng(2).normal(size=(count, 20))
    local = fit_local(plain(offsets, -np.square(offsets) @ bends / 2), np.eye(20))
    assert local.curvature == pytest.approx(np.diag(bends), abs=1e-4)


def test_a_bend_that_noise_hides_is_taken_from_further_out_or_else_dropped():
    rng = np.random.default_rng(0)
    offsets = rng.normal(size=(200, 2)) * np.repeat([[1e-3], [0.3]], 100, axis=0)
    rewards = rng.normal(0, 0.02, 200) - loss(offsets)
    close = plain(offsets[:100], rewards[:100])
    local = fit_local(close, 1e-6 * np.eye(2))
    assert np.abs(local.curvature).max() > 100
    assert settle_curvature(local, plain(offsets, rewards)) == pytest.approx(CURVATURE, abs=0.8)
    assert not settle_curvature(local, close).any()


def test_only_a_peak_that_levels_out_has_a_depth():
    offsets = np.random.default_rng(0).normal(size=(15, 2))
    assert peak_depth(offsets, loss(offsets), CURVATURE) is None
    levelled = -0.2 * np.expm1(-loss(offsets) / 0.2)
    assert peak_depth(offsets, levelled, CURVATURE) == pytest.approx(0.2, rel=0.05)
