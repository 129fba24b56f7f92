import numpy as np
import pytest

from manyways import DMP
from manyways.primitives.limits import LimitError
from manyways.primitives.player import Player
from tests.primitives.shapes import angle_between, pose_demo


def play(player, changes=None):
    setpoints = []
    while not player.done:
        setpoints.append(player.step(**(changes or {}).get(len(setpoints), {})))
    return setpoints


@pytest.mark.parametrize("dt", [0.01, 0.03])
def test_stepping_gives_the_rows_of_the_rollout_and_then_holds_still(dt):
    dmp = DMP.fit(pose_demo())
    player, rollout = Player(dmp, dt), dmp.rollout(dt=dt)
    setpoints = play(player, {5: {"goal": dmp.goal}})
    for name in ("time", "position", "velocity", "acceleration", "angular_velocity"):
        stepped = [getattr(setpoint, name) for setpoint in setpoints]
        np.testing.assert_allclose(stepped, getattr(rollout, name), atol=1e-9)
    assert angle_between(setpoints[40].orientation, rollout.orientation[40]) < 1e-9
    held = player.step()
    assert held.position == pytest.approx(dmp.goal)
    assert not held.velocity.any()


@pytest.mark.parametrize("when", [0, 100, 195])
def test_a_goal_that_moves_on_the_way_is_reached_without_a_jump(when):
    setpoints = play(Player(DMP.fit(pose_demo()), 0.01), {when: {"goal": [0.5, 0.2]}})
    position, velocity = (np.array([point[i] for point in setpoints]) for i in (1, 2))
    assert position[-1] == pytest.approx([0.5, 0.2], abs=1e-4)
    travelled = 0.01 * (velocity[1:] + velocity[:-1]) / 2
    np.testing.assert_allclose(np.diff(position, axis=0), travelled, atol=1e-4)


def test_after_a_push_it_goes_on_from_where_the_robot_is():
    dmp = DMP.fit(pose_demo())
    setpoints = play(Player(dmp, 0.01), {50: {"position": [0.4, 0.4]}})
    assert setpoints[50].position == pytest.approx([0.4, 0.4], abs=0.01)
    assert setpoints[-1].position == pytest.approx(dmp.goal, abs=1e-4)


def test_a_setpoint_past_a_limit_is_never_given():
    dmp = DMP.fit(pose_demo()).with_limits(acceleration=2)
    player = Player(dmp, 0.01)
    for _ in range(150):
        player.step()
    with pytest.raises(LimitError, match="acceleration of 'x'"):
        player.step(goal=[0.5, -0.3])
    assert player.step().position == pytest.approx(dmp.rollout(dt=0.01).position[150])
