import numpy as np
from numpy.testing import assert_allclose

from manyways.numerics.warps import RewardWarp, ceiling

WARP, REWARDS = RewardWarp(top=2.0, unit=0.5), np.array([-1e6, -3.0, 1.9, 2.0, 7.0])


def test_undoing_the_warp_restores_rewards_on_both_sides_of_the_top():
    assert_allclose(WARP.undo(WARP.apply(REWARDS)), REWARDS)


def test_slopes_are_the_derivative_of_undoing():
    values = WARP.apply(REWARDS)
    change = WARP.undo(values + 1e-6) - WARP.undo(values - 1e-6)
    assert_allclose(WARP.slopes(values), change / 2e-6, rtol=1e-5)


def test_the_ceiling_rises_only_above_a_tie():
    assert ceiling(np.array([0.0, 0.0, 1.0])) == 1
    assert ceiling(np.array([1.0, 1.0])) == 1
    assert ceiling(np.array([0.0, 1.0, 1.0])) > 1
