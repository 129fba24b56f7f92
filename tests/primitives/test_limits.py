import json

import numpy as np
import pytest

from manyways import DMP, InputError, Trajectory
from manyways.primitives.limits import LimitError
from tests.primitives.shapes import TIME, minimum_jerk, pose_demo

KINDS = ["velocity", "acceleration", "angular_velocity", "angular_acceleration"]


def peak(rollout, kind):
    values = getattr(rollout, kind)
    return np.linalg.norm(values, axis=1).max() if "angular" in kind else np.abs(values).max()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", KINDS)
def test_a_limit_holds_between_the_steps_and_wastes_little_room(kind, seed):
    rng = np.random.default_rng(seed)
    bent = DMP.fit(pose_demo()).replace(
        weights=rng.normal(0, 0.1, (2, 20)), turns=rng.normal(0, 0.1, (3, 20))
    )
    greatest = peak(bent.rollout(steps=20_000), kind)
    bent.with_limits(**{kind: 1.005 * greatest}).rollout()
    with pytest.raises(LimitError, match=f"the {kind}.* past its limit"):
        bent.with_limits(**{kind: 0.999_999 * greatest}).rollout(steps=2)


def test_a_reach_may_touch_its_position_limits_but_not_pass_them():
    dmp = DMP.fit(Trajectory(TIME, minimum_jerk(TIME / 2), names=["lift"]))
    limited = dmp.with_limits(position=(0, 1))
    assert limited.rollout().position[-1] == pytest.approx(1)
    with pytest.raises(LimitError, match="position of 'lift' reaches 1.01 at 2 s"):
        limited.rollout(goal=[1.01])
    with pytest.raises(LimitError, match="in rollout 1, the position of 'lift' reaches -0.1"):
        limited.rollout_many(start=[[0.5], [-0.1]])


def test_a_longer_duration_cures_a_broken_speed_limit():
    dmp = DMP.fit(pose_demo()).with_limits(velocity=0.5)
    with pytest.raises(LimitError, match="longer duration"):
        dmp.rollout()
    assert np.abs(dmp.rollout(duration=4).velocity).max() < 0.5


@pytest.mark.parametrize(
    "limit",
    [
        {"velocity": -1},
        {"velocity": [1, 2, 3]},
        {"acceleration": np.nan},
        {"position": 1},
        {"position": (1, 0)},
        {"angular_velocity": 1},
    ],
)
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(InputError, match="limit|no orientation"):
        DMP([0, 0], [1, 1], 1.0).with_limits(**limit)


@pytest.fixture
def saved(tmp_path):
    demo = pose_demo()
    dmp = DMP.fit(
        [demo, Trajectory(2 * TIME, demo.position / 2, demo.orientation, names=["x", "y"])]
    )
    dmp = dmp.with_limits(position=(-np.inf, [2, np.inf])).with_limits(angular_velocity=3)
    dmp.save(tmp_path / "dmp.json")
    return dmp, tmp_path / "dmp.json"


def test_a_saved_dmp_keeps_its_path_limits_and_scatter(saved):
    dmp, path = saved
    loaded = DMP.load(path)
    one, other = (each.rollout(goal=[1.5, 9]) for each in (dmp, loaded))
    np.testing.assert_array_equal(one.position, other.position)
    np.testing.assert_array_equal(one.angular_velocity, other.angular_velocity)
    np.testing.assert_array_equal(loaded.scatter.path, dmp.scatter.path)
    for change in ({"goal": [2.1, 0]}, {"duration": 1}):
        with pytest.raises(LimitError):
            loaded.rollout(**change)


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 2},
        {"goal": [1]},
        {"offsets": [[1, 2], [3]]},
        {"duration": -1},
        {"limits": {"speed": {"low": [0], "high": [1]}}},
        {"limit": {}},
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    _, path = saved
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(InputError, match="dmp.json is not a DMP"):
        DMP.load(path)
