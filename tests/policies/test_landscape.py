import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import manyways as mw
from manyways.core.errors import StorageError
from manyways.tasks import Arm

SQUARE = mw.Problem({"x": (0, 2), "y": (0, 1)})
TARGETS = [(x, y) for x in (0.7, 1.0, 1.3) for y in (-0.45, 0.0, 0.45)]


def learned(problem, task, trials):
    study = mw.Study(problem, mw.Surrogate(), seed=0)
    study.run(task, trials)
    return study.policy()


@pytest.fixture(scope="module")
def arm_policies():
    study = mw.Study(Arm().problem, mw.Surrogate(), seed=0)
    return [study.run(Arm(), trials) or study.policy() for trials in (50, 80)]


def test_both_elbows_are_listed_best_first_and_nothing_else(arm_policies):
    for target in TARGETS:
        poses = [way.params for way in arm_policies[0].optima(target)]
        assert_allclose(poses, Arm().solutions(target), atol=0.1)


def test_a_label_names_one_elbow_in_every_context_and_over_time(arm_policies):
    labels = {tuple(way.label for way in p.optima(t)) for p in arm_policies for t in TARGETS}
    ((_, second),) = labels
    for target in TARGETS:
        assert_allclose(arm_policies[1](target, way=second), Arm().solutions(target)[1], atol=0.1)


def test_a_saved_policy_lists_the_same_ways(arm_policies, tmp_path):
    arm_policies[0].save(tmp_path / "arm.json")
    pairs = (
        policy.optima(TARGETS[0])
        for policy in (arm_policies[0], mw.Policy.load(tmp_path / "arm.json"))
    )
    for ours, loaded in zip(*pairs, strict=True):
        assert ours.to_dict() == loaded.to_dict()
        assert (ours.curvature == loaded.curvature).all()


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["outcomes"]["values"].pop(),
        lambda model: model["outcomes"].update(slides=[[[0.0]]] * 3),
        lambda model: model["outcomes"]["noise"][0].__setitem__(0, -1.0),
        lambda model: model["landmarks"][0].update(anchor=99),
        lambda model: model["landmarks"][0].update(point=[0.5]),
        lambda model: model.update(landmarks=[]),
        lambda model: model.update(low=[2.0, 2.0]),
    ],
)
def test_a_damaged_file_is_refused(arm_policies, tmp_path, damage):
    arm_policies[0].save(path := tmp_path / "arm.json")
    document = json.loads(path.read_text())
    damage(document["model"])
    path.write_text(json.dumps(document))
    with pytest.raises(StorageError, match="does not fit the landscape"):
        mw.Policy.load(path)


def test_tolerance_and_rewards_on_a_noisy_gaussian_peak_follow_the_closed_form():
    widths, rng = np.array([0.4, 0.1]), np.random.default_rng(0)

    def bell(params):
        return np.exp(-0.5 * np.square((params - [0.9, 0.4]) / widths).sum(axis=-1))

    policy = learned(SQUARE, lambda trial: bell(trial.params) + rng.normal(0, 0.01), 80)
    (peak,) = policy.optima()
    assert_allclose(peak.tolerance(0.05), widths * np.sqrt(-2 * np.log(0.95)), rtol=0.15)
    points = np.array([[0.45, 0.4], [0.5, 0.45]])
    assert_allclose(policy.model.rewards(points, np.empty(0)), bell(points * [2, 1]), atol=0.03)


def test_a_ridge_gives_spread_points_and_a_free_direction():
    optima = learned(SQUARE, lambda trial: -((trial["x"] + 2 * trial["y"] - 2) ** 2), 60).optima()
    params = np.array([optimum.params for optimum in optima])
    assert 3 <= len(params) <= 6
    assert_allclose(params @ [1, 2], 2, atol=0.02)
    assert np.diff(np.sort(params[:, 1])).min() > 0.05
    assert_allclose(optima[0].curvature, [[2, 4], [4, 8]], rtol=0.1)


def test_a_summit_that_the_check_refuses_is_replaced_by_the_edge():
    study = mw.Study(SQUARE, mw.Surrogate(), seed=0, check=lambda params: params[0] <= 1)
    study.run(lambda trial: -np.square(trial.params - [1.4, 0.5]).sum(), 40)
    assert 0.9 < study.policy()()[0] <= 1
