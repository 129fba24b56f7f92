"""Results so far from the rest that a smooth model must not be bent to fit them.

A low one is left out, and where they cluster they count as failures. A high one may be a typo or
the first glimpse of a narrow peak, so it is left out and tried again. One that others bear out is
modelled after all.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from manyways.core.rows import Rows
from manyways.core.values import Array, Mask
from manyways.numerics.evidence import Fit
from manyways.searches.surrogate.fitting import Fitter

ORDINARY, LOW, HIGH, BORNE_OUT, ON_PROBATION = range(5)  # the verdicts on a trial

ABSURD = 1e3  # how many times the range of the other rewards a penalty lies below them
LEAST_OTHERS = 4  # distinct rewards, before their range means anything
LEAST_TO_JUDGE = 10  # trials
SUSPECT = 4.0  # deviations from what the others predict
LEAST_ERROR = 0.1  # of the range of the values; the noise and the detail take up smaller ones
GUILTY = 12.0  # nats by which the trial must be likelier as an outlier than under any settings
NEW, NEARBY = 6, 0.03  # the age in trials, and the distance, within which outliers go together
NEIGHBOURS = 4  # of a low outlier, among which another failure makes it one too
REPEATED = 0.02  # the distance within which a later trial has tested a high outlier


def screen(trials: Rows, verdicts: Array) -> tuple[Array, Mask]:
    """Return the rewards to model, with NaN for the rest, and which trials count as failed."""
    rewards = np.where(np.isin(verdicts, (LOW, HIGH)), np.nan, trials.rewards)
    levels = np.unique(rewards[~np.isnan(rewards)])
    few = max(min(1 + len(levels) // 10, len(levels) - LEAST_OTHERS), 0)
    below, above = levels[:few], levels[1 : few + 1]
    for cliff in np.flatnonzero(above - below > ABSURD * (levels[-1:] - above)):
        rewards[rewards < above[cliff]] = np.nan
    failed = np.isnan(rewards) & (verdicts != HIGH)
    # A low outlier among successes is a glitch, and keeping away from it would only do harm.
    low = np.flatnonzero(failed & ~trials.failed)
    if len(low):
        places = np.hstack([trials.points, trials.contexts[:, ~trials.space.is_target]])
        nearest = KDTree(places).query(places[low], NEIGHBOURS + 1)[1]  # each is its own nearest
        failed[low] = failed[nearest].sum(axis=1) > 1
    return rewards, failed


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


def open_to_doubt(trials: Rows, verdicts: Array) -> Mask:
    """Say which trials may be suspected."""
    return (verdicts == ORDINARY) | ((verdicts == ON_PROBATION) & ~_are_new(trials))


def convict(trials: Rows, verdicts: Array, row: int, verdict: float) -> None:
    """Record that a trial is an outlier, unless others such show it to be real.

    High ones close together are a narrow peak. Several in a row may be a change of the system.
    """
    near = np.linalg.norm(trials.points - trials.points[row], axis=1) < NEARBY
    same_peak = near & np.isin(verdicts, (HIGH, BORNE_OUT))
    new = _are_new(trials)
    same_time = new & np.isin(verdicts, (LOW, HIGH, ON_PROBATION))
    if verdict == HIGH and same_peak.any() and verdicts[row] == ORDINARY:
        verdicts[same_peak] = verdict = BORNE_OUT
    elif new[row] and same_time.any():
        verdicts[same_time] = verdict = ON_PROBATION
    verdicts[row] = verdict


def _are_new(trials: Rows) -> Mask:
    return trials.ticks > trials.ticks.max() - NEW


def untested(trials: Rows, verdicts: Array) -> list[int]:
    """Return the high outliers whose parameters have not been tried since."""
    return [
        row
        for row in np.flatnonzero(verdicts == HIGH).tolist()
        if (np.linalg.norm(trials.points[row + 1 :] - trials.points[row], axis=1) > REPEATED).all()
    ]
