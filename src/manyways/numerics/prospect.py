"""What a trial is expected to bring: the score that proposals and policies maximise."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.numerics.process import Process, predict

# What `appraise` returns.
SCORE, MEAN, DEVIATION, MISS, RISK = range(5)


class Prospect(NamedTuple):
    """The score is the mean plus `daring` deviations, less a fine for the risk of failure.

    With no targets, the one outcome is the warped reward. With targets, the outcomes are what is
    reached and then minus the cost, and the score is in units of reward.
    """

    outcomes: Process
    goal_map: Array  # targets × inputs: this times a row of inputs gives its goals
    hazard: Process  # the share of trials that fail; it has no output if none has
    risk_allowed: float
    fine: float  # for each squared unit of risk beyond that
    daring: float
    shyness: float  # each parameter at a bound cuts the daring by e to this power


@step
def appraise(prospect: Prospect, at: Array, slope: Array) -> tuple[float, ...]:
    """Return the score, mean, deviation, expected squared miss and excess risk at a row of inputs.

    `slope` is filled with the score's gradient by as many parameters as it is long.
    """
    size, n_targets = len(slope), len(prospect.goal_map)
    slopes, of_variance = np.empty((2, size)), np.empty(size)
    mean = variance = miss = risk = 0.0
    for axis in range(size):
        slope[axis] = of_variance[axis] = 0.0

    for output in range(n_targets + 1):
        value, doubt = predict(prospect.outcomes, output, at, slopes)
        # The derivatives of the reward's mean and variance by this output's mean and variance.
        mean_by_value, mean_by_doubt, variance_by_value, variance_by_doubt = 1.0, 0.0, 0.0, 1.0
        if output == n_targets:
            mean, variance = mean + value, variance + doubt
        else:  # the moments of minus a squared Gaussian
            for axis in range(len(at)):
                value -= at[axis] * prospect.goal_map[output, axis]
            squared = value * value
            miss, mean = miss + squared + doubt, mean - squared - doubt
            variance += (4 * squared + 2 * doubt) * doubt
            mean_by_value, mean_by_doubt = -2 * value, -1.0
            variance_by_value, variance_by_doubt = 8 * value * doubt, 4 * (squared + doubt)
        for axis in range(size):
            by_value, by_doubt = slopes[0, axis], slopes[1, axis]
            slope[axis] += mean_by_value * by_value + mean_by_doubt * by_doubt
            of_variance[axis] += variance_by_value * by_value + variance_by_doubt * by_doubt

    deviation = math.sqrt(variance)
    for output in range(len(prospect.hazard.levels)):
        risk = max(predict(prospect.hazard, output, at, slopes)[0] - prospect.risk_allowed, 0.0)
    daring = prospect.daring
    for axis in range(prospect.outcomes.slides.shape[1]):
        daring *= math.exp(-prospect.shyness * (2 * at[axis] - 1) ** 4)
    for axis in range(size):
        slope[axis] += daring * of_variance[axis] / (2 * deviation)
        slope[axis] -= daring * deviation * prospect.shyness * 8 * (2 * at[axis] - 1) ** 3
        slope[axis] -= 2 * prospect.fine * risk * slopes[0, axis]
    score = mean + daring * deviation - prospect.fine * risk * risk
    return score, mean, deviation, miss, risk
