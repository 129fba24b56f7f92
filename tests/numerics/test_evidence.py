import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF

from manyways.numerics.evidence import NOISE, OFF, Prior, Sample, Settings, fit, misfit


def plain(rates, noise):
    settings = Settings.zeros(len(rates), 1)
    settings.log_rates[:] = np.log(rates)
    settings.flat[NOISE:] = np.log(noise), OFF, OFF, 0.0, 0.0
    return settings


@pytest.mark.parametrize("warped", [False, True])
def test_the_gradient_agrees_with_finite_differences(warped):
    rng = np.random.default_rng(1)
    sample = Sample(rng.random((20, 4)), -rng.exponential(size=20), rng.random(20), warped)
    settings, gradient = Settings.zeros(4, 2), Settings.zeros(4, 2)
    settings.flat[:] = rng.normal(0, 0.7, len(settings.flat))
    misfit(settings, sample, gradient)

    def moved(step):
        return misfit(Settings(settings.flat + step, 4, 2), sample)

    steps = 1e-6 * np.eye(len(settings.flat))
    assert_allclose(gradient.flat, [(moved(s) - moved(-s)) / 2e-6 for s in steps], atol=1e-6)


def test_the_misfit_is_the_likelihood_of_the_contrasts_at_the_best_variance():
    rng = np.random.default_rng(2)
    inputs, values, contrasts = rng.random((15, 2)), rng.random(15), null_space(np.ones((1, 15)))
    offsets = []
    for rates, noise in [([2.0, 5.0], 0.1), ([0.5, 1.0], 0.01)]:
        shape = contrasts.T @ (RBF(1 / np.array(rates))(inputs) + noise * np.eye(15)) @ contrasts
        seen = values @ contrasts
        variance = seen @ np.linalg.solve(shape, seen) / 14
        exact = -multivariate_normal(cov=variance * shape).logpdf(seen)
        offsets.append(misfit(plain(rates, noise), Sample(inputs, values, np.zeros(15))) - exact)
    assert offsets[0] == pytest.approx(offsets[1])


def test_a_fit_recovers_the_settings_that_made_the_values():
    rng = np.random.default_rng(3)
    inputs = rng.random((150, 2))
    covariance = RBF([0.15, 0.6])(inputs) + 0.01 * np.eye(150)
    values = 7 * np.linalg.cholesky(covariance) @ rng.standard_normal(150)
    means, deviations = plain([2.0, 2.0], 1e-3), Settings.zeros(2, 1)
    deviations.log_rates[:], deviations.flat[NOISE] = 1.0, 4.0
    found = fit(Sample(inputs, values, np.zeros(150)), Prior(means, deviations), means, 60)
    assert_allclose(np.exp(-found.settings.log_rates), [0.15, 0.6], rtol=0.25)
    assert found.settings.flat[NOISE] == pytest.approx(np.log(0.01), abs=1)
    assert not found.settings.bends.any()
