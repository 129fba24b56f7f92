import msgspec
import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures

from manyways.core.encoding import array_to_lists, lists_to_array
from manyways.policies.experts import Expert, Experts, context_features, feature_count


def expert(label, mean, reward, gate=None):
    gate = None if gate is None else np.array(gate)
    return Expert(label, np.array(mean), np.array(reward), 0.1, 1, np.eye(1), np.eye(1), gate=gate)


def labels(model, context):
    return [way.label for way in model.ways(np.array([context]))]


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_features_are_the_monomials_of_the_centred_context(degree):
    contexts = np.random.default_rng(0).random((5, 3))
    features = context_features(contexts, degree)
    assert features == pytest.approx(PolynomialFeatures(degree).fit_transform(2 * contexts - 1))
    assert features.shape[1] == feature_count(3, degree)


def test_no_context_leaves_the_constant_feature():
    assert context_features(np.empty(0)).tolist() == [1.0]


def test_ways_are_ranked_in_each_context_and_stay_in_the_cube():
    model = Experts([expert(3, [[0.5], [0.8]], [0.0, 1.0]), expert(7, [[0.2]], [0.0])])
    assert labels(model, 0.0) == [7, 3]
    assert labels(model, 1.0) == [3, 7]
    assert model.point(np.array([0.75])) == pytest.approx([0.9])
    assert model.point(np.array([1.0])) == [1.0]


def test_a_gate_hides_a_way_unless_it_is_the_last():
    left, right = expert(0, [[0.1]], [1.0], [-0.5, -1]), expert(1, [[0.9]], [0.0], [-0.2, 1])
    model = Experts([left, right])
    assert [labels(model, context) for context in (0.0, 0.5, 1.0)] == [[0], [1], [1]]
    assert model.point(np.array([1.0]), label=0) is None


def test_a_model_survives_json():
    model = Experts([expert(2, [[0.5], [0.1], [0.2]], [1.0, 2.0], [1.0])])
    text = msgspec.json.encode(model, enc_hook=array_to_lists)
    loaded = msgspec.json.decode(text, type=Experts, dec_hook=lists_to_array)
    loaded.validate(1, 1)
    assert loaded.point(np.array([0.0])) == pytest.approx([0.6])


@pytest.mark.parametrize(
    "experts",
    [[], [expert(0, [[0.5, 0.5]], [0.0])], [expert(0, [[0.5]], [0.0])] * 2],
    ids=["none", "wrong shape", "one label twice"],
)
def test_a_malformed_model_is_refused(experts):
    with pytest.raises(ValueError, match="expected"):
        Experts(experts).validate(1, 1)
