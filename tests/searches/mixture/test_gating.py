import numpy as np
import pytest

import manyways as mw
from manyways.tasks.throw import Throw
from tests.searches.mixture.landscapes import (
    bowl,
    bump,
    listed,
    matches,
    play,
    sliding_pair,
    sliding_tops,
    with_context,
)

CONTEXTS = np.linspace(0, 1, 11)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_two_ways_keep_their_labels_across_contexts_and_are_never_blended(noise):
    policy = play(with_context(), sliding_pair, 4000, noise).policy()
    labels = [optimum.label for optimum in policy.optima([0.0])]
    for context in CONTEXTS:
        tops = sliding_tops(context)
        assert len(policy.optima([context])) == 2
        assert np.array([policy([context], way) for way in labels]) == pytest.approx(tops, abs=0.02)
        assert np.linalg.norm(tops - policy([context]), axis=1).min() < 0.02
    assert policy([0.9]) == pytest.approx(sliding_tops(0.9)[1], abs=0.02)


def fading(x, context):
    first, second = sliding_tops(context)
    return bump(x, first, 0.1) + 1.2 * (context > 0.5) * bump(x, second, 0.1)


def blocked(x, context):
    return None if context < 0.5 and x[0] > 0.6 else sliding_pair(x, context)


@pytest.mark.parametrize("reward", [fading, blocked])
def test_a_way_is_listed_only_in_the_contexts_where_it_exists(reward):
    study = play(with_context(), reward, 5000, noise=0.002)
    for context in (0.0, 0.1, 0.2):
        assert matches(listed(study, [context]), sliding_tops(context)[:1], within=0.03)
    for context in (0.7, 0.85, 1.0):
        assert matches(listed(study, [context]), sliding_tops(context), within=0.03)
    label = study.policy().optima([0.9])[0].label
    with pytest.raises(mw.InputError, match="does not exist in this context"):
        study.policy()([0.1], way=label)


@pytest.mark.parametrize(
    "top", [lambda c: 0.5 + 0.3 * np.sin(6 * c), lambda c: 1.6 * c - 0.1], ids=["wavy", "clipped"]
)
def test_one_way_is_followed_through_every_context(top):
    study = play(with_context(1), lambda x, context: bowl(top(context))(x), 2000)
    for context in CONTEXTS:
        assert matches(listed(study, [context]), [[np.clip(top(context), 0, 1)]], within=0.05)


def test_the_throw_on_all_weights_comes_close_to_every_target():
    task = Throw(all_weights=True, paper_start=True)
    study = mw.Study(task.problem, mw.Mixture(), seed=0)
    study.run(task, 2500)
    policy = study.policy()
    targets = [(1.2, -0.8), (1.2, 0.8), (2.3, -0.8), (2.3, 0.8)]
    assert np.mean([task.reward(policy(target), target) for target in targets]) > -0.12
