import json

import numpy as np
import pytest

import manyways as mw
from manyways.policies.experts import Expert, Experts

PROBLEM = mw.Problem({"k": (2, 2), "x": (0, 10)}, context={"c": (0, 4)})


def peak(label, centre, height, width, gate=None):
    """A Gaussian peak, in the user's units of x."""
    curvature = np.array([[height / (width / 10) ** 2]])
    mean = np.array([[centre / 10], [0.1]])
    return Expert(label, mean, np.array([height]), 0.01, 2.0, np.eye(1), curvature, height, gate)


def two_peaks(problem=PROBLEM):
    ways = [peak(7, 7.0, 0.8, 1.5, gate=np.array([0.5, -1.0])), peak(3, 2.0, 1.0, 0.1)]
    return mw.Policy(problem, Experts(ways), trials=50)


def test_ways_come_best_first_in_the_users_units():
    first, second = two_peaks().optima([2.0])
    assert (first.label, first["x"], first["k"], first.weight) == (3, 2.0, 2.0, 0.5)
    assert second.curvature == pytest.approx(np.diag([0, 0.8 / 1.5**2]))
    assert two_peaks()({"c": 4.0}) == pytest.approx([2, 3])


def test_a_way_can_be_held_only_where_it_exists():
    assert two_peaks()([0.0], way=7) == pytest.approx([2, 6])
    with pytest.raises(ValueError, match=r"way 7.*\[3\]"):
        two_peaks()([4.0], way=7)


@pytest.mark.parametrize("context", [None, [4.5], [np.nan], [1, 2], {"d": 1}])
def test_a_policy_never_answers_for_a_context_that_it_does_not_cover(context):
    with pytest.raises(ValueError, match="context"):
        two_peaks()(context)


def test_allowed_filters_and_may_leave_nothing():
    assert [o.label for o in two_peaks().optima([2], allowed=lambda p: p[1] > 5)] == [7]
    assert two_peaks().optima([2], allowed=lambda p: False) == []


def test_noise_ranks_by_the_closed_form_for_gaussian_peaks():
    broad, narrow = two_peaks().optima([2], noise=0.5)
    assert broad.reward == pytest.approx(0.8 * 1.5 / np.hypot(1.5, 0.5))
    assert narrow.reward == pytest.approx(0.1 / np.hypot(0.1, 0.5))


def test_minimising_turns_the_rewards_and_keeps_the_order():
    problem = mw.Problem(PROBLEM.params, PROBLEM.context, minimize=True)
    assert [o.reward for o in two_peaks(problem).optima([2])] == [-1.0, -0.8]
    assert [o.label for o in two_peaks(problem).optima([2], noise=0.5)] == [7, 3]


def test_tolerance_is_where_the_peak_has_fallen_by_the_loss():
    narrow = two_peaks().optima([2])[0]
    assert narrow.tolerance(0.05) == pytest.approx([0, 0.1 * np.sqrt(-2 * np.log(0.95))], rel=0.02)


def test_a_loaded_policy_gives_the_same_answers(tmp_path):
    two_peaks().save(tmp_path / "p.json")
    loaded = mw.Policy.load(tmp_path / "p.json")
    for one, other in zip(loaded.optima(1, noise=1), two_peaks().optima(1, noise=1), strict=True):
        assert one.to_dict() == other.to_dict()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.update(version=2, model="new"), "format 2.*upgrade"),
        (lambda d: d.pop("format"), "not a whole"),
        (lambda d: d["model"].update(kind="os.system"), "not a whole"),
        (lambda d: d["model"]["experts"][0].update(mean=[[1, 2, 3]]), "shape"),
        (lambda d: d["model"]["experts"][0].update(mean={"a": 1}), "not a whole"),
    ],
)
def test_a_spoilt_policy_file_is_refused(tmp_path, spoil, message):
    path = tmp_path / "p.json"
    two_peaks().save(path)
    document = json.loads(path.read_text())
    spoil(document)
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        mw.Policy.load(path)
