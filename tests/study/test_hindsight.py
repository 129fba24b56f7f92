import numpy as np
import pytest

import manyways as mw
from tests.toy import SQUARE, bowl, toy_study


def test_past_policies_are_those_that_the_study_had_then():
    study, then = mw.Study(SQUARE, mw.Mixture(), seed=0), {}

    def noisy(trial):
        return np.random.default_rng(trial.seed).normal(bowl(trial), 0.01)

    for until in (256, 512, 768, 900):
        study.run(noisy, until=until)
        then[until] = study.policy()().tolist()
    assert {used: policy().tolist() for used, policy in study.policies(4)} == then


@pytest.mark.parametrize("count", [1, 2, 5, 20, 100])
def test_looking_back_often_gives_what_looking_once_does(count):
    watched, unseen = toy_study(), toy_study()
    for study in (watched, unseen):
        study.fail(study.ask())
    for until in range(2, 40):
        for study in (watched, unseen):
            study.run(bowl, until=until)
            if until == 20:
                study.discard(7)
        watched.policies(count if until % 9 else 3 * count)
    often, once = ([(n, *policy()) for n, policy in s.policies(count)] for s in (watched, unseen))
    assert often == once
    assert min(count, 37) / 2 <= len(once) <= count
    assert once[-1] == (39, *unseen.policy()())


def test_looking_back_again_repeats_no_step(monkeypatch):
    study, read = toy_study(), []
    study.run(bowl, until=65)
    study.policies()
    study.run(bowl, until=70)
    study.policy()
    update = study.search.update
    monkeypatch.setattr(study.search, "update", lambda s, r: (read.extend(r.ticks), update(s, r)))
    study.policies()
    assert read == [64, 65, 66, 67]
