import numba
import numpy as np
import pytest
from numpy.polynomial import legendre
from scipy.optimize import lsq_linear

from manyways.policies.experts import context_features, monomials
from manyways.searches.mixture import basis
from manyways.searches.mixture.newton import newton_step


def test_features_are_legendre_polynomials_of_mean_square_one():
    contexts = np.linspace(0, 1, 7)[:, None]
    exact = legendre.legvander(2 * contexts[:, 0] - 1, 5) * np.sqrt(2 * np.arange(6) + 1)
    assert basis.features(contexts, monomials(1, 5)) == pytest.approx(exact)


def test_a_polynomial_keeps_its_values_in_the_terms_of_a_policy():
    generator, powers = np.random.default_rng(0), monomials(2, 3)
    contexts, polynomial = generator.random((20, 2)), generator.normal(size=10)
    plain = context_features(contexts, 3) @ basis.to_monomials(powers) @ polynomial
    assert plain == pytest.approx(basis.features(contexts, powers) @ polynomial)


@numba.njit
def take_newton_step(gradient, curvature, mean, factor):
    return newton_step(gradient, curvature, 0.0, mean, factor)


@pytest.mark.parametrize("top", [(0.6, 0.4, 0.5), (1.1, 0.4, 0.5)])
def test_a_newton_step_lands_on_the_best_point_within_the_bounds(top):
    root, top = np.array([[2.0, 0.5, 0.0], [0.0, 1.0, 0.3], [0.2, 0.0, 1.5]]), np.array(top)
    mean, factor = np.full((1, 3), 0.5), np.array([[0.3, 0, 0], [0.1, 0.3, 0], [0, 0.1, 0.3]])
    curvature = root.T @ root
    gradient = factor.T @ curvature @ (top - mean[0])
    take_newton_step(gradient, factor.T @ curvature @ factor, mean, factor)
    assert mean[0] == pytest.approx(lsq_linear(root, root @ top, (0, 1)).x, abs=1e-4)
