"""Results so far from the rest that a smooth model must not be bent to fit them.

A low one counts as a failure. A high one may be a typo or the first glimpse of a narrow peak, so
it is left out and tried again. One that is borne out by another is modelled after all.
"""

import math

import numpy as np

from manyways.core.rows import Rows
from manyways.core.values import Array, Mask
from manyways.numerics.evidence import Fit
from manyways.searches.surrogate.fitting import Fitter

ORDINARY, LOW, HIGH, BORNE_OUT = 0.0, 1.0, 2.0, 3.0  # the verdicts on a trial

ABSURD = 1e3  # how many times the range of the other rewards a penalty lies below them
LEAST_OTHERS = 4  # distinct rewards, before their range means anything
LEAST_TO_JUDGE = 10  # trials
SUSPECT = 4.0  # deviations from what the others predict
LEAST_ERROR = 0.1  # of the range of the values; the noise and the detail take up smaller ones
GUILTY = 12.0  # nats by which the trial must be likelier as an outlier than under any settings
SOON, NEARBY = 3, 0.1  # ticks and distance, within which one outlier bears out another
REPEATED = 0.02  # the distance within which a later trial has tested a high outlier


def screen(trials: Rows, verdicts: Array) -> tuple[Array, Mask]:
    """Return the rewards to model, with NaN for the rest, and which trials count as failed."""
    rewards = np.where(np.isin(verdicts, (LOW, HIGH)), np.nan, trials.rewards)
    levels = np.unique(rewards[~np.isnan(rewards)])
    few = max(min(1 + len(levels) // 10, len(levels) - LEAST_OTHERS), 0)
    below, above = levels[:few], levels[1 : few + 1]
    for cliff in np.flatnonzero(above - below > ABSURD * (levels[-1:] - above)):
        rewards[rewards < above[cliff]] = np.nan
    return rewards, np.isnan(rewards) & (verdicts != HIGH)


def prime_suspect(values: Array, errors: Array, deviations: Array) -> int | None:
    """Return the row that the other values predict worst, if that is both by far and by much."""
    deviations = np.abs(deviations) * (np.abs(errors) > LEAST_ERROR * np.ptp(values))
    row = int(deviations.argmax())
    # A fit that has absorbed an outlier leaves it at most √n deviations out.
    suspect = deviations[row] > min(SUSPECT, 0.75 * math.sqrt(len(values)))
    return row if suspect and len(values) >= LEAST_TO_JUDGE else None


def is_guilty(fitter: Fitter, best: Fit, row: int) -> bool:
    """Say whether a row is far likelier as a draw from anywhere in range than under the model."""
    others = Fitter(fitter.sample.take(np.arange(len(fitter.sample.values)) != row), fitter.prior)
    if np.ptp(others.sample.values) == 0:
        return False
    without = others.refit(best.settings, drift=False, fresh=True)
    return best.loss - without.loss - math.log(np.ptp(fitter.sample.values)) > GUILTY


def convict(trials: Rows, verdicts: Array, row: int, verdict: float) -> None:
    """Record that a trial is an outlier, unless another such bears it out."""
    alike = np.abs(trials.ticks - trials.ticks[row]) <= SOON
    if verdict == HIGH:
        near = np.linalg.norm(trials.points - trials.points[row], axis=1) < NEARBY
        alike |= near & (verdicts != LOW)
    alike &= verdicts != ORDINARY
    verdicts[alike] = BORNE_OUT
    verdicts[row] = BORNE_OUT if alike.any() else verdict


def untested(trials: Rows, verdicts: Array) -> list[int]:
    """Return the high outliers whose parameters have not been tried since."""
    return [
        row
        for row in np.flatnonzero(verdicts == HIGH).tolist()
        if (np.linalg.norm(trials.points[row + 1 :] - trials.points[row], axis=1) > REPEATED).all()
    ]
