import numpy as np
import pytest

import manyways as mw

SQUARE = {"x": (0, 1), "y": (0, 1)}


def test_one_update_is_equations_1_and_2():
    rng = np.random.default_rng(0)
    points, rewards = rng.random((40, 2)), rng.uniform(1, 5, 40)
    study = mw.Study(mw.Problem(SQUARE), mw.PoWER())
    for point, reward in zip(points, rewards, strict=True):
        study.add(point, reward)
    best = rewards.argsort()[-15:]
    weights, offsets = rewards[best] / rewards[best].sum(), points[best] - 0.5
    [optimum] = study.policy().optima()
    assert optimum.params == pytest.approx(0.5 + weights @ offsets)
    assert optimum.covariance == pytest.approx((offsets.T * weights) @ offsets + 8e-4 * np.eye(2))


@pytest.mark.parametrize(
    ("search", "drift", "expected"),
    [(mw.PoWER(), None, 0.3), (mw.PoWER(window=40), None, 0.7), (mw.PoWER(), True, 0.7)],
)
def test_only_a_window_lets_go_of_old_rewards(search, drift, expected):
    def task(trial):
        return 1 - (trial["x"] - 0.3) ** 2 if trial.id < 100 else -((trial["x"] - 0.7) ** 2)

    study = mw.Study(mw.Problem({"x": (0, 1)}, drift=drift), search, seed=0)
    study.run(task, 600)
    assert study.policy()()[0] == pytest.approx(expected, abs=0.02)


def test_the_optimum_carries_the_reward_and_curvature_in_the_users_units():
    study = mw.Study(mw.Problem({"x": (0, 10), "y": (-1, 1)}, minimize=True), mw.PoWER(), seed=0)
    study.run(lambda trial: 4 + (trial["x"] - 6) ** 2 + 5 * trial["y"] ** 2, 300)
    [optimum] = study.policy().optima()
    assert optimum.reward == pytest.approx(4, abs=0.01)
    assert optimum.curvature == pytest.approx(np.diag([2, 10]), abs=0.05)
