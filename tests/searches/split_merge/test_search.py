import numpy as np
import pytest
from scipy.stats import multivariate_normal

import manyways as mw
from manyways.searches.split_merge.algorithm import Settings, advance
from manyways.tasks.darts import Darts

SQUARE = {"x": (0, 1), "y": (0, 1)}
COVARIANCES = np.array([np.eye(2) * 0.02, np.eye(2) * 0.05])


def one_step(means, split_threshold, merge_threshold):
    rng = np.random.default_rng(0)
    points, rewards = rng.random((100, 2)), rng.uniform(1, 3, 100)
    settings = Settings(80, 15, split_threshold, merge_threshold, np.full(2, 1e-3))
    mixture = np.array([0.4, 0.6]), means, COVARIANCES, np.array([3, 5, 8])
    return points[20:], rewards[20:], advance(*mixture, points, rewards, 99, settings)


def test_one_step_is_equation_3():
    means = np.array([[0.3, 0.3], [0.7, 0.6]])
    points, rewards, (priors, new_means, covariances, _) = one_step(means, np.inf, -np.inf)
    densities = [multivariate_normal(means[k], COVARIANCES[k]).pdf(points) for k in range(2)]
    shares = np.array([[0.4], [0.6]]) * densities
    masses = []
    for k, weights in enumerate(rewards * shares / shares.sum(axis=0)):
        best = weights.argsort()[-15:]
        masses.append(weights[best].sum())
        weights, offsets = weights[best] / masses[-1], points[best] - means[k]
        assert new_means[k] == pytest.approx(means[k] + weights @ offsets)
        assert covariances[k] == pytest.approx((offsets.T * weights) @ offsets + 1e-3 * np.eye(2))
    assert priors == pytest.approx(masses / sum(masses))


def test_a_split_adds_a_new_label_and_a_merge_keeps_the_older():
    means = np.array([[0.3, 0.3], [0.7, 0.6]])
    assert one_step(means, -np.inf, -np.inf)[2][3].tolist() == [3, 5, 8, 9]
    assert one_step(means, np.inf, np.inf)[2][3].tolist() == [3, 8]


def test_two_peaks_are_both_found_and_the_higher_comes_first():
    def task(trial):
        gaps = np.square(trial.params - [[0.25, 0.5], [0.75, 0.5]]).sum(axis=1)
        return np.exp(-gaps / 0.03) @ [1.0, 1.2]

    study = mw.Study(mw.Problem(SQUARE), mw.SplitMergeEM(), seed=0)
    study.run(task, 500)
    optima = study.policy().optima()
    assert optima[0].params == pytest.approx([0.75, 0.5], abs=0.06)
    assert any(optimum.params == pytest.approx([0.25, 0.5], abs=0.06) for optimum in optima)


def test_on_darts_it_splits_and_tracks_the_best_aim():
    darts, regrets = Darts(), []
    for seed in range(3):
        study = mw.Study(darts.problem, mw.SplitMergeEM(), seed=seed)
        for until in range(250, 3001, 250):
            study.run(darts, until)
            regrets.append(darts.regret(study.policy()(), until - 1))
        assert len(study.policy().optima()) >= 2
    assert np.mean(regrets) < 0.12


def test_too_many_parameters_are_refused():
    with pytest.raises(mw.InputError, match="up to 200 parameters"):
        mw.Study(mw.Problem({"w": mw.Range(0, 1, size=201)}), mw.SplitMergeEM())
