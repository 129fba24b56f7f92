import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import manyways as mw
from manyways.searches.surrogate.record import CAPACITY
from manyways.tasks import Throw
from manyways.testing import check_search

TOP = np.array([0.6, 0.3])


def cube(n_params=2, n_context=0, **more):
    context = {"c": mw.Range(0, 1, size=n_context)} if n_context else None
    return mw.Problem({"p": mw.Range(0, 1, size=n_params)}, context, **more)


def bowl(trial, top=TOP):
    return -np.square(trial.params - top).sum() + noise(trial, 0.003)


def noise(trial, size):
    return np.random.default_rng(trial.seed).normal(0, size)


def run(problem, task, trials, seed=0, **how):
    study = mw.Study(problem, mw.Surrogate(), seed=seed)
    study.run(task, trials, **how)
    return study


def drawn(problem, seed=0):
    box = problem.context_box
    return np.random.default_rng(seed).uniform(box.low, box.high, (200, box.size))


def test_it_keeps_the_rules_of_a_search():
    check_search(mw.Surrogate(), trials=30)


@pytest.mark.parametrize(("targets", "trials", "most"), [(False, 100, 0.01), (True, 25, 0.005)])
def test_it_learns_the_throw(targets, trials, most):
    task = Throw(noise=0.02, targets=targets)
    studies = [
        run(task.problem, task, trials, s, contexts=drawn(task.problem, s)) for s in range(3)
    ]
    assert np.median([task.regret(study.policy()) for study in studies]) < most


def test_from_a_start_no_throw_is_wild():
    task = Throw(noise=0.02)
    problem = mw.Problem.from_dict({**task.problem.to_dict(), "start": [0, 1]})
    study = run(problem, task, 80, contexts=drawn(problem))
    assert min(study.table()["reward"]) > -10
    assert task.regret(study.policy()) < 0.05


def test_from_a_tight_start_it_widens_as_far_as_the_optimum():
    study = run(cube(start=[0.03, 0.5], spread=0.01), bowl, 60)
    assert max(study.table()["p[0]"][:11]) < 0.05
    assert_allclose(study.policy()(), TOP, atol=0.03)


def test_a_context_that_is_no_target_stays_an_input():
    problem = mw.Problem({"power": (0, 2)}, {"load": (1, 2), "far": (0.3, 0.9)}, targets=["far"])
    study = run(problem, lambda trial: mw.Result(reached=[trial["power"] / trial["load"]]), 25)
    assert_allclose([study.policy()([load, 0.8])[0] for load in (1, 2)], [0.8, 1.6], atol=0.02)


def test_stepped_and_log_ranges_are_learned():
    problem = mw.Problem({"n": mw.Range(0, 20, step=1), "gain": mw.Range(1e-4, 10, log=True)})
    study = run(problem, lambda t: -((t["n"] - 13) ** 2) / 25 - np.log10(t["gain"] / 0.02) ** 2, 40)
    assert_allclose(study.policy()(), [13, 0.02], rtol=0.03)


def test_twenty_parameters_follow_four_context_entries():
    pulls = np.random.default_rng(1).normal(0, 0.12, (20, 4))
    study = run(cube(20, 4), lambda trial: bowl(trial, 0.5 + pulls @ (trial.context - 0.5)), 220)
    tops = 0.5 + (drawn(study.problem)[:10] - 0.5) @ pulls.T
    found = np.array([study.policy()(context) for context in drawn(study.problem)[:10]])
    assert np.square(found - tops).sum() < 0.4 * np.square(0.5 - tops).sum()


@pytest.mark.parametrize(
    "top", [lambda t: 0.2 + 0.6 * t / 110, lambda t: 0.2 if t < 80 else 0.8], ids=["drift", "jump"]
)
def test_it_follows_a_moving_optimum_unasked(top):
    study = run(cube(), lambda trial: bowl(trial, [top(trial.id), 0.5]), 110)
    assert_allclose(study.policy()(), [0.8, 0.5], atol=0.04)


def test_watching_for_drift_changes_nothing_on_a_still_problem():
    watched, told = (run(cube(drift=drift), bowl, 50).policy()() for drift in (None, False))
    assert (watched == told).all()


@pytest.mark.parametrize(("reward", "at"), [(-1e9, 2), (-1, 40), (5, 3), (5, 30), (1e6, 49)])
def test_one_absurd_reward_does_no_harm(reward, at):
    study = run(cube(), lambda trial: reward if trial.id == at else bowl(trial), 50)
    (best,) = study.policy().optima()
    assert_allclose([*best.params, best.reward], [*TOP, 0], atol=0.02)


def test_a_tall_narrow_peak_comes_first_unless_execution_is_noisy():
    tops = np.array([[0.8, 0.7], [0.3, 0.35]])

    def peaks(trial):
        squares = np.square(trial.params - tops).sum(axis=1) / [0.035**2, 0.15**2]
        return np.exp(-squares / 2) @ [1, 0.7] + noise(trial, 0.005)

    policy = run(cube(), peaks, 150).policy()
    assert_allclose([way.params for way in policy.optima()], tops, atol=0.02)
    assert_allclose(policy.optima(noise=0.1)[0].params, tops[1], atol=0.02)


def test_rewards_of_zero_or_one_are_not_taken_for_certain():
    def hit(trial):
        chance = 0.8 * np.exp(-8 * np.square(trial.params - TOP).sum())
        return float(np.random.default_rng(trial.seed).random() < chance)

    best = run(cube(), hit, 120).policy().optima()[0]
    assert np.linalg.norm(best.params - TOP) < 0.2
    assert best.reward_std > 0.02


def test_the_policy_stays_on_the_safe_side_of_an_edge():
    def task(trial):
        if trial.params[0] > 0.5:
            raise mw.TrialFailed("collision")
        return bowl(trial)

    study = run(cube(), task, 80)
    assert 0.46 < study.policy()()[0] <= 0.5
    assert study.table()["state"][40:].count("failed") < 8


def test_failures_that_strike_anywhere_block_nothing():
    def task(trial):
        if trial.id % 5 == 3:
            raise mw.TrialFailed("a loose cable")
        return bowl(trial, [0.2 + 0.6 * trial.context[0], 0.5])

    policy = run(cube(2, 1), task, 70).policy()
    assert_allclose([policy([c])[0] for c in (0.1, 0.5, 0.9)], [0.26, 0.5, 0.74], atol=0.04)


def test_chosen_contexts_are_not_drawn_to_noise():
    def task(trial):
        (c,) = trial.context
        return bowl(trial, 0.2 + 0.6 * c) + noise(trial, 0.2 * (c > 0.5))

    assert np.mean(np.array(run(cube(1, 1), task, 80).table()["c"]) > 0.5) < 0.6


def test_a_batch_is_spread_out():
    assert pdist(run(cube(), bowl, 20).ask_many(10).params).min() >= 0.01


def test_the_model_stops_growing_and_keeps_every_way():
    study = mw.Study(mw.Problem({"x": (-2, 2)}), mw.Surrogate(), seed=0)
    study.run(lambda trial: -((trial["x"] ** 2 - 1) ** 2) + noise(trial, 0.01), CAPACITY + 20)
    assert len(study.policy().model.outcomes.inputs) < CAPACITY
    assert_allclose(sorted(way["x"] for way in study.policy().optima()), [-1, 1], atol=0.02)


def test_intervals_hold_the_true_reward_about_as_often_as_they_say():
    task, held = Throw(noise=0.02), []
    for seed in range(6):
        policy = run(task.problem, task, 60, seed, contexts=drawn(task.problem, seed)).policy()
        for target in drawn(task.problem, 99)[:15]:
            best = policy.optima(target)[0]
            held.append(
                abs(task.reward(best.params, target) - best.reward) < 1.645 * best.reward_std
            )
    assert 0.75 < np.mean(held) < 0.99
