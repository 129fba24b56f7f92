import numpy as np
import pytest

import manyways as mw
from manyways import plot
from manyways.plot.style import COLOURS, way_styles
from tests.plot.known import labelled, policy_of, way
from tests.toy import SQUARE

PROBLEM = mw.Problem({"angle": (0, 100)}, {"load": (0, 2), "speed": (10, 20)})
# Way 0 follows the load. Way 1 follows the speed, exists from a load of 0.5, and leads from 1.
POLICY = policy_of(
    PROBLEM,
    way(0, [[0.3], [0.1], [0]], [1, -1, 0]),
    way(1, [[0.8], [0], [0.1]], [1], gate=[0.5001, 1, 0]),
)


def test_each_way_is_a_line_that_ends_where_it_does_and_is_bold_where_it_leads(ax):
    plot.policy_lines(POLICY, context={"load": 0, "speed": 20}, ax=ax)
    loads, first = labelled(ax, "way 0").get_data()
    assert first == pytest.approx(20 + 10 * loads)
    second = labelled(ax, "way 1").get_ydata()
    assert second == pytest.approx(np.where(loads < 0.5, np.nan, 90), nan_ok=True)
    bold = [line.get_ydata() for line in ax.lines if line.get_linewidth() > 2]
    assert np.isnan(bold).tolist() == [(loads > 1).tolist(), (loads <= 1).tolist()]
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((20 - 10, 40 + 10))


def test_a_map_has_the_first_entry_along_the_bottom_and_is_blank_where_its_way_is_missing(ax):
    plot.policy_map(POLICY, "angle", way=1, ax=ax)
    angles = ax.collections[0].get_array()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("load", "speed")
    assert angles.mask[:, 0].all()
    assert angles[[0, -1], -1].tolist() == pytest.approx([70, 90])


def test_what_cannot_be_drawn_names_what_can():
    with pytest.raises(mw.InputError, match=r"way 5 exists nowhere.*\[0, 1\]"):
        plot.policy_map(POLICY, way=5)
    with pytest.raises(mw.InputError, match="use plot.landscape"):
        plot.policy_lines(policy_of(SQUARE, way(0, [0.5, 0.5], 1)))


def test_ways_in_one_figure_never_share_a_colour_and_the_best_keeps_its_own():
    styles = way_styles([7, 1, 13, 2, 1000, 0])
    assert {look["color"] for look in styles.values()} == set(COLOURS)
    assert styles[7] == way_styles([7])[7]
