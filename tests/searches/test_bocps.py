import numpy as np
import pytest

import manyways as mw
from manyways.tasks import Throw
from manyways.testing import check_search


def test_it_keeps_the_rules_of_a_search():
    check_search(mw.BOCPS(), trials=30)


def test_it_beats_creps_on_the_throw_by_150_episodes():
    regrets = []
    for search in (mw.BOCPS(), mw.CREPS()):
        task = Throw(noise=0.02, paper_start=isinstance(search, mw.CREPS))
        study = mw.Study(task.problem, search, seed=0)
        study.run(task, 150)
        regrets.append(task.regret(study.policy()))
    assert regrets[0] < regrets[1] / 2


@pytest.mark.parametrize(("noise", "ratio"), [("constant", (0.99, 1.01)), ("input", (10, np.inf))])
def test_noise_depends_on_the_input_only_when_asked(noise, ratio):
    study = mw.Study(mw.Problem({"x": (0, 1)}), mw.BOCPS(noise=noise, clip=None), seed=0)
    for x, draw in zip(
        np.linspace(0, 1, 60), np.random.default_rng(0).normal(size=60), strict=True
    ):
        study.add([x], np.sin(5 * x) + 0.01 * 20**x * draw)
    variances = study.policy().model.outcomes.noise[0]
    assert ratio[0] <= variances[-1] / variances[0] <= ratio[1]


@pytest.mark.parametrize("bad", [{"kappa": -1}, {"noise": "loud"}, {"clip": 0}, {"clip": "no"}])
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(mw.InputError, match=next(iter(bad))):
        mw.BOCPS(**bad)
