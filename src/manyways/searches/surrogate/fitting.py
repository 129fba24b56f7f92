"""Fitting one output's settings, and deciding whether the landscape slides, drifts or jumps."""

import math
from dataclasses import dataclass

import numpy as np

from manyways.numerics.evidence import (
    FINENESS,
    OFF,
    ROUGHNESS,
    Fit,
    Prior,
    Sample,
    Settings,
    fit,
    misfit,
)
from manyways.searches.surrogate.priors import ERA, TIME, Switches

STEPS = 20  # likelihoods for a fit that goes on from the last; a fresh one has twice as many
FEW = 40  # with fewer trials the last fit may be a poor guide, so a fresh one competes with it
LEAST_TO_FIT, LEAST_FOR_DRIFT, LEAST_TO_SLIDE = 4, 15, 25
# In nats: what a clock must gain to be worth a fit, to be switched on, and to stay on.
PROMISING, CONVINCING, ENOUGH = 1.5, 6.0, 3.0
# The same for sliding. With a smaller gain it fits better, but extrapolates worse.
SLIDE_CONVINCING, SLIDE_ENOUGH = 20.0, 15.0
RUGGED = (0.0, 2.5)  # a start for the detail, lest a narrow peak be taken for noise
FADES = (0.03, 0.2, 1.0)  # the changes over all trials, in length scales, that are looked for


@dataclass(frozen=True)
class Fitter:
    """Fits one sample. In `prior` all switches are off."""

    sample: Sample
    prior: Prior

    def fit(self, start: Settings, steps: int = STEPS, **changes: bool) -> Fit:
        """Fit from `start`, with the switches as they are there but for `changes`."""
        switches = Switches.of(start)._replace(**changes)
        return fit(self.sample, switches.apply(self.prior), start, steps)

    def refit(self, last: Settings, drift: bool | None, fresh: bool, rugged: bool = False) -> Fit:
        """Fit again from the `last` settings, and keep only the clocks that the trials call for.

        `fresh` adds a start from the prior, and `rugged` one with much fine detail.
        """
        switches = Switches.of(last)
        prior = switches._replace(time=switches.time or bool(drift)).apply(self.prior)
        n = len(self.sample.values)
        if n < LEAST_TO_FIT:
            return Fit(prior.means, 0.0, 0.0)
        fits = [fit(self.sample, prior, last, STEPS)]
        if fresh or n < FEW:
            fits.append(fit(self.sample, prior, prior.means, 2 * STEPS))
        if rugged:
            rough = prior.means.copy()
            rough.flat[[ROUGHNESS, FINENESS]] = RUGGED
            fits.append(fit(self.sample, prior, rough, 2 * STEPS))
        best = min(fits, key=lambda found: found.loss)
        if drift is False or n < LEAST_FOR_DRIFT:
            return best
        if switches.era:
            best = self._without_clock(best, ERA) or best
        if drift is None:
            reconsider = self._without_clock if switches.time else self.with_clock
            best = reconsider(best, TIME) or best
        return best

    def with_clock(self, best: Fit, column: int) -> Fit | None:
        """Return the fit that reads this clock, if that convincingly beats the `best` so far."""
        span = np.ptp(self.sample.inputs[:, column])
        if span == 0:
            return None
        guesses = [_at_rate(best.settings, column, math.log(fade / span)) for fade in FADES]
        misfits = [misfit(guess, self.sample) for guess in guesses]
        if min(misfits) > best.misfit - PROMISING:
            return None
        found = self.fit(guesses[int(np.argmin(misfits))], 2 * STEPS)
        return found if found.loss < best.loss - CONVINCING else None

    def _without_clock(self, best: Fit, column: int) -> Fit | None:
        without = _at_rate(best.settings, column, OFF)
        without.slides[:, column] = 0.0
        if misfit(without, self.sample) > best.misfit + ENOUGH:
            return None
        return self.fit(without)

    def reconsider_sliding(self, best: Fit) -> Fit:
        """Return the fit that slides if it gains enough, and else the one that does not."""
        settings = best.settings
        in_use = settings.log_rates[settings.n_params :] > OFF
        if len(self.sample.values) < LEAST_TO_SLIDE or not in_use.any():
            return best
        if Switches.of(settings).slide:
            still = self.fit(settings, slide=False)
            return best if best.loss < still.loss - SLIDE_ENOUGH else still
        sliding = self.fit(settings, slide=True)
        return sliding if sliding.loss < best.loss - SLIDE_CONVINCING else best


def _at_rate(settings: Settings, column: int, log_rate: float) -> Settings:
    changed = settings.copy()
    changed.log_rates[column] = log_rate
    return changed
