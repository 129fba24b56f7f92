import numpy as np
import pytest

import manyways as mw
from tests.toy import bowl, toy_study

LOADED = mw.Problem({"x": (0, 1)}, context={"c": (0, 100)})


def test_until_counts_told_and_failed_trials_but_not_added_ones():
    def task(trial):
        if trial.id % 2:
            raise mw.TrialFailed("collision")
        return 1.0

    study, counts = toy_study(), []
    study.add([0.5, 0.5], 1.0)
    study.run(task, 4, progress=counts.append)
    study.run(task, 5, batch=8, progress=counts.append)
    assert counts == [1, 2, 3, 4, 5]
    assert study.table()["reason"] == ["", "collision"] * 3


@pytest.mark.parametrize("value", [np.nan, -np.inf, mw.Result(np.nan)])
def test_a_task_that_only_gives_nan_fails_each_trial_and_stops(value):
    study = toy_study()
    study.run(lambda trial: value, 30)
    assert study.table()["state"] == ["failed"] * 30
    with pytest.raises(ValueError, match="no trial succeeded"):
        study.policy()


def test_a_task_that_forgets_to_return_stops_the_run():
    study = toy_study()
    with pytest.raises(ValueError, match="None"):
        study.run(lambda trial: None, 30)
    assert study.table()["state"] == ["pending"]


def test_an_error_leaves_its_trial_pending_which_is_repeated_only_on_request():
    study, ran = toy_study(), []

    def task(trial):
        ran.append(trial.id)
        return 1 / (len(ran) - 2)

    with pytest.raises(ZeroDivisionError):
        study.run(task, 4, batch=3)
    assert study.table()["state"] == ["told", "pending", "discarded"]
    with pytest.warns(UserWarning, match=r"\[1\] were left pending"):
        study.run(task, 2)
    study.run(task, 3, retry_pending=True)
    assert ran == [0, 1, 3, 1]


def test_a_plan_of_contexts_resumes_midway_and_a_stream_goes_on():
    study = toy_study(LOADED)
    study.run(bowl, 2, contexts=[10, 20, 30, 40])
    study.run(bowl, 4, contexts=[10, 20, 30, 40], batch=2)
    study.run(bowl, 5, contexts=iter([50, 60]))
    study.run(bowl, 7, contexts={"c": 70})
    assert study.table()["c"].tolist() == [10, 20, 30, 40, 50, 70, 70]
    with pytest.raises(ValueError, match="ran out with 2 trials to go"):
        study.run(bowl, 10, contexts=[80])
    assert study.status()["told"] == 8


@pytest.mark.parametrize("options", [{"until": -1}, {"workers": 0}, {"batch": 1.5}, {"timeout": 0}])
def test_bad_options_are_refused_before_any_trial(options):
    study = toy_study()
    with pytest.raises(ValueError, match=next(iter(options))):
        study.run(bowl, **{"until": 3, **options})
    assert study.status()["trials"] == 0
