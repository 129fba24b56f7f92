"""What PoWER, SplitMergeEM and CREPS have in common."""

import json
import subprocess
import sys

import numpy as np
import pytest

import manyways as mw

SQUARE = {"x": (0, 1), "y": (0, 1)}
each_search = pytest.mark.parametrize("search", [mw.PoWER(), mw.SplitMergeEM(), mw.CREPS()])


def bowl(trial):
    return -float(np.square(trial.params - 0.6).sum())


@pytest.mark.parametrize("kind", [mw.PoWER, mw.SplitMergeEM])
def test_a_context_is_refused_with_a_cure(kind):
    with pytest.raises(mw.InputError, match=f"{kind.__name__} cannot use a context.*CREPS"):
        mw.Study(mw.Problem(SQUARE, {"c": (0, 1)}), kind())


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (mw.PoWER, {"elite": 0}),
        (mw.PoWER, {"window": 3}),
        (mw.PoWER, {"floor": 0}),
        (mw.SplitMergeEM, {"window": 2.5}),
        (mw.SplitMergeEM, {"split_threshold": float("nan")}),
        (mw.CREPS, {"epsilon": -1}),
        (mw.CREPS, {"degree": 3}),
    ],
)
def test_bad_settings_are_named(kind, options):
    with pytest.raises(mw.InputError, match=next(iter(options))):
        kind(**options)


@each_search
def test_it_keeps_away_from_failures(search):
    study = mw.Study(mw.Problem(SQUARE), search, seed=0)
    study.run(lambda trial: np.nan if trial["x"] > 0.7 else bowl(trial), 200)
    assert study.table()["state"][50:100].count("failed") < 10
    assert study.policy()() == pytest.approx([0.6, 0.6], abs=0.05)


@each_search
def test_a_run_of_failures_widens_the_search_until_a_trial_succeeds(search):
    study = mw.Study(mw.Problem(SQUARE, start=[0.1, 0.1], spread=0.01), search, seed=0)
    study.run(lambda trial: np.nan if trial["x"] < 0.4 else bowl(trial), 100)
    assert study.policy().optima()
    assert study.table()["x"][:6].max() < 0.15


@each_search
def test_the_floor_never_exceeds_a_small_spread(search):
    study = mw.Study(mw.Problem(SQUARE, start=[0.6, 0.6], spread=1e-3), search, seed=0)
    study.run(bowl, 100)
    assert np.abs(study.table()["x"] - 0.6).max() < 0.01


@each_search
def test_it_takes_many_parameters_and_many_past_results(search):
    wide = mw.Problem({"w": mw.Range(0, 1, size=200)}, start=[0.01] * 200, spread=0.3)
    study = mw.Study(wide, search, seed=0)
    study.run(bowl, 26)
    assert np.isfinite(study.policy().optima()[0].curvature).all()

    study = mw.Study(mw.Problem({"w": mw.Range(0, 1, size=8)}), search, seed=0)
    points = np.random.default_rng(0).random((2000, 8))
    study.add_many(mw.PastTrial(point, -np.square(point - 0.8).sum()) for point in points)
    assert study.policy()().mean() > 0.55


@each_search
def test_a_typo_corrected_before_the_next_ask_leaves_no_trace_in_the_policy(search):
    clean, mistyped = (mw.Study(mw.Problem(SQUARE), search, seed=0) for _ in range(2))
    clean.run(bowl, 60)
    mistyped.run(lambda trial: 1000.0 if trial.id == 59 else bowl(trial), 60)
    mistyped.policy()
    mistyped.correct(59, clean.table()["reward"][59])
    assert mistyped.policy()() == pytest.approx(clean.policy()())


def test_a_study_goes_on_in_a_new_process_as_if_unbroken(tmp_path):
    expected = []
    for name in ("PoWER", "SplitMergeEM", "CREPS"):
        for path, until in ((tmp_path / name, 30), (None, 60)):
            with mw.Study(mw.Problem(SQUARE), getattr(mw, name)(), path, seed=7) as study:
                study.run(lambda trial: -abs(trial["x"] - 0.6), until)
        expected.append(study.table()["x"].tolist())
    script = """if True:
        import manyways as mw
        studies = [mw.Study.open(name) for name in ("PoWER", "SplitMergeEM", "CREPS")]
        for study in studies:
            study.run(lambda trial: -abs(trial["x"] - 0.6), 60)
        print([study.table()["x"].tolist() for study in studies])
    """
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(output) == expected


@each_search
def test_under_noise_an_optimum_tells_the_truth_about_its_peak(search):
    def cost(params):
        return 2 * (params[0] - 6) ** 2 + 50 * params[1] ** 2

    problem, scores = mw.Problem({"x": (0, 10), "y": (-1, 1)}, minimize=True), []
    for seed in range(8):
        study, noise = mw.Study(problem, search, seed=seed), np.random.default_rng(seed)
        study.run(lambda trial, noise=noise: cost(trial.params) + noise.normal(), 400)
        best = study.policy().optima()[0]
        scores.append((best.reward - cost(best.params)) / best.reward_std)
        assert best.tolerance(2.0) == pytest.approx([1.0, 0.2], rel=0.35)
        shaken = {o.label: o.reward for o in study.policy().optima(noise=[1.0, 0.2])}
        assert shaken[best.label] - best.reward == pytest.approx(4.0, rel=0.5)
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.6


def test_under_execution_noise_a_narrow_peak_loses_no_more_than_its_height():
    study = mw.Study(mw.Problem(SQUARE), mw.PoWER(), seed=0)
    study.run(lambda trial: np.exp(bowl(trial) / (2 * 0.06**2)), 300)
    [shaken] = study.policy().optima(noise=0.15)
    assert shaken.reward == pytest.approx(0.06**2 / (0.06**2 + 0.15**2), abs=0.1)
