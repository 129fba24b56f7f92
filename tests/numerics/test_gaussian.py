import numba
import numpy as np
import pytest
from scipy.stats import multivariate_normal

from manyways.numerics.gaussian import draw_mixture, fit_gaussian, log_density

RNG = np.random.default_rng(0)
POINTS, WEIGHTS = RNG.normal(size=(40, 3)) @ RNG.normal(size=(3, 3)), RNG.random(40)


def test_the_fit_is_the_weighted_scatter_about_the_centre_plus_the_floor():
    centre, floor = np.array([1.0, 2.0, 3.0]), np.array([0.1, 0.2, 0.3])
    mean, covariance = fit_gaussian(POINTS, WEIGHTS, centre, floor)
    within = np.cov(POINTS.T, aweights=WEIGHTS, bias=True)
    assert mean == pytest.approx(np.average(POINTS, axis=0, weights=WEIGHTS))
    assert covariance == pytest.approx(within + np.outer(*[mean - centre] * 2) + np.diag(floor))


def test_log_density_agrees_with_scipy():
    mean, covariance = POINTS.mean(axis=0), np.cov(POINTS.T)
    logs = numba.njit(lambda *given: log_density(*given))(POINTS, 0.3, mean, covariance)
    assert logs == pytest.approx(np.log(0.3) + multivariate_normal(mean, covariance).logpdf(POINTS))


def test_draws_have_the_moments_of_their_components_and_depend_on_their_key_alone():
    means = np.array([[-50.0, 0.0], [50.0, 1.0]])
    covariances = np.array([[[1.0, 0.8], [0.8, 2.0]], [[3.0, -1.0], [-1.0, 1.0]]])
    mixture = np.array([0.3, 0.7]), means, covariances
    points = draw_mixture(*mixture, 1, 0, 40_000)
    second = points[:, 0] > 0
    assert second.mean() == pytest.approx(0.7, abs=0.01)
    for k, own in enumerate([points[~second], points[second]]):
        assert own.mean(axis=0) == pytest.approx(means[k], abs=0.05)
        assert np.cov(own.T) == pytest.approx(covariances[k], abs=0.1)
    assert (draw_mixture(*mixture, 1, 5, 2) == points[5:7]).all()
