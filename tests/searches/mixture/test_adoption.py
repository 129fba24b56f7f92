import numpy as np
import pytest

import manyways as mw
from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.study.handover import Handover
from tests.searches.mixture.landscapes import (
    HIMMELBLAU,
    bowl,
    himmelblau,
    listed,
    matches,
    new_study,
    play,
    sliding_pair,
    sliding_tops,
    with_context,
)


def labelled(study, context=None):
    return {optimum.label: optimum for optimum in study.policy().optima(context)}


def correct_a_typo(study, reward):
    trial = study.ask("choose")
    study.tell(trial, 1000.0)
    study.correct(trial, reward(trial.params, *trial.context))


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_a_correction_keeps_the_optima_and_their_labels(noise):
    study = play(new_study(low=-6, high=6), himmelblau, 3000, noise)
    before = labelled(study)
    correct_a_typo(study, himmelblau)
    for _ in range(2):
        after = labelled(study)
        assert after.keys() == before.keys()
        for label, optimum in after.items():
            assert optimum.params == pytest.approx(before[label].params, abs=0.05)
            assert optimum.reward == pytest.approx(0.0, abs=0.5)
            assert optimum.tolerance(1.0) == pytest.approx(before[label].tolerance(1.0), rel=0.3)
        play(study, himmelblau, 500, noise)


def test_a_correction_keeps_the_ways_of_every_context():
    study = play(with_context(), sliding_pair, 3000, noise=0.005)
    before = labelled(study, [0.3])
    correct_a_typo(study, sliding_pair)
    assert labelled(study, [0.3]).keys() == before.keys()
    for context in (0.1, 0.9):
        assert matches(listed(study, [context]), sliding_tops(context), within=0.03)


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_its_own_results_in_large_chunks_give_the_same_optima(noise):
    study = play(new_study(low=-6, high=6, seed=1), himmelblau, 3000, noise)
    search, space = mw.Mixture(), Space(study.problem)
    state = search.start(space, 1)
    for chunk in np.split(study._history.results(0, 3000), 10):
        search.update(state, Rows(chunk, space))
    points = np.array([12 * way.point - 6 for way in search.policy(state).ways(np.empty(0))])
    assert matches(points, HIMMELBLAU, within=0.1)


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_imported_trials_show_every_optimum_before_any_ask(noise):
    study, generator = new_study(low=-6, high=6), np.random.default_rng(0)
    for point in generator.uniform(-6, 6, (3000, 2)):
        study.add(point, himmelblau(point) + noise * generator.normal())
    assert matches(listed(study), HIMMELBLAU, within=0.1)
    assert matches(listed(play(study, himmelblau, 1500, noise)), HIMMELBLAU, within=0.05)


def test_an_import_into_a_running_study_is_learned_from():
    study = play(new_study(8), bowl(0.3), 12)
    for point in np.random.default_rng(0).random((2000, 8)):
        study.add(point, bowl(0.3)(point))
    assert matches(listed(study), [[0.3] * 8], within=0.01)


def test_imported_trials_with_a_context_show_both_ways():
    study = with_context()
    for x, y, context in np.random.default_rng(0).random((4000, 3)):
        study.add([x, y], sliding_pair(np.array([x, y]), context), [context])
    assert matches(listed(study, [0.5]), sliding_tops(0.5), within=0.05)


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_the_ways_of_a_surrogate_are_inherited_under_their_labels(noise):
    problem = mw.Problem({"x": mw.Range(-6, 6, size=2)})
    study = play(mw.Study(problem, Handover(after=120), seed=0), himmelblau, 119, noise)
    before = labelled(study)
    after = labelled(play(study, himmelblau, 3000, noise))
    assert matches(listed(study), HIMMELBLAU, within=0.05)
    for label, optimum in before.items():
        assert after[label].params == pytest.approx(optimum.params, abs=0.7)
