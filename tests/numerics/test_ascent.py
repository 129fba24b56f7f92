import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from manyways.numerics.ascent import Effort, climb, look
from manyways.numerics.process import condition, no_process
from manyways.numerics.prospect import Prospect

RNG = np.random.default_rng(0)
INPUTS = RNG.random((30, 3))
GOALS = np.array([[0.0, 0.0, 1.5]])
LOW, HIGH = np.zeros(2), np.ones(2)


def process(*values):
    kernel = [3.0, 2.0, 1.0], [1.0, -1.0, 0.5], [[0.2], [-0.1]], [0.2, 2.0]
    parts = (np.array([part] * len(values)) for part in (np.full(30, 1e-3), *kernel))
    return condition(INPUTS, np.array(values), *parts)


HILL, SLOPE = -np.square(INPUTS[:, :2] - [0.4, 1.2]).sum(axis=1), INPUTS[:, 0] + INPUTS[:, 1] ** 2
HAZARD = process((INPUTS[:, 0] > 0.6) * 1.0)
PROSPECTS = {
    "reward": Prospect(process(HILL), GOALS[:0], no_process(3), 0.0, 0.0, -0.5, 0.0),
    "everything": Prospect(process(SLOPE, HILL), GOALS, HAZARD, 0.1, 3.0, 1.5, 0.7),
}


@pytest.mark.parametrize("prospect", PROSPECTS.values(), ids=PROSPECTS)
def test_slopes_agree_with_finite_differences(prospect):
    at = np.random.default_rng(1).random((10, 3))
    slopes = climb(prospect, at, LOW, HIGH, Effort(0, 0.0)).slopes
    for axis, step in enumerate(1e-6 * np.eye(3)[:2]):
        change = look(prospect, at + step, 2).scores - look(prospect, at - step, 2).scores
        assert_allclose(slopes[:, axis], change / 2e-6, atol=1e-6)


def test_the_reward_for_a_target_has_the_moments_of_sampled_outcomes():
    at = np.array([[0.95, 0.02, 0.4]])
    reached, minus_cost = (
        look(PROSPECTS["reward"]._replace(outcomes=process(values)), at, 2)
        for values in (SLOPE, HILL)
    )
    draws = np.random.default_rng(2).standard_normal((2, 400_000))
    rewards = minus_cost.means + minus_cost.deviations * draws[0]
    rewards -= (reached.means + reached.deviations * draws[1] - 1.5 * 0.4) ** 2
    found = look(PROSPECTS["everything"], at, 2)
    assert_allclose([*found.means, *found.deviations], [rewards.mean(), rewards.std()], rtol=5e-3)


def test_a_climb_ends_where_scipy_does_and_moves_only_the_parameters():
    prospect, start = PROSPECTS["reward"], np.array([[0.2, 0.5, 0.5]])
    exact = minimize(
        lambda point: -look(prospect, np.array([[*point, 0.5]]), 2).scores[0],
        start[0, :2],
        bounds=[(0, 1), (0, 0.8)],
        tol=1e-12,
    )
    found = climb(prospect, start, LOW, np.array([1, 0.8]), Effort(60, 1e-7))
    assert_allclose(found.inputs[0], [*exact.x, 0.5], atol=1e-4)
