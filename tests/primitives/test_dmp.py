import pickle

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from manyways import DMP, InputError, Trajectory
from manyways.primitives import basis
from tests.primitives.shapes import TIME, angle_between, curve, minimum_jerk, pose_demo, twist

REACHES = {
    "minimum jerk": minimum_jerk(TIME / 2),
    "cosine": np.sin(np.pi * TIME / 4) ** 2,
    "sigmoid": (np.tanh(4 * (TIME - 1)) / np.tanh(4) + 1) / 2,
    "with pauses": minimum_jerk(TIME - 0.5),
    "early": 1 - (1 + 6 * TIME) * np.exp(-6 * TIME),
}


def test_the_closed_form_solves_the_equation_of_motion():
    weights = np.random.default_rng(0).normal(0, 0.2, (1, 8))
    duration, start, goal = 1.5, 0.3, -1.0
    splines = basis.splines(8)

    def slope(time, state):
        values, slopes, bends = (splines(time / duration, order)[2:-2] for order in range(3))
        forcing = weights[0] @ (bends + 25 * slopes + 156.25 * values)
        pull = 25 * (6.25 * (goal - state[0]) - duration * state[1])
        return state[1], (pull + forcing) / duration**2

    rollout = DMP([start], [goal], duration, 8).rollout(weights=weights)
    truth = solve_ivp(slope, (0, duration), [start, 0], t_eval=rollout.time, rtol=1e-9, atol=1e-11)
    accelerations = [slope(t, state)[1] for t, state in zip(truth.t, truth.y.T, strict=True)]
    np.testing.assert_allclose(rollout.position[:, 0], truth.y[0], atol=1e-6)
    np.testing.assert_allclose(rollout.velocity[:, 0], truth.y[1], atol=1e-5)
    np.testing.assert_allclose(rollout.acceleration[:, 0], accelerations, atol=1e-3)


@pytest.mark.parametrize("shift", [0.001, -0.001])
@pytest.mark.parametrize("end", [0.0, 1e-9, -1e-4])
def test_a_round_trip_is_neither_mirrored_nor_inflated_by_a_moved_goal(shift, end):
    time = np.linspace(0, 1, 101)
    demo = Trajectory(time, 0.1 * np.sin(np.pi * time) ** 2 + end * time)
    dmp = DMP.fit(demo)
    assert np.abs(dmp.rollout().position - demo.position).max() < 1e-5
    moved = dmp.rollout(goal=dmp.goal + shift).position
    assert np.abs(moved - demo.position).max() < 0.00101
    assert moved[-1] == pytest.approx(end + shift)


@pytest.mark.parametrize("goal", [0.05, 0.3, 3.0, -0.5])
@pytest.mark.parametrize("reach", REACHES)
def test_a_reach_to_another_goal_neither_goes_back_nor_overshoots(reach, goal):
    share = DMP.fit(Trajectory(TIME, REACHES[reach])).rollout(goal=[goal]).position[:, 0] / goal
    assert (np.maximum.accumulate(share) - share).max() < 1e-3
    assert share.max() < 1.001
    assert share[-1] == pytest.approx(1)


def test_each_dimension_keeps_its_own_timing_and_a_still_one_follows_the_rest():
    noise = np.random.default_rng(0).normal(0, 1e-4, len(TIME))
    first, second = minimum_jerk(TIME), minimum_jerk(TIME - 1)
    dmp = DMP.fit(Trajectory(TIME, np.c_[first, second, noise]))
    moved = dmp.rollout(start=[0.5, 0, 0], goal=[1, 0.2, 1]).position
    expected = np.c_[0.5 + first / 2, second / 5, (first + second) / 2]
    np.testing.assert_allclose(moved, expected, atol=0.01)


def test_a_reach_in_radians_beside_one_in_millimetres_keeps_its_own_timing():
    first, second = minimum_jerk(TIME), minimum_jerk(TIME - 1)
    moved = DMP.fit(Trajectory(TIME, np.c_[first, 500 * second])).rollout(goal=[0.3, 500])
    np.testing.assert_allclose(moved.position[:, 0], 0.3 * first, atol=1e-3)


def test_a_lift_on_the_way_down_is_not_mirrored_by_a_goal_above_the_start():
    lift = 0.3 * minimum_jerk(2 * TIME) - 1.3 * minimum_jerk((TIME - 0.5) / 1.5)
    moved = DMP.fit(Trajectory(TIME, lift)).rollout(goal=[0.5]).position[:, 0]
    assert moved[TIME == 0.5] > 0.29


def test_one_tick_of_a_still_encoder_does_not_set_the_timing_of_a_moved_goal():
    reach = minimum_jerk(TIME / 2)
    moved = DMP.fit(Trajectory(TIME, np.c_[1e-4 * (TIME > 0.4), reach])).rollout(goal=[1, 1])
    np.testing.assert_allclose(moved.position[:, 0], reach, atol=1e-3)


def test_sensor_noise_does_not_become_acceleration():
    noise = np.random.default_rng(0).normal(0, 1e-3, (len(TIME), 21))
    replay = DMP.fit(Trajectory(TIME, minimum_jerk(TIME / 2)[:, None] + noise)).rollout()
    true_peak = 10 / np.sqrt(3) / 2**2
    assert np.median(np.abs(replay.acceleration).max(axis=0)) < 1.05 * true_peak


@pytest.mark.parametrize("duration", [1.0, 4.0])
def test_another_duration_gives_the_same_path_at_another_speed(duration):
    dmp = DMP.fit(pose_demo())
    usual, other = dmp.rollout(), dmp.rollout(duration=duration)
    np.testing.assert_allclose(other.position, usual.position)
    np.testing.assert_allclose(other.velocity * duration, usual.velocity * 2, atol=1e-12)
    np.testing.assert_allclose(other.angular_velocity * duration, usual.angular_velocity * 2)
    assert other.duration == duration


@pytest.mark.parametrize(
    ("duration", "rows"), [(5.99, 600), (0.3, 31), (1.0, 101), (0.07, 8), (0.074, 9)]
)
def test_a_step_length_gives_the_right_number_of_rows(duration, rows):
    rollout = DMP.fit(pose_demo()).rollout(duration=duration, dt=0.01)
    assert len(rollout.time) == len(rollout.position) == len(rollout.orientation) == rows
    np.testing.assert_allclose(np.diff(rollout.time), 0.01)


@pytest.mark.parametrize("noise", [0.0, 1e-5])
def test_an_arm_that_stands_still_replays_still_and_can_be_sent_elsewhere(noise):
    position = 0.7 + np.random.default_rng(0).normal(0, noise, (len(TIME), 2))
    dmp = DMP.fit(Trajectory(TIME, position, Rotation.identity(len(TIME))))
    assert np.abs(dmp.rollout().position - 0.7).max() <= 4 * noise + 1e-12
    sent = dmp.rollout(goal=[1, 1], goal_orientation=Rotation.from_rotvec([0, 0, 1]))
    assert np.diff(sent.position, axis=0).min() > -1e-4
    assert np.abs(sent.velocity[[0, -1]]).max() < 0.01
    assert sent.orientation[-1].as_rotvec() == pytest.approx([0, 0, 1])


@pytest.mark.parametrize("steps", [2, 3, 8, 22, 25, 40])
def test_few_noisy_samples_give_no_wild_path_between_them(steps):
    time = np.linspace(0, 2, steps)
    noisy = time / 2 + np.random.default_rng(steps).normal(0, 0.01, steps)
    rollout = DMP.fit(Trajectory(time, noisy)).rollout(steps=500)
    assert np.abs(rollout.position[:, 0] - rollout.time / 2).max() < 0.05


@pytest.mark.parametrize("n_weights", [1, 2, 200])
def test_any_number_of_weights_holds_both_ends(n_weights):
    demo = pose_demo()
    rollout = DMP.fit(demo, n_weights).rollout()
    np.testing.assert_allclose(rollout.position[[0, -1]], demo.position[[0, -1]], atol=1e-12)
    assert np.abs(rollout.position - demo.position).max() < 0.05


def test_orientations_replay_and_their_rates_match_finite_differences():
    rollout = DMP.fit(pose_demo()).rollout(steps=20_001)
    assert angle_between(rollout.orientation, twist(rollout.time)) < 1e-4
    turns = (rollout.orientation[2:] * rollout.orientation[:-2].inv()).as_rotvec()
    np.testing.assert_allclose(rollout.angular_velocity[1:-1], turns / 2e-4, atol=1e-5)
    slopes = np.gradient(rollout.angular_velocity, 1e-4, axis=0)
    np.testing.assert_allclose(rollout.angular_acceleration[1:-1], slopes[1:-1], atol=1e-4)


def test_several_full_turns_replay():
    screw = Rotation.from_euler("zx", np.c_[6 * np.pi * minimum_jerk(TIME / 2), 0.2 * TIME])
    assert angle_between(DMP.fit(Trajectory(TIME, None, screw)).rollout().orientation, screw) < 0.01


def test_a_turn_goes_steadily_between_new_orientations():
    def about_z(angles):
        return Rotation.from_rotvec(np.multiply.outer(angles, [0, 0, 1]))

    dmp = DMP.fit(Trajectory(TIME, None, about_z(2 * minimum_jerk(TIME / 2))))
    rollout = dmp.rollout(start_orientation=about_z(-0.2), goal_orientation=about_z(0.5))
    assert angle_between(rollout.orientation, about_z(0.7 * minimum_jerk(TIME / 2) - 0.2)) < 2e-3


def test_a_dmp_made_by_hand_turns_from_start_to_goal():
    start, goal = Rotation.random(2, rng=0)
    rollout = DMP([0], [1], 1.0, start_orientation=start, goal_orientation=goal).rollout()
    assert angle_between(rollout.orientation[[0, -1]], Rotation.concatenate([start, goal])) < 1e-9


def test_several_demonstrations_give_their_mean():
    flipped = Rotation.from_quat(-twist(TIME).as_quat())
    slow = Trajectory(2 * TIME[::2], curve(TIME[::2]) + 0.1, flipped[::2])
    rollout = DMP.fit([Trajectory(TIME, curve(TIME) - 0.1, twist(TIME)), slow]).rollout(steps=201)
    assert rollout.duration == 3
    np.testing.assert_allclose(rollout.position, curve(TIME), atol=1e-5)
    assert angle_between(rollout.orientation, twist(TIME)) < 1e-4


def test_a_batch_equals_its_single_rollouts():
    dmp, rng = DMP.fit(pose_demo()), np.random.default_rng(0)
    weights, goals, durations = rng.normal(size=(3, 2, 20)), rng.normal(size=(3, 2)), [1, 2, 3]
    batch = dmp.rollout_many(weights=weights, goal=goals, duration=durations, start=[1, 1])
    assert batch.position.shape == (3, 201, 2)
    for i, one in enumerate(batch):
        single = dmp.rollout([1, 1], goals[i], durations[i], weights=weights[i])
        for name in ("time", "position", "velocity", "acceleration", "angular_velocity"):
            np.testing.assert_allclose(getattr(one, name), getattr(single, name), atol=1e-8)


def test_a_dmp_never_changes_and_survives_pickling():
    dmp = DMP.fit(pose_demo())
    with pytest.raises(AttributeError, match="replace"):
        dmp.goal = [0, 0]
    with pytest.raises(ValueError, match="read-only"):
        dmp.weights[0, 0] = 1
    copy = pickle.loads(pickle.dumps(dmp))
    np.testing.assert_array_equal(copy.rollout().position, dmp.rollout().position)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dmp: dmp.rollout(goal=[1, 2, 3]), r"goal has shape \(3,\), but needs \(2,\)"),
        (lambda dmp: dmp.rollout(start=[0, np.nan]), "start is .*finite"),
        (lambda dmp: dmp.rollout(duration=0), "duration is 0"),
        (lambda dmp: dmp.rollout(steps=1), "steps is 1"),
        (lambda dmp: dmp.rollout(dt=1e-12), "over 100,000,000 steps"),
        (lambda dmp: dmp.rollout(duration=1, steps=5, dt=0.1), "two of the three"),
        (lambda dmp: dmp.rollout(goal_orientation=Rotation.identity()), "no orientation"),
        (lambda dmp: dmp.rollout_many(goal=np.ones((3, 2)), duration=[1, 2]), "duration has shape"),
        (lambda dmp: DMP([0], [1], 1, n_weights=10**9), "n_weights"),
        (lambda dmp: DMP.fit(np.zeros((5, 2))), "give a Trajectory"),
        (lambda dmp: DMP.fit([dmp.rollout(), pose_demo()]), "demonstration 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(DMP([0, 0], [1, 1], 1.0))


def test_the_franka_recordings_replay_closely(shared):
    files = sorted((shared / "data" / "demos").glob("*.csv"))
    assert files
    for file in files:
        demo = Trajectory.read(file)
        replay = DMP.fit(demo).rollout()
        error = np.sqrt(np.mean((replay.position - demo.position) ** 2))
        assert error < 0.005 * np.ptp(demo.position, axis=0).max()
        assert angle_between(replay.orientation, demo.orientation) < 0.1
