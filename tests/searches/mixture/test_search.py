import numpy as np
import pytest

import manyways as mw
from manyways.testing import check_search
from tests.searches.mixture.landscapes import (
    BROAD,
    HIMMELBLAU,
    NARROW,
    bowl,
    bump,
    himmelblau,
    listed,
    matches,
    narrow_and_broad,
    new_study,
    play,
)


def test_it_keeps_the_rules_of_a_search():
    check_search(mw.Mixture())


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_himmelblau_has_exactly_its_four_optima(noise):
    study = play(new_study(low=-6, high=6), himmelblau, 5000, noise)
    assert matches(listed(study), HIMMELBLAU, within=0.05)


@pytest.mark.parametrize("noise", [0.0, 0.01])
@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_bowl_has_one_optimum_however_long_the_search(size, noise):
    study = new_study(size)
    for _ in range(6):
        play(study, bowl(0.3), 500, noise)
        assert matches(listed(study), [[0.3] * size], within=0.08)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_labels_stay_with_their_optima(noise):
    study, seen = new_study(low=-6, high=6), {}
    play(study, himmelblau, 600, noise)
    for _ in range(12):
        for optimum in play(study, himmelblau, 200, noise).policy().optima():
            peak = np.linalg.norm(HIMMELBLAU - optimum.params, axis=1).argmin()
            assert seen.setdefault(peak, optimum.label) == optimum.label
    assert len(set(seen.values())) == 4


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_a_tall_narrow_peak_comes_first_unless_execution_is_noisy_or_it_is_not_allowed(noise):
    policy = play(new_study(), narrow_and_broad, 5000, noise).policy()
    tall, broad = policy.optima()
    assert np.array([tall.params, broad.params]) == pytest.approx(
        np.array([NARROW, BROAD]), abs=0.02
    )
    assert [tall.reward, broad.reward] == pytest.approx([1.0, 0.8], abs=0.02)
    assert policy.optima(noise=0.06)[0].label == broad.label
    assert policy.optima(allowed=lambda x: x[0] < 0.6)[0].label == broad.label


@pytest.mark.parametrize("noise", [0.0, 0.005])
@pytest.mark.parametrize("widths", [(0.05, 0.2), (0.1, 0.3, 0.15, 0.2, 0.1)])
def test_tolerance_matches_the_closed_form_on_a_gaussian_peak(widths, noise):
    study = play(new_study(len(widths)), lambda x: bump(x, 0.45, np.array(widths)), 2000, noise)
    exact = np.array(widths) * np.sqrt(-2 * np.log(0.95))
    assert study.policy().optima()[0].tolerance(0.05) == pytest.approx(exact, rel=0.25)


@pytest.mark.parametrize("noise", [0.0, 0.001])
@pytest.mark.parametrize("curved", [False, True])
def test_a_ridge_is_listed_as_a_few_spread_points_that_are_flat_along_it(curved, noise):
    def miss(x):
        return np.linalg.norm(x - 0.5) - 0.35 if curved else (x[0] + x[1] - 1) / 2**0.5

    optima = play(new_study(), lambda x: -(miss(x) ** 2), 5000, noise).policy().optima()
    points = np.array([optimum.params for optimum in optima])
    assert (2 if noise else 4) <= len(optima) <= 10
    assert max(abs(miss(point)) for point in points) < (0.06 if noise else 1e-4)
    assert np.sort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1].min() > 0.1
    for optimum in optima:
        bends, axes = np.linalg.eigh(optimum.curvature)
        across = (optimum.params - 0.5) / 0.35 if curved else np.sqrt([0.5, 0.5])
        assert bends[0] < (0.3 if noise else 0.1) * bends[1]
        assert abs(axes[:, 1] @ across) > 0.8


def test_an_ill_conditioned_peak_is_climbed_to_full_precision():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]
    stretch = np.logspace(0, 3, 8)[:, None] * rotation
    study = play(new_study(8, drift=False), lambda x: -np.sum((stretch @ (x - 0.3)) ** 2), 1000)
    assert study.policy()() == pytest.approx(0.3, abs=1e-6)


def test_the_best_of_a_rugged_landscape_is_found():
    def rastrigin(x):
        return -np.sum((x - 1.3) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - 1.3)))

    study = play(new_study(5, -5, 5, drift=False), rastrigin, 30_000)
    assert study.policy()() == pytest.approx(1.3, abs=1e-4)


def test_every_peak_of_a_grid_is_listed_once_and_best_first():
    def grid(x):
        return np.prod(np.sin(5 * np.pi * x) ** 2) * (2 - 0.3 * x[0] - 0.07 * x[1])

    optima = play(new_study(drift=False), grid, 15_000).policy().optima()
    tops = [(x, y) for x in np.linspace(0.1, 0.9, 5) for y in np.linspace(0.1, 0.9, 5)]
    assert matches(np.array([optimum.params for optimum in optima]), tops, within=0.01)
    assert np.all(np.diff([optimum.reward for optimum in optima]) <= 0)


def test_a_plain_around_a_peak_is_no_optimum():
    study = play(new_study(), lambda x: max(0.0, 1 - np.sum((x - 0.85) ** 2) / 0.01), 4000)
    assert matches(listed(study), [[0.85, 0.85]], within=1e-3)


def test_a_hundred_parameters_converge():
    study = play(new_study(100, drift=False), bowl(0.3), 6000)
    assert study.policy()() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_an_optimum_on_the_bounds_is_reached(noise):
    top = np.array([1.3, 0.4, -0.2, 0.7])
    study = play(new_study(4), bowl(top), 1500, noise)
    assert matches(listed(study), [top.clip(0, 1)], within=0.05)


def test_stepped_and_log_ranges():
    ranges = {"gear": mw.Range(1, 9, step=1), "gain": mw.Range(1e-4, 1e2, log=True)}
    study = mw.Study(mw.Problem(ranges), mw.Mixture(), seed=0)
    play(study, lambda x: -((x[0] - 3.2) ** 2) - np.log10(x[1] / 0.02) ** 2, 1500)
    assert listed(study) == pytest.approx(np.array([[3, 0.02]]), rel=0.01)


@pytest.mark.parametrize("noise", [0.0, 0.005])
def test_it_keeps_away_from_failures(noise):
    study = play(new_study(), lambda x: None if x[0] > 0.7 else bowl([0.6, 0.5])(x), 1000, noise)
    assert study.table()["state"][50:].count("failed") < 0.12 * 950
    assert matches(listed(study), [[0.6, 0.5]], within=0.05)


@pytest.mark.parametrize("batch", [10, 100])
def test_batches_told_in_any_order_find_every_optimum(batch):
    study, generator = new_study(low=-6, high=6), np.random.default_rng(0)
    for _ in range(5000 // batch):
        trials = study.ask_many(batch)
        for index in generator.permutation(batch).tolist():
            study.tell(trials[index], himmelblau(trials.params[index]))
    assert matches(listed(study), HIMMELBLAU, within=0.01)


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_workers_that_finish_at_random_find_every_optimum(noise):
    study, generator = new_study(low=-6, high=6), np.random.default_rng(0)
    running = list(study.ask_many(30))
    for _ in range(6000):
        trial = running.pop(generator.integers(len(running)))
        study.tell(trial, himmelblau(trial.params) + noise * generator.normal())
        running.append(study.ask())
    assert matches(listed(study), HIMMELBLAU, within=0.06)


def test_success_or_failure_alone_is_reward_enough():
    generator = np.random.default_rng(0)
    study = play(new_study(), lambda x: float(generator.random() < 0.9 * bump(x, 0.7, 0.2)), 3000)
    assert bump(study.policy()(), 0.7, 0.2) > 0.95


def test_predicted_rewards_lie_within_their_stated_errors():
    inside = []
    for seed in range(30):
        study = play(new_study(seed=seed), lambda x: bump(x, 0.6, 0.2), 60 + 20 * seed, noise=0.03)
        best = study.policy().optima()[0]
        inside.append(abs(best.reward - bump(best.params, 0.6, 0.2)) < 2 * best.reward_std)
        assert 0 < best.reward_std < 0.1
    assert np.mean(inside) >= 0.85


def test_a_rig_that_never_runs_quite_what_is_asked_is_not_taken_for_exact():
    study, generator = new_study(), np.random.default_rng(0)
    for _ in range(1500):
        trial = study.ask()
        ran = (trial.params + generator.normal(0, 0.002, 2)).clip(0, 1)
        study.tell(trial, bowl(0.3)(ran) + generator.normal(0, 0.01), params=ran)
    assert matches(listed(study), [[0.3, 0.3]], within=0.03)
    assert study.policy().optima()[0].reward == pytest.approx(0.0, abs=0.005)


def test_a_recommendation_passes_the_check():
    def check(x):
        return x[0] + x[1] < 1.0

    study = play(new_study(check=check, start=[0.2, 0.2]), bowl(0.7), 1000, noise=0.001)
    assert all(map(check, listed(study)))
    assert study.policy()() == pytest.approx(0.5, abs=0.08)
