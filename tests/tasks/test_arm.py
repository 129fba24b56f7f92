import numpy as np
import pytest
from numpy.testing import assert_allclose

import manyways as mw
from manyways.tasks import Arm


def test_both_solutions_reach_the_target_with_opposite_elbows():
    arm = Arm()
    poses = arm.solutions([1.1, -0.4])
    assert_allclose([arm.joints(pose)[-1] for pose in poses], [[1.1, -0.4]] * 2)
    assert poses[0, 1] == -poses[1, 1] < 0


def test_the_reward_is_the_same_with_and_without_targets():
    rewards = []
    for targets in (False, True):
        arm = Arm(targets=targets, noise=0)
        study = mw.Study(mw.Problem.from_dict({**arm.problem.to_dict(), "start": [0.0, 0.0]}))
        study.run(arm, 1, contexts=[[1.4, 0.3]])
        rewards += study.table()["reward"]
    assert_allclose(rewards, -(0.4**2) - 0.3**2 - 0.1)


def test_an_obstacle_blocks_one_elbow_and_can_be_moved():
    arm = Arm()
    poses = arm.solutions([1.0, 0.0])
    for blocked in (0, 1):
        arm.obstacle = [*arm.joints(poses[blocked])[1:].mean(axis=0), 0.05]
        assert [arm.is_clear(pose) for pose in poses] == [blocked == 1, blocked == 0]


def test_touching_the_obstacle_fails_the_trial():
    arm = Arm(obstacle=(0, 0, 0.1))
    study = mw.Study(arm.problem, seed=0)
    study.run(arm, 1)
    assert study.table()["state"] == ["failed"]


@pytest.mark.parametrize("disc", [(1, 2), (1, 2, 0), (1, np.nan, 1)])
def test_a_bad_obstacle_is_refused(disc):
    with pytest.raises(mw.InputError, match="obstacle"):
        Arm(obstacle=disc)
