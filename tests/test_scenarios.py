"""Troubles that users of other libraries report, each under default settings."""

import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manyways as mw
from tests.toy import SQUARE, bowl, params_of

LINE = mw.Problem({"x": (0, 1)})
SLOPE = mw.Problem({"x": (0, 1)}, context={"c": (0, 1)})
HIMMELBLAU_PEAKS = [[3, 2], [-2.805118, 3.131312], [-3.77931, -3.283186], [3.584428, -1.848126]]
PUBLISHED = ["PoWER", "SplitMergeEM", "CREPS", "BOCPS"]


@pytest.fixture(params=[None, 100_000], ids=["few trials", "many trials"])
def new_study(request):
    def make(problem=SQUARE, seed=7, **options):
        return mw.Study(problem, seed=seed, budget=request.param, **options)

    return make


@pytest.fixture(params=[None, "Mixture", *PUBLISHED])
def search(request):
    return request.param and getattr(mw, request.param)()


def test_a_policy_follows_a_context_that_the_caller_draws(new_study):
    study = new_study(SLOPE)
    contexts = np.random.default_rng(0).random((60, 1))
    study.run(lambda t: -((t["x"] - 0.2 - 0.6 * t["c"]) ** 2), until=60, contexts=contexts)
    assert_allclose([study.policy()([c])[0] for c in (0.1, 0.9)], [0.26, 0.74], atol=0.05)


def test_what_really_ran_is_recorded(new_study):
    study = new_study(mw.Problem({"x": (0, 1)}, context={"c": (0, 5)}, start=[0.5]))
    study.tell(study.ask([2.0]), 1.0, params=[0.48], context=[2.3])
    table = study.table()
    assert (table["x"][0], table["c"][0], study.pending()) == (0.48, 2.3, [])


RESUME = """
import json, sys
import manyways as mw
study = mw.Study.open(sys.argv[1])
study.run(lambda trial: -float(((trial.params - 0.3) ** 2).sum()), until=60)
print(json.dumps([study.table()[name].tolist() for name in "ab"]))
"""


def test_a_new_process_goes_on_as_an_unbroken_run_does(search, tmp_path):
    whole = mw.Study(SQUARE, search, seed=7)
    whole.run(bowl, until=60)
    with mw.Study(SQUARE, search, tmp_path / "a.study", seed=7) as first:
        first.run(bowl, until=30)
    printed = subprocess.check_output([sys.executable, "-c", RESUME, tmp_path / "a.study"])
    assert_array_equal(np.transpose(json.loads(printed)), params_of(whole))


def test_looking_changes_no_trial(search):
    unseen, watched = (mw.Study(SQUARE, search, seed=7) for _ in range(2))
    unseen.run(bowl, until=40)
    watched.run(bowl, until=40, progress=lambda _: watched.policy())
    assert_array_equal(params_of(watched), params_of(unseen))


def test_a_corrected_typo_leaves_a_good_policy_that_saves_and_loads(search, tmp_path):
    clean, mistyped = (mw.Study(SQUARE, search, seed=7) for _ in range(2))
    for study in (clean, mistyped):
        study.run(bowl, until=59)
    trial = clean.ask()
    clean.tell(trial, bowl(trial))
    mistyped.tell(mistyped.ask(), 1000.0)
    mistyped.correct(trial.id, bowl(trial))
    errors = [np.abs(study.policy()() - 0.3).max() for study in (mistyped, clean)]
    assert errors[0] <= errors[1] + 0.03
    mistyped.policy().save(tmp_path / "policy.json")
    assert_array_equal(mw.Policy.load(tmp_path / "policy.json")(), mistyped.policy()())


def test_untold_trials_are_pending_after_reopening(new_study, tmp_path):
    with new_study(path=tmp_path / "a.study") as study:
        asked = [study.ask(), study.ask()]
    with mw.Study.open(tmp_path / "a.study") as study:
        assert study.pending() == asked
        study.tell_many(asked, [1.0, 2.0])
        assert study.pending() == []


@pytest.mark.parametrize("told", [0, 30])
def test_ten_asks_with_no_tell_differ_and_repeat_for_the_seed(new_study, told):
    def ten():
        study = new_study()
        study.run(bowl, until=told)
        return [tuple(study.ask().params) for _ in range(10)]

    first = ten()
    assert len(set(first)) == 10
    assert first == ten()


def test_the_same_parameters_added_twice_are_both_kept(new_study):
    study = new_study()
    study.add([0.4, 0.4], 3.0)
    study.add([0.4, 0.4], 2.9)
    assert study.table()["reward"].tolist() == [3.0, 2.9]
    assert np.isfinite([study.ask().params, study.policy()()]).all()


def test_a_task_that_only_gives_nan_ends_and_says_so(new_study):
    study, calls = new_study(), []
    study.run(lambda trial: calls.append(trial) or np.nan, until=30)
    assert len(calls) == 30
    assert study.table()["state"] == ["failed"] * 30
    with pytest.raises(ValueError, match="no trial succeeded"):
        study.policy()


def test_a_policy_refuses_a_context_outside_its_range(new_study):
    study = new_study(SLOPE)
    study.tell(study.ask([0.5]), 1.0)
    with pytest.raises(ValueError, match=r"'c' is 1.5, outside its range \[0.0, 1.0\]"):
        study.policy()([1.5])


def test_himmelblau_has_exactly_four_optima():
    def reward(p):
        return -((p[0] ** 2 + p[1] - 11) ** 2) - (p[0] + p[1] ** 2 - 7) ** 2

    found = sorted(o.params.tolist() for o in mw.find_optima(reward, [(-6, 6)] * 2, 5000, seed=7))
    assert_allclose(found, sorted(HIMMELBLAU_PEAKS), atol=0.05)


def test_a_bowl_has_exactly_one_optimum(new_study):
    study = new_study()
    study.run(bowl, until=100)
    [only] = study.policy().optima()
    assert_allclose(only.params, 0.3, atol=0.02)


def test_a_moving_optimum_is_followed_with_no_drift_given(new_study):
    study, rng = new_study(LINE), np.random.default_rng(0)
    study.run(lambda t: rng.normal(-((t["x"] - 0.2 - 0.003 * t.id) ** 2), 0.005), until=200)
    assert abs(study.policy()()[0] - 0.8) < 0.1


def test_the_search_keeps_out_of_where_trials_fail(new_study):
    def task(trial):
        if trial["a"] > 0.7:
            raise mw.TrialFailed("collision")
        return -float(((trial.params - [0.6, 0.5]) ** 2).sum())

    study = new_study()
    study.run(task, until=100)
    assert study.table()["state"][50:].count("failed") < 10
    assert_allclose(study.policy()(), [0.6, 0.5], atol=0.05)


@pytest.mark.parametrize(
    "task",
    [
        lambda trial: 1e12 * bowl(trial),
        lambda trial: 1e12 + bowl(trial),
        lambda trial: 1e-12 * bowl(trial),
        lambda trial: -1e9 if trial.id == 12 else bowl(trial),
    ],
    ids=["huge", "offset", "tiny", "one penalty"],
)
def test_the_scale_of_rewards_does_not_matter(new_study, task):
    study = new_study()
    study.run(task, until=80)
    assert_allclose(study.policy()(), 0.3, atol=0.05)


def test_equal_rewards_keep_the_search_exploring(new_study):
    study = new_study()
    study.run(lambda trial: 1.0, until=80)
    assert (params_of(study)[40:].std(axis=0) > 0.15).all()


def test_an_optimum_on_a_bound_is_reached(new_study):
    study = new_study(LINE)
    study.run(lambda trial: 3 * trial["x"], until=60)
    assert study.policy()()[0] >= 0.99


def test_200_parameters_near_a_bound_give_points_in_bounds(new_study):
    study = new_study(mw.Problem({"w": mw.Range(0, 1, size=200)}, start=[0.01] * 200, spread=0.3))
    params = study.ask_many(5).params
    assert ((params >= 0) & (params <= 1)).all()
    assert len(np.unique(params, axis=0)) == 5


def test_the_first_trial_is_the_start_and_the_next_are_centred_on_it(new_study):
    study = new_study(mw.Problem({"a": (0, 1), "b": (0, 1)}, start=[0.03, 0.5], spread=0.01))
    params = np.array([study.ask().params for _ in range(11)])
    assert params[0].tolist() == [0.03, 0.5]
    assert_allclose(params[1:].mean(axis=0), [0.03, 0.5], atol=0.01)
    assert np.abs(params - params[0]).max() < 0.05


def test_15000_past_results_lead_to_a_good_policy_and_an_ask(new_study):
    study = new_study(mw.Problem({"w": mw.Range(0, 1, size=8)}))
    points = np.random.default_rng(0).random((15_000, 8))
    study.add_many(mw.PastTrial(point, -((point - 0.3) ** 2).sum()) for point in points)
    assert study.ask().id == 15_000
    assert_allclose(study.policy()(), 0.3, atol=0.1)
