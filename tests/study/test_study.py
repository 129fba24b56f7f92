import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import manyways as mw
from tests.toy import SQUARE, Toy, bowl, params_of, toy_study

LOADED = mw.Problem({"x": (0, 1)}, context={"temperature": (0, 40), "load": (0, 2)})


def test_a_forgotten_context_is_not_invented():
    study = toy_study(LOADED)
    with pytest.raises(ValueError, match="temperature"):
        study.ask()
    with pytest.raises(ValueError, match=r"'load' is 3.1, outside its range \[0.0, 2.0\]"):
        study.ask([20, 3.1])
    assert study.pending() == []
    assert 0 <= study.ask("choose")["temperature"] <= 40


def test_targets_alone_are_chosen_when_left_out():
    study = toy_study(mw.Problem({"q": (0, 1)}, context={"x": (5, 6)}, targets=["x"]))
    chosen = [study.ask()["x"] for _ in range(5)]
    assert len(set(chosen)) == 5
    assert all(5 <= x <= 6 for x in chosen)


def test_a_batch_takes_a_context_for_each_trial_or_one_for_all():
    study = toy_study(LOADED)
    each = study.ask_many(2, [[1, 2], {"load": 1, "temperature": 3}])
    assert each.contexts.tolist() == [[1, 2], [3, 1]]
    assert study.ask_many(2, [30, 1]).contexts.tolist() == [[30, 1], [30, 1]]
    with pytest.raises(ValueError, match="2 contexts for 3 trials"):
        study.ask_many(3, np.ones((2, 2)))
    with pytest.raises(ValueError, match="100,000"):
        study.ask_many(10**9, "choose")


def test_the_first_trial_is_the_start_to_the_last_digit():
    problem = mw.Problem({"a": (-1, 3), "b": mw.Range(0.1, 7, log=True)}, start=[0.03, 0.7])
    assert toy_study(problem).ask().params.tolist() == [0.03, 0.7]


def test_a_repeated_key_gives_the_same_trial_even_after_reopening(tmp_path):
    first = toy_study(path=tmp_path / "a").ask(key="request 1")
    study = toy_study(path=tmp_path / "a")
    assert study.ask(key="request 1") == first
    assert study.ask(key="request 2").id == 1


def test_changing_a_trials_array_does_not_change_the_study():
    study = toy_study()
    trial = study.ask()
    asked = trial.params.copy()
    trial.params[:] = 9
    assert (params_of(study)[0] == asked).all()


def test_a_trial_travels_with_its_names_and_seed_and_a_study_does_not():
    study = toy_study()
    first, second = study.ask_many(2)
    assert pickle.loads(pickle.dumps(first)) == first
    assert first.seed != second.seed
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(study)


def test_threads_share_a_study(tmp_path):
    study = toy_study(path=tmp_path / "a")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: study.tell(trial := study.ask(), bowl(trial)), range(40)))
    assert study.table()["state"] == ["told"] * 40


@pytest.mark.parametrize("bad", [np.nan, 1.5])
@pytest.mark.parametrize("n", [1, 50])
def test_a_faulty_search_never_reaches_the_machine(bad, n):
    class Faulty(Toy):
        def propose(self, state, contexts, pending):
            return np.full((len(contexts), 2), bad), None

    study = mw.Study(SQUARE, Faulty())
    with pytest.raises(ValueError, match="Faulty proposed"):
        study.ask_many(n)
    assert study.pending() == []


@pytest.mark.parametrize("start", [None, [0.9, 0.1]])
def test_nothing_that_fails_the_check_is_proposed(start):
    def inside(params):
        return np.hypot(params[0] - 0.9, params[1] - 0.1) < 0.04

    study = toy_study(mw.Problem(SQUARE.params, start=start), check=inside)
    study.run(bowl, 60, batch=3)
    assert all(map(inside, params_of(study)))
    assert len(np.unique(params_of(study), axis=0)) >= 55


def test_a_check_that_nothing_passes_is_reported():
    with pytest.raises(ValueError, match="give the problem a start"):
        toy_study(check=lambda params: False).ask()
    with pytest.raises(ValueError, match="fails the check"):
        toy_study(mw.Problem(SQUARE.params, start=[0, 0]), check=lambda params: False)


def test_a_checked_study_refuses_to_ask_without_its_check_but_takes_results(tmp_path):
    trial = toy_study(path=tmp_path / "a", check=lambda params: True).ask()
    study = toy_study(path=tmp_path / "a")
    with pytest.raises(ValueError, match="check="):
        study.ask()
    study.tell(trial, 1.0)
    assert mw.Study.open(tmp_path / "a", Toy(), check=lambda params: True).ask().id == 1


def test_earlier_policies_know_only_earlier_results():
    study = toy_study()
    study.run(lambda trial: float(trial.id), 10)
    best = [(used, policy.optima()[0].reward) for used, policy in study.policies(5)]
    assert best == [(2, 1), (4, 3), (6, 5), (8, 7), (10, 9)]


def test_names_stay_text_in_a_notebook():
    study = toy_study(mw.Problem({"<b>": (0, 1)}))
    study.run(bowl, 2)
    assert "&lt;b&gt;" in study.policy()._repr_html_()
    assert "<b>" in repr(study.policy())


def test_a_pending_trials_key_is_refused_for_another_context():
    study = toy_study(mw.Problem({"a": (0, 1)}, context={"c": (0, 1)}))
    trial = study.ask([0.2], key="k")
    assert study.ask([0.2], key="k") == study.ask("choose", key="k") == trial
    with pytest.raises(ValueError, match=r"key 'k' is trial 0's.*c=0.2"):
        study.ask([0.7], key="k")
