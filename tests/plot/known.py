"""Policies that are written down, not learned, so that every figure has a known answer."""

import numpy as np

import manyways as mw
from manyways.policies.experts import Expert, Experts
from tests.toy import Toy


def way(label, mean, reward, *, error=0.001, spread=0.05, bends=10.0, gate=None):
    """`mean`, `reward` and `gate` have a row for each context feature, in the unit cube."""
    mean = np.atleast_2d(mean).astype(float)
    eye, gate = np.eye(mean.shape[1]), None if gate is None else np.array(gate, float)
    reward = np.atleast_1d(reward).astype(float)
    return Expert(label, mean, reward, error, 1.0, spread**2 * eye, bends * eye, gate=gate)


def policy_of(problem, *ways):
    return mw.Policy(problem, Experts(list(ways)), 100)


class Scripted(Toy):
    """Tries points all over the cube, and believes what `ways(results so far)` says."""

    def __init__(self, ways):
        self.ways = ways

    def propose(self, state, contexts, pending):
        rng = np.random.default_rng(pending.key)
        return rng.random((len(contexts), state.space.n_params)), None

    def policy(self, state):
        return Experts(self.ways(len(state.rows)))


def scripted_study(problem, task, trials, ways, **options):
    """`ways` is a list, or a function of the number of results."""
    study = mw.Study(problem, Scripted(ways if callable(ways) else lambda _: ways), seed=0)
    study.run(task, trials, **options)
    return study


def labelled(ax, label):
    [artist] = [child for child in ax.get_children() if child.get_label() == label]
    return artist
