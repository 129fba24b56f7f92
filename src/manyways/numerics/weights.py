"""Turn rewards of any sign and scale into weights."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import kernel, step

# Positive rewards that differ by less than this share are mostly offset: they weigh all alike.
LEAST_CONTRAST = 1e-3


@step
def _typical_gap(rewards: Array) -> float:
    """Return the median shortfall of the rewards that are below the best, or 1 if none is."""
    ordered = np.sort(rewards)
    below = len(ordered) - 1
    while below > 0 and ordered[below - 1] == ordered[-1]:
        below -= 1
    return ordered[-1] - ordered[below // 2] if below else 1.0


@kernel
def shortfalls(rewards: Array) -> tuple[Array, float]:
    """Return how far each reward lies below the best, in units of a typical gap, and that gap."""
    gap = _typical_gap(rewards)
    return (rewards.max() - rewards) / gap, gap


@kernel
def reward_weights(rewards: Array) -> Array:
    """Return weights within [0, 1] in the order of the rewards.

    Rewards of 0 or more keep their ratios, as reward-weighted methods assume. Others are put in
    exponential form, which no offset, unit or single huge penalty changes.
    """
    best, worst = rewards.max(), rewards.min()
    if worst >= 0 and best - worst > LEAST_CONTRAST * best:
        return rewards / best
    weights = shortfalls(rewards)[0]
    for row in range(len(weights)):
        weights[row] = math.exp(-weights[row])
    return weights
