"""The two warps under which a stationary kernel fits a lopsided landscape."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step

STRAIGHT = 1e-6  # below this a bend is taken to first order, where the quotient loses its digits
STEPS_ABOVE = 3.0  # more leave scores that come in steps straighter


@step
def bend_input(value: float, bend: float) -> tuple[float, float, float]:
    """Return log(1 + (eᵃ − 1)·u) / a, and its derivatives by the value u and by the bend a.

    It maps [0, 1] onto itself. A positive bend stretches the low end, as a logarithm does.
    """
    if abs(bend) < STRAIGHT:
        by_bend = 0.5 * value * (1 - value)
        return value + bend * by_bend, 1.0, by_bend
    growth = math.expm1(bend)
    inner = 1 + growth * value
    bent = math.log1p(growth * value) / bend
    return bent, growth / (inner * bend), (value * (growth + 1) / inner - bent) / bend


class RewardWarp(NamedTuple):
    """Turns a reward into −log(1 + gap / unit), where the gap is its shortfall from `top`.

    Gaps well below `unit` keep their proportions, and so do rewards above `top`.
    """

    top: float
    unit: float

    def apply(self, rewards: Array) -> Array:
        gaps = (self.top - rewards) / self.unit
        return -np.log1p(np.maximum(gaps, 0)) - np.minimum(gaps, 0)

    def undo(self, values: Array) -> Array:
        return self.top - self.unit * (np.expm1(_depths(values)) - np.maximum(values, 0))

    def slopes(self, values: Array) -> Array:
        """Return the reward gained for each unit of warped value."""
        return self.unit * np.exp(_depths(values))


def ceiling(rewards: Array) -> float:
    """Return the top for a warp of these rewards: the best, unless several tie for it.

    Ties would draw a fitted unit to zero, so the top is then set some of their steps higher.
    """
    levels, counts = np.unique(rewards, return_counts=True)
    tied = len(levels) > 1 and counts[-1] > 1
    return float(levels[-1] + (STEPS_ABOVE * (levels[-1] - levels[-2]) if tied else 0.0))


def _depths(values: Array) -> Array:
    return np.clip(-values, 0, 200)  # a wild extrapolation must not overflow
