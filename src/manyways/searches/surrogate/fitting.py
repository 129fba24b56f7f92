"""Fitting one output's settings, and deciding whether the system drifts or has changed."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.numerics.evidence import OFF, Prior, Sample, by_input, fit, misfit
from manyways.searches.surrogate.priors import ERA, TIME, with_clock

STEPS = 20  # likelihoods for a fit that goes on from the last; a fresh one has twice as many
FEW = 40  # with fewer trials the last fit may be a poor guide, so a fresh one competes with it
LEAST_TO_FIT, LEAST_FOR_DRIFT = 4, 15
# In nats: what a clock must gain to be worth a fit, to be switched on, and to stay on.
PROMISING, CONVINCING, ENOUGH = 1.5, 6.0, 3.0
FADES = (0.03, 0.2, 1.0)  # the changes over all trials, in length scales, that are looked for


class Fit(NamedTuple):
    """Settings, minus their log posterior, and the prior with their clocks switched on."""

    settings: Array
    loss: float
    prior: Prior


def is_on(settings: Array, column: int) -> bool:
    """Say whether an output's settings use the time, or the era."""
    return bool(by_input(settings)[0, column] > OFF)


def refit(sample: Sample, prior: Prior, last: Array, drift: bool | None, fresh: bool) -> Fit:
    """Fit again from the `last` settings, and keep only the clocks that the trials call for."""
    prior = with_clock(prior, TIME, bool(drift) or is_on(last, TIME))
    prior = with_clock(prior, ERA, is_on(last, ERA))
    n = len(sample.values)
    if n < LEAST_TO_FIT:
        return Fit(prior.means, 0.0, prior)
    best = Fit(*fit(sample, prior, last, STEPS), prior)
    if fresh or n < FEW:
        rival = Fit(*fit(sample, prior, prior.means, 2 * STEPS), prior)
        best = rival if rival.loss < best.loss else best
    if drift is False or n < LEAST_FOR_DRIFT:
        return best

    for column in (ERA,) if drift else (ERA, TIME):
        if is_on(best.settings, column):
            without = misfit(_at_rate(best.settings, column, OFF), sample)
            if without < misfit(best.settings, sample) + ENOUGH:
                prior = with_clock(best.prior, column, on=False)
                best = Fit(*fit(sample, prior, best.settings, STEPS), prior)
        elif column == TIME:
            best = try_clock(sample, best, TIME, sample.inputs[:, TIME]) or best
    return best


def try_clock(sample: Sample, best: Fit, column: int, readings: Array) -> Fit | None:
    """Fit with a clock that has these readings, if that convincingly beats the `best` so far."""
    span, inputs = np.ptp(readings), sample.inputs.copy()
    if span == 0:
        return None
    inputs[:, column] = readings
    clocked = sample._replace(inputs=inputs)
    guesses = [_at_rate(best.settings, column, math.log(fade / span)) for fade in FADES]
    misfits = [misfit(guess, clocked) for guess in guesses]
    if min(misfits) > misfit(best.settings, sample) - PROMISING:
        return None
    prior = with_clock(best.prior, column, on=True)
    found = Fit(*fit(clocked, prior, guesses[int(np.argmin(misfits))], 2 * STEPS), prior)
    return found if found.loss < best.loss - CONVINCING else None


def _at_rate(settings: Array, column: int, log_rate: float) -> Array:
    changed = settings.copy()
    by_input(changed)[0, column] = log_rate
    return changed
