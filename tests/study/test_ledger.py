from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import manyways as mw
from tests.toy import SQUARE, bowl, toy_study

LOADED = mw.Problem({"x": (0, 1)}, context={"c": (0, 5)})
AIMED = mw.Problem(
    {"q": (0, 1)}, context={"load": (0, 2), "x": (1, 3), "y": (-1, 1)}, targets={"y": 4, "x": 1}
)


@pytest.fixture(params=["memory", "file"])
def make(request, tmp_path):
    path = tmp_path / "a.study" if request.param == "file" else None
    return lambda problem=SQUARE: toy_study(problem, path=path)


def snapshot(study):
    return pd.DataFrame(study.table()).to_csv()


@pytest.mark.parametrize("reward", [np.nan, np.inf, -np.inf, None, "0.5", [1, 2], 1j])
def test_a_reward_that_is_no_number_names_the_cures_and_leaves_the_trial_pending(make, reward):
    study = make()
    trial = study.ask()
    with pytest.raises(ValueError, match=r"trial 0.*fail\(\).*discard\(\)"):
        study.tell(trial, reward)
    assert study.pending() == [trial]


@pytest.mark.parametrize("reward", [2, np.float32(2), np.int64(2), np.array([2.0]), mw.Result(2)])
def test_any_kind_of_number_is_a_reward(make, reward):
    study = make()
    study.tell(study.ask().id, reward)
    assert study.table()["reward"].tolist() == [2.0]


def test_the_same_result_again_is_harmless_and_another_points_to_correct(make):
    study = make()
    trial = study.ask()
    study.tell(trial, 1.5)
    before = snapshot(study)
    study.tell(trial, 1.5)
    for other in (lambda: study.tell(trial, 2.5), lambda: study.fail(trial, "late")):
        with pytest.raises(ValueError, match="correct"):
            other()
    assert snapshot(study) == before


def test_what_really_ran_reaches_the_table_and_the_search(make):
    study = make(LOADED)
    study.tell(study.ask([2.0]), 1.0, params={"x": 0.48}, context=[2.3])
    assert study.policy()([1.0]) == pytest.approx([0.48])
    assert study.search.latest.contexts[0] == pytest.approx([2.3 / 5])
    assert (study.table()["x"][0], study.table()["c"][0], study.pending()) == (0.48, 2.3, [])


def test_a_batch_with_one_bad_reward_records_none(make):
    study = make()
    trials = study.ask_many(3)
    with pytest.raises(ValueError, match="trial 2"):
        study.tell_many(trials, np.array([1.0, 2.0, np.nan]))
    assert len(study.pending()) == 3
    study.tell_many([trials[2], 0, trials[1]], [3, 1, mw.Result(2, info={"video": "b.mp4"})])
    assert study.table()["reward"].tolist() == [1, 2, 3]
    assert study.table()["info"] == ["", '{"video": "b.mp4"}', ""]


@pytest.mark.parametrize("trial", [1, -1, "0", 0.0, True, None])
def test_an_unknown_trial_is_refused(make, trial):
    study = make()
    study.ask()
    with pytest.raises(ValueError, match="trial"):
        study.tell(trial, 1.0)


def test_another_studys_trial_is_refused():
    mine = toy_study()
    mine.ask()
    with pytest.raises(ValueError, match="another study"):
        mine.tell(toy_study(seed=1).ask(), 1.0)


def test_the_search_forgets_what_is_corrected_or_discarded(make):
    study = make()
    study.run(bowl, 5)
    rewards = study.table()["reward"]
    study.correct(1, 1000.0)
    assert study.policy().optima()[0].reward == 1000
    study.correct(1, rewards[1])
    study.discard(3, "glitch")
    study.ask()
    assert study.search.latest.rewards.tolist() == rewards[[0, 1, 2, 4]].tolist()
    assert study.status()["finished"] == 4


def test_a_failed_or_discarded_trial_can_be_given_a_result(make):
    study = make()
    failed, dropped = study.ask_many(2)
    study.fail(failed, "hit the table")
    study.discard(dropped)
    assert study.table()["reason"] == ["hit the table", ""]
    with pytest.raises(ValueError, match="no trial succeeded"):
        study.policy()
    study.correct(failed, 1.0)
    study.correct(dropped, 2.0)
    study.ask()
    assert study.search.latest.rewards.tolist() == [1, 2]
    assert study.table()["state"] == ["told", "told", "pending"]


def test_targets_give_the_weighted_squared_miss_in_both_the_users_and_the_searchs_terms(make):
    study = make(AIMED)
    trial = study.ask({"x": 2.0, "y": 0.5, "load": 1.0})
    study.tell(trial, reached={"x": 2.3, "y": 0.4}, cost=0.25)
    expected = -(0.3**2) - 4 * 0.1**2 - 0.25
    assert study.table()["reward"][0] == pytest.approx(expected)
    assert study.table()["reached_y"][0] == 0.4
    study.policy()
    rows = study.search.latest
    miss = rows.reached - rows.contexts @ rows.space.goal_map
    assert -(miss**2).sum() - rows.costs[0] == pytest.approx(expected)


def test_a_result_of_the_wrong_kind_is_refused():
    aimed, plain = toy_study(AIMED), toy_study()
    with pytest.raises(ValueError, match="has targets"):
        aimed.tell(aimed.ask("choose"), -0.1)
    with pytest.raises(ValueError, match="no targets"):
        plain.tell(plain.ask(), reached=[1, 2])


def test_minimised_rewards_keep_the_users_sign(make):
    study = make(mw.Problem({"x": (0, 1)}, minimize=True))
    study.add([0.2], 5.0)
    study.add([0.7], 3.0)
    best = study.policy().optima()[0]
    assert (best["x"], best.reward) == (0.7, 3.0)


def test_added_trials_are_all_kept_or_none_and_keys_stop_doubles(make):
    study = make()
    past = [mw.PastTrial([0.5, 0.5], 3.0, key="r1"), mw.PastTrial([0.5, 0.5], 2.9, key="r2")]
    with pytest.raises(ValueError, match="line 9: parameter 'b' is 7"):
        study.add_many([*past, mw.PastTrial([0, 7], 1.0, where="line 9")])
    assert (study.add_many(past), study.add_many(past)) == ([0, 1], [])
    assert study.table()["reward"].tolist() == [3.0, 2.9]


def test_a_dated_trial_takes_its_place_in_the_past(make):
    study = make()
    study.run(lambda trial: 3.0 + trial.id, 2)
    study.add([0.1, 0.1], 2.0, time=datetime.now() - timedelta(days=1))
    study.add([0.1, 0.1], 1.0, time="2020-05-01T12:00:00Z")
    study.ask()
    assert study.search.latest.rewards.tolist() == [1, 2, 3, 4]
    assert study.search.latest.ticks.tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="future"):
        study.add([0.1, 0.1], 1.0, time=1.7e12)


def test_the_table_has_a_column_for_each_entry_of_a_block(make):
    study = make(mw.Problem({"w": mw.Range(0, 1, size=2), "k": (3, 3)}, context={"c": (0, 1)}))
    trial = study.ask(0.5)
    frame = pd.DataFrame(study.table())
    fixed = ["id", "state", "reward", "reason", "asked_at", "told_at"]
    assert list(frame) == [*fixed, "w[0]", "w[1]", "k", "c"]
    assert frame.iloc[0, 6:].tolist() == [*trial["w"], 3, 0.5]
