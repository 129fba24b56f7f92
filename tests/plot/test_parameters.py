import numpy as np
import pytest

import manyways as mw
from manyways import plot
from manyways.plot.entries import pick_entries
from manyways.plot.surface import GRID, surface
from manyways.plot.trials import Finished
from tests.plot.known import labelled, policy_of, scripted_study, way
from tests.toy import SQUARE, bowl


def ring_of(ax):
    return max((line.get_xydata() for line in ax.lines), key=len)


def test_a_way_is_drawn_in_the_users_units_with_two_deviations_on_a_log_axis(ax):
    problem = mw.Problem({"gain": mw.Range(1, 1e4, log=True), "angle": (0, 90)})
    study = scripted_study(problem, lambda trial: trial["angle"], 40, [way(2, [0.5, 0.2], 1.0)])
    plot.landscape(study, ax=ax)
    assert (ax.get_xlabel(), ax.get_xscale(), ax.get_ylabel()) == ("gain", "log", "angle")
    assert labelled(ax, "way 2").get_xydata()[0] == pytest.approx([100, 18])
    assert ring_of(ax).min(axis=0) == pytest.approx([10**1.6, 9])
    assert ring_of(ax).max(axis=0) == pytest.approx([10**2.4, 27])


def test_many_parameters_are_sliced_along_the_two_that_matter_most(ax):
    problem = mw.Problem({"fixed": (1, 1), "w": mw.Range(0, 1, size=4)})
    study = scripted_study(problem, bowl, 40, [way(0, [0.3] * 4, 0, bends=np.array([1, 9, 2, 5]))])
    plot.landscape(study, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("w[1]", "w[3]")
    with pytest.raises(mw.InputError, match=r"'fixed' is no parameter that varies.*w\[0\]"):
        plot.landscape(study, "fixed")
    with pytest.raises(mw.InputError, match="two different names"):
        plot.landscape(study, "w[0]", "w[0]")


def test_the_view_closes_in_on_a_narrow_search(ax):
    study = mw.Study(mw.Problem(SQUARE.params, start=[0.3, 0.3], spread=0.002), mw.PoWER(), seed=0)
    study.run(bowl, 60)
    plot.landscape(study, ax=ax)
    assert 0.28 < ax.get_xlim()[0] < study.table()["a"].min()


def estimate(study, context=None):
    trials, policy = Finished.of(study.problem, study.table()), study.policy()
    context = trials.context_or_typical(context)
    view = pick_entries(study.problem.param_box, [None, None])
    return surface(trials, view, policy, policy.optima(context), context)


A, B = np.meshgrid(*[np.linspace(0, 1, GRID)] * 2)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_spline_follows_the_true_reward_and_is_blank_where_trials_fail(sign):
    def task(trial):
        return np.nan if trial["a"] > 0.8 else sign * np.sin(5 * trial["a"]) * trial["b"]

    problem = mw.Problem(SQUARE.params, minimize=sign < 0)
    rewards = estimate(scripted_study(problem, task, 600, [way(0, [0.3, 1], 1)], batch=600))
    assert np.nanmax(np.abs(rewards - sign * np.sin(5 * A) * B)) < 0.1
    assert np.isnan(rewards[A > 0.9]).all()
    assert not np.isnan(rewards[A < 0.7]).any()


def test_a_slice_in_a_context_shows_the_peak_of_that_context():
    problem = mw.Problem(SQUARE.params, {"c": (0, 1)}, minimize=True)
    sliding = way(0, [[0.5, 0.5], [0.25, 0]], [-2], bends=2.0)
    rewards = estimate(scripted_study(problem, lambda _: 9.0, 200, [sliding]), [1.0])
    assert rewards == pytest.approx(2 + (A - 0.75) ** 2 + (B - 0.5) ** 2)


def test_a_gaussian_process_shows_its_own_mean_for_the_context():
    study = mw.Study(mw.Problem(SQUARE.params, {"c": (0, 1)}, minimize=True), mw.BOCPS(), seed=0)
    for a, b, c in np.random.default_rng(0).random((60, 3)):
        study.add([a, b], (a - c) ** 2 + b, context=[c])
    assert estimate(study, [0.3]) == pytest.approx((A - 0.3) ** 2 + B, abs=0.05)


def test_tolerances_are_drawn_tightest_first_and_say_why_one_has_no_number(ax):
    ranges = {"loose": (0, 10), "tight": (0, 10), "idle": (0, 1), "top": (0, 1)}
    problem = mw.Problem(ranges | {"gear": mw.Range(0, 4, step=1)})
    best = way(0, [0.5, 0.2, 0.5, 1, 0.5], 1, bends=np.array([50, 200, 0, 1, 100]))
    plot.tolerances(policy_of(problem, best).optima()[0], 1.0, ax=ax)
    rows = zip(ax.get_yticklabels(), ax.child_axes[0].get_yticklabels(), strict=True)
    assert [f"{name.get_text()} {text.get_text()}" for name, text in rows] == [
        "tight 2 ±1",
        "gear 2, this step only",
        "loose 5 ±2",
        "top 1, at its bound",
        "idle 0.5, no limit seen",
    ]
    assert [bar.get_width() for bar in ax.containers[1]] == pytest.approx([0.2, 0, 0.4, 0, 0])
