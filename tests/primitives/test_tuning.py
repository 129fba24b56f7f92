import numpy as np
import pytest

from manyways import DMP, InputError, LimitError, Study, Trajectory, Tuning
from tests.primitives.shapes import TIME, angle_between, curve, pose_demo


def draws(tuning, count=300):
    problem = tuning.problem
    shape = count, len(problem.start)
    points = np.random.default_rng(0).normal(problem.start, problem.spread, shape)
    return [tuning.movement(point) for point in points]


def test_the_first_trial_is_the_demonstration():
    dmp = DMP.fit(pose_demo())
    tuning = Tuning(dmp, weights=0.05, goal=[0.1, 0], duration=0.2, orientation=0.1)
    movement = tuning.movement(Study(tuning.problem, seed=0).ask())
    np.testing.assert_allclose(movement.position, dmp.rollout().position, atol=1e-9)
    assert angle_between(movement.orientation, dmp.rollout().orientation) < 1e-9
    assert movement.duration == pytest.approx(2)


@pytest.mark.parametrize("bends", [1, 5, 20])
def test_a_spread_is_in_the_movements_own_units_and_leaves_the_ends_alone(bends):
    dmp = DMP.fit(pose_demo())
    movements = draws(Tuning(dmp, weights=[0.05, 0], orientation=0.1, bends=bends))
    spread = np.std([movement.position for movement in movements], axis=0)
    assert spread[100] == pytest.approx([0.05, 0], rel=0.15)
    assert spread[[0, -1]] == pytest.approx(0)
    assert np.std([movement.velocity[[0, -1]] for movement in movements], axis=0).max() < 1e-9
    middle = dmp.rollout().orientation[100].inv()
    turns = [(movement.orientation[100] * middle).as_rotvec() for movement in movements]
    assert np.std(turns, axis=0) == pytest.approx([0.1] * 3, rel=0.15)


def test_a_spread_can_come_from_the_scatter_of_demonstrations():
    bump = np.outer(np.sin(np.pi * TIME / 2) ** 2, [0.01, 0.1])
    demos = [Trajectory(TIME * (1 + k / 10), curve(TIME) + k * bump) for k in (-1, 0, 1)]
    movements = draws(Tuning(DMP.fit(demos), weights=True, duration=True))
    middles = [movement.position[100] for movement in movements]
    assert np.std(middles, axis=0) == pytest.approx([0.01, 0.1], rel=0.2)
    assert np.std([movement.duration for movement in movements]) == pytest.approx(0.2, rel=0.2)


def test_parameters_that_break_a_limit_never_become_a_movement():
    tuning = Tuning(DMP.fit(pose_demo()).with_limits(velocity=1.2), duration=0.3)
    assert tuning.check([1.8])
    assert not tuning.check([1.3])
    for convert in (tuning.movement, tuning.dmp):
        with pytest.raises(LimitError, match="velocity of 'x'"):
            convert({"duration": 1.3})


@pytest.mark.parametrize(("trials", "budget"), [(60, None), (1000, 10_000)])
def test_a_study_improves_a_movement_within_its_limits(trials, budget):
    dmp = DMP.fit(pose_demo()).with_limits(position=(-1, [1.1, 0]), velocity=1.2, acceleration=3)
    tuning = Tuning(dmp, weights=0.03, bends=2)
    movements = []

    def height(params):
        movements.append(tuning.movement(params, steps=1001))
        return movements[-1].position[:, 1].mean()

    study = Study(tuning.problem, seed=0, budget=budget, check=tuning.check)
    study.run(height, trials)
    assert height(study.policy()()) > height(tuning.problem.start) + 0.02
    assert max(movement.position[:, 1].max() for movement in movements) <= 0
    assert max(np.abs(movement.acceleration).max() for movement in movements) <= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing is tuned"),
        ({"weights": True}, "several demonstrations"),
        ({"weights": [1, 2, 3]}, "one number or 2"),
        ({"goal": -1}, "0 or more"),
        ({"orientation": 0.1}, "no orientation"),
        ({"weights": 1, "bends": 21}, "bends is 21"),
    ],
)
def test_bad_choices_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Tuning(DMP([0, 0], [1, 1], 1.0), **options)
