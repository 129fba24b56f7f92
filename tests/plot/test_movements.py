import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from manyways import DMP, InputError, Trajectory
from manyways.plot import movement_lines, movement_paths
from tests.primitives.shapes import TIME, curve, pose_demo, twist

DEMO = pose_demo()
FITTED = DMP.fit(DEMO)


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_dimension_and_each_axis_of_turning_has_a_panel():
    slow = FITTED.rollout(duration=3)
    panels = movement_lines(DEMO, {"slow": slow, "others": FITTED.rollout_many(duration=[1, 2])})
    assert [ax.get_ylabel() for ax in panels[:3]] == ["x", "y", "turn x (rad)"]
    assert legend_of(panels[0]) == ["demonstration", "slow", "others"]
    np.testing.assert_array_equal(
        panels[1].lines[1].get_xydata(), np.c_[slow.time, slow.position[:, 1]]
    )
    turn = [ax.lines[0].get_ydata()[-1] for ax in panels[2:]]
    assert turn == pytest.approx((twist(TIME)[-1] * twist(TIME)[0].inv()).as_rotvec())


def test_velocities_are_drawn_on_the_axes_given():
    demo, axes = Trajectory(TIME, curve(TIME), names=["$a", "b$"]), Figure().subplots(2)
    assert movement_lines(demo, quantity="velocity", axes=axes) == list(axes)
    assert axes[0].lines[0].get_ydata().max() == pytest.approx(1.875 / 2, rel=1e-3)
    assert axes[0].get_ylabel() == r"\$a /s"


def test_paths_are_drawn_to_scale_in_the_plane_named():
    ax = movement_paths([DEMO, DEMO], FITTED.rollout(), ["y", "x"])
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), DEMO.position[:, ::-1])
    assert legend_of(ax) == ["demonstration", "rollout"]
    assert ax.get_aspect() == 1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: movement_lines(DEMO, FITTED), r"dmp.rollout\(\)"),
        (lambda: movement_lines([]), "nothing to draw"),
        (lambda: movement_lines(DEMO, quantity="jerk"), "use one of position"),
        (lambda: movement_lines(DEMO, axes=Figure().subplots(2)), "there are 2 axes"),
        (lambda: movement_lines(DEMO, Trajectory(TIME, TIME)), "same sizes"),
        (lambda: movement_paths(DEMO, dimensions=["x", "z"]), "name two of"),
    ],
)
def test_what_cannot_be_drawn_is_named(draw, message):
    with pytest.raises(InputError, match=message):
        draw()
