"""What is assumed of a landscape before any trial."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyways.core.space import Space
from manyways.numerics.evidence import NOISE, OFF, Prior, Settings

# The two inputs after the context: the time, and how many sudden changes have come since.
TIME, ERA = -2, -1
TICKS = 100.0  # in one unit of time

# Each pair is the mean and deviation of a logarithm. A deviation of zero fixes it.
NONE = (OFF, 0.0)
CLOCK_RATE = (-1.5, 1.5)
# The noise, the extra noise of remote trials, the detail's odds and fineness, the warp's unit.
FLEXIBLE = ((-9.0, 4.0), (-9.0, 2.0), (-4.0, 3.0), (0.7, 0.7), (0.0, 1.5))
PLAIN = ((-9.0, 4.0), NONE, NONE, NONE, (20.0, 0.0))  # so large a unit leaves rewards as they are
HAZARD = ((-3.0, 0.5), NONE, (-1.0, 0.5), (1.0, 0.0), NONE)

LENGTH, LENGTH_DEVIATION = 0.5, 1.0  # the usual length scale, and the deviation of its logarithm
# Fitted freely to a sharp edge, the hazard's would shrink until nothing is known beyond the edge.
HAZARD_LENGTH_DEVIATION = 0.35
BEND, NOISE_SLOPE, SLIDE = 2.0, 1.0, 0.3  # deviations about zero
FEW_INPUTS = 4  # with more, length scales are expected to be longer, and bends and slopes slighter


@dataclass(frozen=True)
class Recipe:
    """Which of the model's parts are in use. Without any, it is a plain RBF process."""

    flexible: bool  # the warps, the fine detail, sliding, targets, outliers and drift
    varying_noise: bool
    clip: float | None = None  # the most median shortfalls by which a reward counts as low


class Switches(NamedTuple):
    """The parts of a kernel that stay off until the trials call for them."""

    time: bool
    era: bool
    slide: bool

    @classmethod
    def of(cls, settings: Settings) -> "Switches":
        time, era = (settings.log_rates[TIME:] > OFF).tolist()
        return cls(time, era, bool(settings.slides.any()))

    def apply(self, prior: Prior) -> Prior:
        """Return a prior in which all are off, with those switched on that are here."""
        means, deviations = prior.means.copy(), prior.deviations.copy()
        for column, on in ((TIME, self.time), (ERA, self.era)):
            means.log_rates[column], deviations.log_rates[column] = CLOCK_RATE if on else NONE
        deviations.slides[:] = SLIDE * self.slide * (deviations.log_rates[means.n_params :] > 0)
        return Prior(means, deviations)


def outcome_prior(space: Space, recipe: Recipe, is_reward: bool) -> Prior:
    """Return the prior for the reward or for one outcome, with all switches off."""
    rest = FLEXIBLE if recipe.flexible else PLAIN
    rest = rest if is_reward else (*rest[:-1], NONE)
    per_input = LENGTH_DEVIATION, BEND * recipe.flexible, NOISE_SLOPE * recipe.varying_noise
    return _prior(space, is_reward, per_input, rest)


def hazard_prior(space: Space, sees_goals: bool) -> Prior:
    """Return the prior for the share of trials that fail."""
    return _prior(space, sees_goals, (HAZARD_LENGTH_DEVIATION, 0.0, 0.0), HAZARD)


def _prior(
    space: Space,
    sees_goals: bool,
    per_input: tuple[float, float, float],
    rest: tuple[tuple[float, float], ...],
) -> Prior:
    length, bend, noise_slope = per_input
    used = np.concatenate([np.ones(space.n_params, bool), sees_goals | ~space.is_target, [0, 0]])
    crowding = max(used.sum() / FEW_INPUTS, 1.0)
    means, deviations = (Settings.zeros(len(used), space.n_params) for _ in range(2))
    means.log_rates[:] = np.where(used, -math.log(LENGTH * math.sqrt(crowding)), OFF)
    deviations.log_rates[:] = used * length
    deviations.bends[:] = used * bend / crowding
    deviations.noise_slopes[:] = used * noise_slope / crowding
    means.flat[NOISE:], deviations.flat[NOISE:] = np.transpose(rest)
    return Prior(means, deviations)
