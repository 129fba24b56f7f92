import itertools

import numpy as np
import pytest

import manyways as mw
from manyways.tasks.darts import Darts
from tests.searches.mixture.landscapes import bowl, bump, listed, matches, new_study, play

LEFT, RIGHT = np.array([0.25, 0.3]), np.array([0.75, 0.7])


def in_time(reward):
    ticks = itertools.count()
    return lambda x: reward(x, next(ticks))


@pytest.mark.parametrize("drift", [True, None])
def test_darts_is_followed_to_the_treble_20(drift):
    task = Darts(drift=drift)
    study, regrets = mw.Study(task.problem, mw.Mixture(), seed=0), []
    for until in range(250, 3001, 250):
        study.run(task, until)
        regrets.append(task.regret(study.policy()(), until - 1))
    assert max(regrets) < 0.02
    aims = listed(study)
    assert np.sort(np.linalg.norm(aims[:, None] - aims, axis=2))[:, 1].min() > 20


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_optimum_that_moves_fast_is_followed(seed):
    reward = in_time(lambda x, time: bowl(0.2 + 0.003 * time)(x))
    study = play(new_study(1, seed=seed), reward, 200, noise=0.005)
    assert study.policy()() == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_a_rival_that_grows_takes_the_lead_under_its_own_label(noise):
    reward = in_time(lambda x, t: max(bump(x, LEFT, 0.1), (0.5 + t / 4000) * bump(x, RIGHT, 0.1)))
    study = play(new_study(), reward, 1500, noise)
    before = [optimum.label for optimum in study.policy().optima()]
    play(study, reward, 900, noise)
    assert [optimum.label for optimum in study.policy().optima()] == before[::-1]
    assert study.policy()() == pytest.approx(RIGHT, abs=0.02)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_a_sudden_change_is_noticed_with_no_drift_given(noise):
    study = play(
        new_study(), lambda x: max(bump(x, LEFT, 0.1), 0.7 * bump(x, RIGHT, 0.1)), 2000, noise
    )
    labels = [optimum.label for optimum in study.policy().optima()]
    left, right = LEFT + 0.05, RIGHT - 0.05
    play(study, lambda x: max(0.7 * bump(x, left, 0.1), bump(x, right, 0.1)), 800, noise)
    assert listed(study) == pytest.approx(np.array([right, left]), abs=0.02)
    assert [optimum.label for optimum in study.policy().optima()] == labels[::-1]


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_a_peak_that_vanishes_is_no_longer_listed(noise):
    study = play(
        new_study(), lambda x: max(bump(x, LEFT, 0.1), 0.7 * bump(x, RIGHT, 0.1)), 2000, noise
    )
    play(study, lambda x: bump(x, RIGHT, 0.1), 2000, noise)
    assert matches(listed(study), [RIGHT], within=0.02)


def test_slow_drift_that_begins_after_convergence_is_followed():
    reward = in_time(lambda x, time: bowl(0.3 + 2e-4 * max(time - 1000, 0))(x))
    study = play(new_study(), reward, 2000)
    assert matches(listed(study), [[0.5, 0.5]], within=0.005)


@pytest.mark.parametrize(("drift", "most"), [(None, 0.05), (False, 0.005)])
def test_few_trials_go_to_watching_a_reward_that_stays_put(drift, most):
    table = play(new_study(drift=drift), bowl(0.3), 5000).table()
    assert 1 - len(set(zip(table["x[0]"], table["x[1]"], strict=True))) / 5000 < most + 0.02
