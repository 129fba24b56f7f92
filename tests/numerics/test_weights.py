import numpy as np
import pytest

from manyways.numerics.weights import reward_weights

REWARDS = np.array([-3.0, -1.0, -2.0, -8.0, -1.5])


def test_positive_rewards_keep_their_ratios():
    assert reward_weights(np.array([1.0, 4.0, 0.0])).tolist() == [0.25, 1.0, 0.0]


@pytest.mark.parametrize("changed", [REWARDS * 1e-12, REWARDS * 1e12, REWARDS + 1e12, REWARDS + 2])
def test_other_rewards_weigh_the_same_in_any_unit_or_offset(changed):
    assert reward_weights(changed) == pytest.approx(reward_weights(REWARDS))
    assert (reward_weights(changed).argsort() == REWARDS.argsort()).all()


def test_a_vast_penalty_leaves_the_other_weights_alone():
    weights = reward_weights(np.where(REWARDS == -8, -1e9, REWARDS))
    assert weights == pytest.approx(np.where(REWARDS == -8, 0, reward_weights(REWARDS)))


@pytest.mark.parametrize("reward", [-1.0, 0.0, 5.0])
def test_equal_rewards_weigh_alike(reward):
    assert reward_weights(np.full(3, reward)).tolist() == [1.0] * 3
