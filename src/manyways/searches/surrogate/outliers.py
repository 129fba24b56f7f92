"""Rewards so far from the rest that a smooth model must not be bent to fit them."""

import numpy as np

from manyways.core.rows import Rows
from manyways.core.values import Array, Mask

ABSURD = 50.0  # how many times the range of the other rewards an outlier lies beyond them
LEAST_OTHERS = 4  # distinct rewards, before their range means anything
NEARBY, WITNESSES = 0.05, 2  # so many ordinary trials this close disprove a lone high reward


def screen(trials: Rows) -> tuple[Array, Mask]:
    """Return the rewards to model, with NaN for the rest, and which trials count as failed.

    An absurdly low reward is a penalty, and so a failure. A lone, absurdly high one may be the
    first glimpse of a narrow peak: it is cut down to size, and dropped once disproved.
    """
    rewards = trials.rewards.copy()
    levels = np.unique(rewards[~trials.failed])
    if len(levels) <= LEAST_OTHERS:
        return rewards, trials.failed
    few = min(1 + len(levels) // 10, len(levels) - LEAST_OTHERS)
    below, above = levels[:few], levels[1 : few + 1]
    cliffs = np.flatnonzero(above - below > ABSURD * (levels[-1] - above))
    if len(cliffs):
        levels = levels[cliffs[-1] + 1 :]
        rewards[rewards < levels[0]] = np.nan
    failed = np.isnan(rewards)

    usual, lone = levels[-2] - levels[0], np.flatnonzero(rewards == levels[-1])
    if len(lone) == 1 and levels[-1] - levels[-2] > ABSURD * usual:
        near = np.linalg.norm(trials.points - trials.points[lone], axis=1) < NEARBY
        rewards[lone] = np.nan if near.sum() > WITNESSES else levels[-2] + usual
    return rewards, failed
