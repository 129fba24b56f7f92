import numpy as np
import pytest

from manyways.plot.scale import RewardScale

LOPSIDED = -np.geomspace(1e-4, 1e3, 200)


def test_evenly_spread_rewards_get_a_linear_scale():
    scale = RewardScale.of(np.linspace(3, 5, 50), minimize=False)
    assert (scale.best, scale.worst, scale.is_linear) == (5, 3, True)


def test_ticks_are_round_numbers(ax):
    for low in np.linspace(-1, -0.05, 40):
        RewardScale.of(np.linspace(low, 0.4, 9), minimize=False).apply(ax)
        assert max(len(label.get_text()) for label in ax.get_yticklabels()) <= 5


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e6, 1), (0, 1e-12), (7e12, 1e9)])
def test_lopsided_rewards_leave_the_better_half_room_under_distinct_ticks(sign, offset, unit, ax):
    rewards = offset + sign * unit * LOPSIDED
    scale = RewardScale.of(rewards, minimize=sign < 0)
    scale.apply(ax)
    heights = (ax.transData + ax.transAxes.inverted()).transform(np.c_[rewards, rewards])[:, 1]
    assert 0 < heights.min() < heights.max() < 1
    assert np.ptp(heights[:100]) > 0.08
    shown = [label.get_text().replace("−", "-").replace(",", "") for label in ax.get_yticklabels()]
    assert len(set(shown)) >= 5
    assert list(map(float, shown)) == pytest.approx(ax.get_yticks(), rel=1e-12, abs=0)


@pytest.mark.parametrize("penalty", [-1e9, -np.finfo(float).max])
def test_penalties_are_left_off(penalty):
    rewards = np.append(np.linspace(0, 1, 20), [penalty] * 15)
    assert RewardScale.of(rewards, minimize=False).worst == 0
