import numpy as np
import pytest
from scipy.stats import entropy

import manyways as mw
from manyways.policies.experts import context_features
from manyways.searches.creps import sample_weights
from manyways.tasks.throw import Throw


def test_the_weights_meet_the_optimality_conditions_of_the_primal_problem():
    rng = np.random.default_rng(0)
    features, rewards = context_features(rng.random((30, 1))), rng.normal(size=30)
    weights = sample_weights(features, rewards, 0.4)
    assert entropy(weights, np.ones(30)) == pytest.approx(0.4, abs=1e-4)
    assert weights @ features == pytest.approx(features.mean(axis=0), abs=1e-4)
    terms, misfit, *_ = np.linalg.lstsq(np.column_stack([rewards, features]), np.log(weights))
    assert terms[0] > 0
    assert misfit == pytest.approx(0)


def test_it_learns_a_mean_that_bends_with_the_context():
    study = mw.Study(mw.Problem({"x": (0, 1)}, {"c": (-1, 1)}), mw.CREPS(), seed=0)
    study.run(lambda trial: trial["c"] - (trial["x"] - 0.3 - 0.4 * trial["c"] ** 2) ** 2, 300)
    for context in (-0.9, 0.0, 0.5):
        [optimum] = study.policy().optima([context])
        assert optimum["x"] == pytest.approx(0.3 + 0.4 * context**2, abs=0.02)
        assert optimum.reward == pytest.approx(context, abs=0.01)


def test_on_the_throw_it_beats_its_starting_policy_within_250_episodes():
    throw, regrets = Throw(paper_start=True), []
    for seed in range(5):
        study = mw.Study(throw.problem, mw.CREPS(), seed=seed)
        study.run(throw, 250)
        regrets.append(throw.regret(study.policy()))
    assert np.median(regrets) < throw.regret(lambda target: throw.problem.start)
