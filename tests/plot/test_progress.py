import numpy as np
import pytest

import manyways as mw
from manyways import plot
from tests.plot.known import labelled, scripted_study, way
from tests.toy import SQUARE, bowl, toy_study


def test_the_learning_curve_marks_failures_and_penalties_and_leaves_out_discards(ax):
    study = toy_study()
    study.run(lambda trial: {3: np.nan, 8: np.nan, 5: -1e9}.get(trial.id, trial.id), 40)
    study.discard(39)
    study.ask()
    assert plot.learning_curve(study, ax=ax) is ax
    assert labelled(ax, "2 failed").get_offsets()[:, 0].tolist() == [3, 8]
    assert labelled(ax, "1 off the scale").get_offsets()[:, 0].tolist() == [5]
    assert ax.collections[0].get_offsets()[:, 1].max() == 38
    trials, medians = labelled(ax, "median").get_data()
    assert np.interp(25, trials, medians) == 25
    assert -10 < ax.get_ylim()[0] < 0


def test_each_way_is_drawn_over_time_with_the_change_of_lead(ax):
    def ways(results):
        late = [way(4, [0.8, 0.8], results / 50)] * (results > 20)
        return [way(1, [0.2, 0.2], 1.0), *late]

    plot.ways_over_time(scripted_study(SQUARE, bowl, 80, ways), ax=ax)
    results, rewards = labelled(ax, "way 4").get_data()
    assert rewards == pytest.approx(np.where(results > 20, results / 50, np.nan), nan_ok=True)
    [[(change, _), _]] = labelled(ax, "new lead").get_segments()
    assert change == pytest.approx(50, abs=4)


@pytest.mark.parametrize("draw", [plot.learning_curve, plot.landscape])
def test_a_study_with_no_result_says_so(draw, ax):
    assert "no trial has" in draw(toy_study(), ax=ax).texts[0].get_text()


@pytest.mark.parametrize(
    "draw", [plot.learning_curve, plot.landscape, plot.ways_over_time, plot.policy_lines]
)
def test_the_wrong_kind_of_thing_is_refused_with_the_right_one(draw):
    with pytest.raises(mw.InputError, match="a str cannot be drawn here; give .*Study"):
        draw("throw.study")
