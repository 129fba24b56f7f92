"""What is assumed of a landscape before any trial."""

import math
from dataclasses import dataclass

import numpy as np

from manyways.core.space import Space
from manyways.numerics.evidence import NOISE, OFF, Prior, by_input

# The two inputs after the context: the time, and how many sudden changes have come since.
TIME, ERA = -2, -1
TICKS = 100.0  # in one unit of time

# Each pair is the mean and deviation of a logarithm. A deviation of zero fixes it.
NONE = (OFF, 0.0)
CLOCK_RATE = (-1.5, 1.5)
# The noise, the extra noise of remote trials, the detail's odds and fineness, the warp's unit.
FLEXIBLE = ((-9.0, 4.0), (-7.0, 3.0), (-4.0, 3.0), (0.7, 0.7), (0.0, 1.5))
PLAIN = ((-9.0, 4.0), NONE, NONE, NONE, (20.0, 0.0))  # so large a unit leaves rewards as they are
HAZARD = ((-4.0, 1.5), NONE, (0.0, 1.0), (0.7, 0.5), NONE)  # failures often have a sharp edge

LENGTH, LENGTH_DEVIATION = 0.5, 1.0  # the usual length scale, and the deviation of its logarithm
BEND, NOISE_SLOPE = 2.0, 1.5  # deviations about zero
FEW_INPUTS = 4  # with more, length scales are expected to be longer, and bends and slopes slighter


@dataclass(frozen=True)
class Recipe:
    """Which of the model's parts are in use. Without any, it is a plain RBF process."""

    flexible: bool  # the warps, the fine detail, targets and drift
    varying_noise: bool


def outcome_prior(space: Space, recipe: Recipe, is_reward: bool) -> Prior:
    """Return the prior for the reward or for one outcome, with the time and the era off."""
    rest = FLEXIBLE if recipe.flexible else PLAIN
    rest = rest if is_reward else (*rest[:-1], NONE)
    bend, noise_slope = BEND * recipe.flexible, NOISE_SLOPE * recipe.varying_noise
    return _prior(space, is_reward, bend, noise_slope, rest)


def hazard_prior(space: Space, sees_goals: bool) -> Prior:
    """Return the prior for the share of trials that fail."""
    return _prior(space, sees_goals, 0.0, 0.0, HAZARD)


def with_clock(prior: Prior, column: int, on: bool) -> Prior:
    """Return the prior with the time or the era switched on or off."""
    means, deviations = prior.means.copy(), prior.deviations.copy()
    by_input(means)[0, column], by_input(deviations)[0, column] = CLOCK_RATE if on else NONE
    return Prior(means, deviations)


def _prior(
    space: Space,
    sees_goals: bool,
    bend: float,
    noise_slope: float,
    rest: tuple[tuple[float, float], ...],
) -> Prior:
    used = np.concatenate([np.ones(space.n_params, bool), sees_goals | ~space.is_target, [0, 0]])
    crowding = max(used.sum() / FEW_INPUTS, 1.0)
    means, deviations = np.zeros((2, 3 * len(used) - NOISE))
    by_input(means)[0] = np.where(used, -math.log(LENGTH * math.sqrt(crowding)), OFF)
    per_input = [LENGTH_DEVIATION, bend / crowding, noise_slope / crowding]
    by_input(deviations)[:] = np.outer(per_input, used)
    means[NOISE:], deviations[NOISE:] = np.transpose(rest)
    return Prior(means, deviations)
