import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

from manyways.numerics.ascent import look
from manyways.numerics.process import (
    condition,
    extend,
    fitted_values,
    held_out,
    no_process,
    posterior_covariance,
    surprise,
)
from manyways.numerics.prospect import Prospect

RNG = np.random.default_rng(0)
INPUTS, QUERIES = RNG.random((25, 3)), RNG.random((6, 3))
VALUES = np.sin(4 * INPUTS[:, 0]) + INPUTS[:, 1] * INPUTS[:, 2] + 5
NOISE = RNG.uniform(1e-3, 1e-2, 25)
RATES, BENDS, SLIDES = np.array([3.0, 1.5, 0.7]), np.array([2.0, -1.0, 0.5]), np.array([0.3, -0.2])


def ours(rows=slice(None), share=0.3):
    kernel = RATES, BENDS, SLIDES[:, None], np.array([share, 2.0])
    given = VALUES[rows], NOISE[rows], *kernel
    return condition(INPUTS[rows], *(part[None] for part in given))


def features(inputs):
    bent = np.log1p(np.expm1(BENDS) * inputs) / BENDS
    bent[:, :2] -= np.outer(bent[:, 2], SLIDES)
    return bent


def theirs(process, rows=slice(None), share=0.3):
    """Return scikit-learn's prediction, given the mean and variance that we estimated."""
    mean, variance = process.levels[0]
    kernel = (1 - share) * RBF(1 / RATES) + share * Matern(1 / (2 * RATES), nu=2.5)
    model = GaussianProcessRegressor(
        variance * kernel, alpha=variance * NOISE[rows], optimizer=None
    )
    model.fit(features(INPUTS[rows]), VALUES[rows] - mean)

    def predict(inputs):
        means, covariance = model.predict(features(inputs), return_cov=True)
        return mean + means, covariance

    return predict


def appraised(process, inputs):
    return look(Prospect(process, np.empty((0, 3)), no_process(3), 0.0, 0.0, 0.0, 0.0), inputs, 2)


@pytest.mark.parametrize("share", [1e-300, 0.3])
def test_predictions_agree_with_scikit_learn(share):
    process = ours(share=share)
    means, covariance = theirs(process, share=share)(QUERIES)
    assert_allclose(appraised(process, QUERIES).means, means, rtol=1e-9)
    assert_allclose(appraised(process, QUERIES).deviations ** 2, covariance.diagonal(), rtol=1e-7)
    assert_allclose(posterior_covariance(process, 0, QUERIES), covariance, atol=1e-10)
    assert_allclose(fitted_values(process)[0], theirs(process, share=share)(INPUTS)[0])


def test_extending_equals_conditioning_on_everything():
    grown = extend(ours(slice(20)), INPUTS[20:], VALUES[None, 20:], NOISE[None, 20:])
    for part, expected in zip(grown, ours(), strict=True):
        assert_allclose(part, expected, atol=1e-9)


def test_an_imagined_trial_shrinks_the_doubt_and_leaves_the_mean():
    process = ours()
    imagined = extend(process, QUERIES[:1], None, np.array([[1e-6]]))
    before, after = appraised(process, QUERIES), appraised(imagined, QUERIES)
    assert_allclose(after.means, before.means)
    assert after.deviations[0] < 0.1 * before.deviations[0]


def test_held_out_errors_are_those_of_leaving_a_trial_out():
    process, others = ours(), np.arange(25) != 7
    means, covariance = theirs(process, others)(INPUTS[[7]])
    errors, deviations = held_out(process, 0)
    assert errors[7] == pytest.approx(VALUES[7] - means[0])
    spread = np.sqrt(covariance.item() + process.levels[0, 1] * NOISE[7])
    assert deviations[7] == pytest.approx(errors[7] / spread)


def test_an_outlier_does_not_dampen_its_own_surprise():
    before = ours()
    after = extend(before, INPUTS[:1], np.array([[VALUES[0] + 100]]), NOISE[None, :1])
    errors, deviations = surprise(before, after)
    assert errors[0] == pytest.approx(100, rel=0.05)
    assert deviations[0] > 100


def test_repeated_trials_with_no_noise_give_their_average():
    kernel = RATES, BENDS, SLIDES[:, None], np.array([0.0, 1.0])
    given = np.array([3.0, 2.9]), np.zeros(2), *kernel
    process = condition(INPUTS[[0, 0]], *(part[None] for part in given))
    assert appraised(process, INPUTS[:1]).means[0] == pytest.approx(2.95, abs=1e-3)
