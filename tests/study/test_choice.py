import numpy as np
import pytest

import manyways as mw
from manyways.study import choice
from manyways.study.handover import Handover
from tests.toy import SQUARE, Toy, bowl, params_of, toy_study

SWITCH = 50


@pytest.fixture
def early_switch(monkeypatch):
    monkeypatch.setattr(choice, "MANY_TRIALS", SWITCH)


def two_hills(trial):
    near = np.exp(-((trial.params - [[0.25, 0.3], [0.75, 0.7]]) ** 2).sum(axis=1) / 0.04)
    return float(near @ [1.0, 0.8])


def kind_of(study):
    return type(study.policy().model).__name__


@pytest.mark.parametrize(
    ("problem", "budget", "kind"),
    [
        (SQUARE, None, Handover),
        (SQUARE, 100, Handover),
        (SQUARE, 3000, mw.Mixture),
        (mw.Problem({"w": mw.Range(0, 1, size=200)}), None, mw.Mixture),
    ],
)
def test_the_default_follows_the_budget_and_the_size(problem, budget, kind):
    assert type(mw.Study(problem, budget=budget).search) is kind


def test_ways_keep_their_labels_through_the_handover(early_switch):
    study = mw.Study(SQUARE, seed=1)
    study.run(two_hills, until=SWITCH - 1)
    before = study.policy().optima()
    assert kind_of(study) == "Landscape"
    study.run(two_hills, until=600)
    assert kind_of(study) == "Experts"
    assert len(before) == 2
    for way in before:
        np.testing.assert_allclose(study.policy()(way=way.label), way.params, atol=0.05)


def test_a_study_resumes_exactly_on_either_side_of_the_handover(early_switch, tmp_path):
    whole = mw.Study(SQUARE, seed=2)
    whole.run(bowl, until=80)
    for until in (30, SWITCH, 60, 80):
        with mw.Study(SQUARE, path=tmp_path / "a.study", seed=2) as parts:
            parts.run(bowl, until=until)
            resumed = params_of(parts)
    np.testing.assert_array_equal(resumed, params_of(whole))


def test_a_correction_after_the_handover_keeps_what_was_learned_since(early_switch):
    study = mw.Study(SQUARE, seed=3)
    study.run(bowl, until=500)
    study.correct(5, float(study.table()["reward"][5]) - 1e-9)
    assert kind_of(study) == "Experts"
    np.testing.assert_allclose(study.policy()(), 0.3, atol=1e-3)


def test_added_trials_do_not_bring_the_handover_on(early_switch):
    study = mw.Study(SQUARE, seed=4)
    for point in np.random.default_rng(0).random((2 * SWITCH, 2)):
        study.add(point, -((point - 0.3) ** 2).sum())
    study.run(bowl, until=3)
    assert kind_of(study) == "Landscape"


def test_the_handover_needs_no_success(early_switch):
    study = mw.Study(SQUARE, seed=5)
    study.run(lambda trial: np.nan, until=SWITCH + 5)
    study.run(bowl, until=600)
    np.testing.assert_allclose(study.policy()(), 0.3, atol=0.02)


def test_a_later_budget_changes_no_trial(tmp_path):
    whole = mw.Study(SQUARE, seed=6, budget=15)
    whole.run(bowl, until=25)
    for budget, until in ((9000, 0), (15, 15), (9000, 25)):
        with mw.Study(SQUARE, path=tmp_path / "a.study", seed=6, budget=budget) as parts:
            parts.run(bowl, until=until)
    np.testing.assert_array_equal(params_of(parts := mw.Study.open(parts.path)), params_of(whole))
    assert parts.budget == 9000


def test_a_new_search_is_not_given_the_old_ones_notes(tmp_path):
    class Successor(Toy):
        pass

    with toy_study(path=tmp_path / "a.study") as study:
        study.run(bowl, until=5)
    study = mw.Study.open(study.path, Successor())
    study.run(bowl, until=7)
    assert np.isnan(study.search.latest.notes[:, 0]).tolist() == [True] * 5 + [False]
