"""Where trials fail: a process over the share of them that do."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.evidence import OFF, Prior, Sample, conditioned
from manyways.numerics.process import Process, fitted_values, no_process
from manyways.searches.surrogate.fitting import LEAST_FOR_DRIFT, Fitter
from manyways.searches.surrogate.priors import ERA, TIME

RISK_ALLOWED, MOST_ALLOWED = 0.25, 0.8  # the predicted share of failures above which to fine
REGIONAL = 3.0  # nats by which a region must explain the failures better than chance does
NARROW = 0.14  # the length scale from which a second fit looks for a thin obstacle
SPOT = 0.02  # the length scale around a failure that is put down to chance


def fit_hazard(inputs: Array, failures: Array, prior: Prior, may_change: bool) -> Process:
    """Return the hazard, which has no output if nothing has failed.

    Unless the failures mark out a region, each warns only of its own spot. If the system
    `may_change`, the region may have come into being with the first of them, as an obstacle does.
    """
    if not failures.any():
        return no_process(inputs.shape[1])
    n = len(failures)
    before_any = inputs[:, TIME] < inputs[failures > 0, TIME].min()
    sample = Sample(np.column_stack([inputs[:, :ERA], before_any]), failures, np.zeros(n))
    narrow, scattered = prior.means.copy(), prior.means.copy()
    narrow.log_rates[narrow.log_rates > OFF] = -math.log(NARROW)
    if may_change and before_any.sum() >= LEAST_FOR_DRIFT:
        narrow.log_rates[ERA] = 0.0
    fits = map(Fitter(sample, prior).fit, (prior.means, narrow))
    regional = min(fits, key=lambda found: found.misfit)
    scattered.log_rates[scattered.log_rates > OFF] = -math.log(SPOT)
    chance = 0.5 * ((n - 1) * math.log(failures.var(ddof=1)) + math.log(n))  # pure noise's misfit
    is_regional = failures.sum() > 1 and regional.misfit < chance - REGIONAL
    return conditioned([sample], [regional.settings if is_regional else scattered])


def risk_allowed(hazard: Process) -> float:
    """Return the risk that goes unfined, which lies above what chance alone would bring."""
    risks = fitted_values(hazard)[hazard.values == 0]
    if not len(risks):
        return RISK_ALLOWED
    # If even the successes had poor odds, no place is safe.
    chance = max(float(np.median(risks)), 0.0)
    if hazard.rates[0, 0] > 0.9 / SPOT:  # no region: the mean holds wherever nothing was tried
        chance = max(chance, hazard.levels[0, 0])
    return min(RISK_ALLOWED + chance, MOST_ALLOWED)
