import numpy as np
import openpyxl
import pytest
from scipy.spatial.transform import Rotation

from manyways import DMP, InputError, Trajectory
from tests.primitives.shapes import TIME, angle_between, curve, pose_demo, twist

UNEVEN = TIME + np.r_[0, np.random.default_rng(0).uniform(-0.004, 0.004, len(TIME) - 2), 0]
NANOSECONDS = 1_700_000_000 * 10**9 + np.rint(UNEVEN * 1e9).astype(np.int64)
X, Y = curve(UNEVEN).T
QX, QY, QZ, QW = twist(UNEVEN).as_quat().T
COUNT = np.arange(len(TIME))


@pytest.fixture
def read(tmp_path):
    def read(columns, *args, separator=",", header=True, edit=lambda lines: lines, **options):
        rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
        lines = [separator.join(map(str, row)) for row in [columns] * header + list(rows)]
        (tmp_path / "demo.csv").write_text("\n".join(edit(lines)))
        return Trajectory.read(tmp_path / "demo.csv", *args, **options)

    return read


def assert_replays_the_curve(demo):
    replay = DMP.fit(demo).rollout()
    assert replay.duration == pytest.approx(2, abs=1e-5)
    np.testing.assert_allclose(replay.position, curve(replay.time), atol=1e-5)


@pytest.mark.parametrize(
    "clock",
    [
        {"t": UNEVEN},
        {"%time": NANOSECONDS},
        {"%time": NANOSECONDS - NANOSECONDS[0] + 12 * 10**9},
        {"timestamp": NANOSECONDS // 1000},
        {"Timestamp": NANOSECONDS / 1e6},
        {"stamp": NANOSECONDS / 1e9},
        {"Time (ms)": UNEVEN * 1000},
        {"t_us": UNEVEN * 1e6},
        {"Zeit": UNEVEN},
        {"Dauer [ms]": UNEVEN * 1000},
        {"header.stamp.sec": NANOSECONDS // 10**9, "header.stamp.nanosec": NANOSECONDS % 10**9},
        {"time": [f"2025-03-01 14:00:{10 + t:09.6f}" for t in UNEVEN]},
        {"time": [f"14:00:{10 + t:09.6f}" for t in UNEVEN]},
        {"": COUNT, "time": UNEVEN, "label": ["a"] * len(TIME)},
    ],
    ids=lambda clock: next(iter(clock)),
)
def test_every_kind_of_clock_gives_the_same_fit(read, clock):
    assert_replays_the_curve(read({**clock, "x": X, "y": Y}))


@pytest.mark.parametrize("stamps", [NANOSECONDS, 0 * COUNT])
def test_a_ros_joint_state_gives_its_positions(read, stamps):
    received = NANOSECONDS + 10**6 * (COUNT % 3) * stamps.any()
    message = {"header.seq": COUNT, "header.stamp": stamps, "header.frame_id": [""] * len(X)}
    message |= {"name0": ["a"] * len(X), "position0": X, "position1": Y}
    message |= {"velocity0": Y, "velocity1": X, "effort0": X, "effort1": X}
    fields = {f"field.{name}": values for name, values in message.items()}
    assert_replays_the_curve(read({"%time": received, **fields}))


def test_a_ur_log_gives_its_joints_and_asks_when_it_holds_more(read):
    log = {"timestamp": 86_312.5 + UNEVEN, "actual_q_0": X, "actual_q_1": Y, "actual_qd_0": X}
    assert_replays_the_curve(read(log, separator=" "))
    log |= {"target_q_0": X, "target_q_1": Y}
    with pytest.raises(InputError, match=r"columns='actual_q_\*'"):
        read(log, separator=" ")
    assert_replays_the_curve(read(log, "actual_q_*", separator=" "))


@pytest.mark.parametrize(
    "rates",
    [("vx", "ay"), ("x_vel", "acc_y"), ("dx", "y_dot"), ("toolVel1", "tau_J1"), ("u [m/s]", "dt")],
)
def test_named_derivatives_are_not_positions(read, rates):
    assert read({"t": UNEVEN, "x": X, "y": Y, **dict.fromkeys(rates, X)}).names == ("x", "y")


def test_derivatives_are_known_by_their_values_but_a_circle_is_a_movement(read):
    rates = np.gradient([X, Y], UNEVEN, axis=1)
    columns = {"t": UNEVEN, "c1": X, "c2": Y, "c3": rates[0], "c4": rates[1]}
    with pytest.raises(InputError, match=r"as in columns=\['c1', 'c2'\]"):
        read(columns)
    assert len(read(columns, "c*").names) == 4
    helix = {"t": UNEVEN, "x": np.sin(UNEVEN), "y": np.cos(UNEVEN), "z": UNEVEN, "grip": 0 * X + 1}
    assert len(read(helix).names) == 4


@pytest.mark.parametrize("pattern", ["{}_quat", "q_RS_{} []", "quat[{}]"])
def test_a_quaternion_is_found_wherever_its_names_put_the_axis(read, pattern):
    parts = {pattern.format(p): part for p, part in zip("xyzw", (QX, QY, QZ, QW), strict=True)}
    assert angle_between(read({"t": UNEVEN, **parts}).orientation, twist(UNEVEN)) < 1e-9


def test_axes_named_like_accelerations_are_positions(read):
    assert read({"t": UNEVEN, "A1": X, "A2": Y}).names == ("A1", "A2")


@pytest.mark.parametrize("stem", ["q", "Q_", "quat.", "field.pose.orientation.", "rot_", ""])
@pytest.mark.parametrize("order", ["wxyz", "xyzw"])
def test_quaternions_in_any_order_and_of_any_sign_give_the_same_replay(read, stem, order):
    signs = np.random.default_rng(0).choice([-1, 1], len(TIME))
    parts = {"w": QW, "x": QX, "y": QY, "z": QZ}
    demo = read({"t": UNEVEN, "px": X, "py": Y, **{stem + p: signs * parts[p] for p in order}})
    assert_replays_the_curve(demo)
    assert angle_between(DMP.fit(demo).rollout().orientation, twist(TIME)) < 1e-4


def test_numbered_columns_are_joints_unless_they_are_a_quaternion(read):
    assert read({"t": UNEVEN, "q0": X, "q1": Y, "q2": X, "q3": Y}).orientation is None
    columns = {"t": UNEVEN, "q0": QX, "q1": QY, "q2": QZ, "q3": QW}
    with pytest.raises(InputError, match="which part is the scalar"):
        read(columns)
    demo = read(columns, quaternion={"x": "q0", "y": "q1", "z": "q2", "w": "q3"})
    assert angle_between(demo.orientation, twist(UNEVEN)) < 1e-9


def test_a_file_with_no_header_asks_which_columns_to_use(read):
    columns = dict(enumerate([UNEVEN, X, Y, *np.gradient([X, Y, X, Y], UNEVEN, axis=1)]))
    with pytest.raises(InputError, match="say which columns to use"):
        read(columns, header=False)
    assert_replays_the_curve(read(columns, [1, 2], header=False))
    assert read(columns, [0, 1], dt=0.01, header=False).position.shape == (201, 2)


def test_columns_are_chosen_by_name_in_the_order_given(read):
    assert_replays_the_curve(read({"t": UNEVEN, "Y": Y, "junk": X, "X": X}, ["x", "y"]))


def test_a_spreadsheet_and_a_german_csv_read_like_a_plain_file(read, tmp_path):
    def german(lines):
        return ["Aufnahme 3", "", *(line.replace(".", ",") for line in lines)]

    assert_replays_the_curve(read({"t": UNEVEN, "x": X, "y": Y}, separator=";", edit=german))
    book = openpyxl.Workbook()
    for row in [["Take 3"], ["time", "x", "y"], ["ms", "m", "m"], *np.c_[UNEVEN * 1e3, X, Y]]:
        book.active.append(list(row))
    book.save(tmp_path / "demo.xlsx")
    assert_replays_the_curve(Trajectory.read(tmp_path / "demo.xlsx"))


def test_a_message_that_came_twice_is_read_once(read):
    demo = read({"t": UNEVEN, "x": X, "y": Y}, edit=lambda lines: lines[:50] + lines[49:])
    assert len(demo) == len(UNEVEN)


def test_an_angle_that_wraps_round_is_joined_up_but_a_switch_is_not(read):
    yaw, gripper = 2.5 + 2 * X, 360.0 * (X > 0.5)
    demo = read({"t": UNEVEN, "yaw": (yaw + np.pi) % (2 * np.pi) - np.pi, "grip": gripper})
    np.testing.assert_allclose(demo.position, np.c_[yaw, gripper])


def test_a_gap_is_refused_with_its_line_unless_it_may_be_bridged(read):
    def cut(lines):
        return lines[:80] + lines[110:]

    with pytest.raises(InputError, match=r"line 81: there is a gap of 0.3"):
        read({"t": UNEVEN, "x": X, "y": Y}, edit=cut)
    replay = DMP.fit(read({"t": UNEVEN, "x": X, "y": Y}, edit=cut, max_gap=0.4)).rollout()
    np.testing.assert_allclose(replay.position, curve(replay.time), atol=1e-3)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"t": [0, 0.1, 0.2], "x": [1, "", 3]}, "line 3, column 'x': the cell is empty"),
        ({"t": [0, 0.1, 0.2], "x": [1, "nan", 3]}, "line 3, column 'x': 'nan' is not a number"),
        ({"t": [0, 0.1], "x": [1, 2], "y": ["", ""]}, "line 2, column 'y': the cell is empty"),
        ({"t": [0, 0.1], "x": [1, 2], "lift": ["0.5 mm"] * 2}, "'0.5 mm' is not a number"),
        ({"t": np.r_[0:20:0.01, 20.7:40:0.01], "x": np.zeros(3930)}, "line 2002: there is a gap"),
        ({"t": UNEVEN, "rot0": QX, "rot1": QY, "rot2": QZ, "rot3": QW}, "which part is the scalar"),
        ({"t": [0, 0.2, 0.1], "x": [1, 2, 3]}, "line 4: the time goes back"),
        ({"t": [0, 0, 0.1, 0.1], "x": [1, 2, 3, 4]}, "line 3: the time repeats"),
        ({"t": COUNT * 10, "x": X}, "give time_unit="),
        ({"x": X, "y": Y}, "name one with time=, or give the step"),
        ({"t": [0], "x": [1]}, "needs at least 2"),
        ({"t": UNEVEN, "qx": QX, "qy": QY, "qz": QZ}, r"lacks \['qw'\]"),
        ({"t": [0, 1], "qw": [1, 0], "qx": [0, 0], "qy": [0, 0], "qz": [0, 0]}, "line 3.*length 0"),
    ],
)
def test_a_doubtful_recording_is_refused_with_its_cause(read, columns, message):
    with pytest.raises(InputError, match=message):
        read(columns)


@pytest.mark.parametrize("derivatives", [False, True])
def test_a_written_trajectory_reads_back_the_same(tmp_path, derivatives):
    rollout = DMP.fit(pose_demo()).rollout(dt=0.004)
    rollout.write(tmp_path / "play.csv", derivatives=derivatives)
    again = Trajectory.read(tmp_path / "play.csv")
    assert again.names == ("x", "y")
    np.testing.assert_array_equal(again.time, rollout.time)
    np.testing.assert_array_equal(again.position, rollout.position)
    assert angle_between(again.orientation, rollout.orientation) < 1e-12
    np.testing.assert_allclose(again.velocity, rollout.velocity, atol=1e-3)
    np.testing.assert_allclose(again.angular_velocity, rollout.angular_velocity, atol=1e-3)
    assert ("x_velocity" in (tmp_path / "play.csv").read_text()) == derivatives


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 1], [1, 2, 3]), r"time\[2\] is 1.0, after 1.0"),
        (([0, 1], [[1, 2, 3]]), r"shape \(1, 3\), but needs 2 rows"),
        (([0, 1], [1, np.nan]), r"position\[1, 0\] is nan"),
        (([0, 1], [1, 2], np.eye(4)[:2]), "give a scipy.spatial.transform.Rotation"),
        (([0, 1], [1, 2], Rotation.identity(3)), "needs 2 rotations"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Trajectory(*arguments)
