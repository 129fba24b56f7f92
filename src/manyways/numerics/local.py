"""The reward, curvature and depth of a peak, from quadratics fitted to the trials around it.

Offsets are measured from the peak. A `trend` is a column of ones, and then whatever else the
reward depends on, of order one.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from manyways.core.values import Array
from manyways.numerics.weights import shortfalls

TRIALS_PER_TERM = 2.5  # fewer make the fit more local, and its estimates noisier
RIDGE = 1e-8  # holds to zero the terms that the trials leave open
OUTLIER = 30.0  # shortfalls past this many typical gaps are penalties, not part of the peak
# In standard errors: a bend is sought further out until it is SETTLED, and dropped if not SEEN.
SETTLED, SEEN = 4.0, 2.5
NEGLIGIBLE = 0.02  # a bend that is surely below this share of the sharpest needs no settling


class Sample(NamedTuple):
    """What a quadratic is fitted to."""

    offsets: Array
    rewards: Array
    trend: Array


class Quadratic(NamedTuple):
    """`reward = trend @ level + slope @ offset - offset @ curvature @ offset / 2`."""

    level: Array
    level_errors: Array
    curvature: Array
    bend_errors: Array  # of the diagonal of the curvature

    def is_settled(self) -> bool:
        """Say whether the noise leaves every parameter's bend clear."""
        bends = self.curvature.diagonal()
        known = np.maximum(bends, SETTLED * NEGLIGIBLE * bends.max())
        return bool((SETTLED * self.bend_errors < known).all())


def fit_local(sample: Sample, covariance: Array) -> Quadratic:
    """Fit by local regression (LOESS) to the trials that the Gaussian covers."""
    size = len(covariance)
    white = solve_triangular(np.linalg.cholesky(covariance), sample.offsets.T, lower=True)
    distances = np.square(white).sum(axis=0)
    weights = _nearness(distances, _trials_needed(sample), size + 2 * math.sqrt(2 * size))
    fit, closer = _fit(sample, weights), _fit(sample, weights**2)
    # No peak is quite a quadratic. That error does not average out, and shows as the fit narrows.
    bias = 2 * (fit.level - closer.level)
    return fit._replace(level_errors=np.hypot(fit.level_errors, bias))


def settle_curvature(fit: Quadratic, sample: Sample) -> Array:
    """Return a positive semi-definite curvature, from as wide a fit as the noise calls for.

    A search that has closed in sees only noise, whose fitted bend can be thousands of times the
    true one. A parameter whose bend never stands out of the noise is given none.
    """
    distances, count = np.square(sample.offsets).sum(axis=1), _trials_needed(sample)
    while not fit.is_settled() and count < 1.5 * len(distances):
        fit, count = _fit(sample, _nearness(distances, count)), math.ceil(1.5 * count)
    seen = fit.curvature.diagonal() > SEEN * fit.bend_errors
    bends, axes = np.linalg.eigh(fit.curvature * np.outer(seen, seen))
    return (axes * bends.clip(0)) @ axes.T * np.outer(seen, seen)


def peak_depth(offsets: Array, losses: Array, curvature: Array) -> float | None:
    """Return the loss at which a peak levels out, if far trials lose much less than a quadratic."""
    expected = ((offsets @ curvature) * offsets).sum(axis=1) / 2
    seen, predicted = np.quantile([losses, expected], 0.75, axis=1)
    return float(seen) if 0 < seen < predicted / 2 else None


def _shape_terms(sample: Sample) -> int:
    """Return how many terms the trials can bear: of a full, a diagonal or a round quadratic."""
    size, spare = sample.offsets.shape[1], len(sample.rewards) / TRIALS_PER_TERM
    spare -= sample.trend.shape[1]
    return next((terms for terms in (size * (size + 3) // 2, 2 * size) if terms <= spare), 1)


def _trials_needed(sample: Sample) -> int:
    return math.ceil(TRIALS_PER_TERM * (sample.trend.shape[1] + _shape_terms(sample)))


def _nearness(distances: Array, count: int, reach: float = 0.0) -> Array:
    """Return biweights that cover `count` trials, and the squared distance `reach`."""
    reach = max(reach, 1.5 * np.sort(distances)[:count][-1]) or 1.0
    return np.square(1 - distances / reach) * (distances < reach)


def _fit(sample: Sample, weights: Array) -> Quadratic:
    size, n_terms, near = sample.offsets.shape[1], _shape_terms(sample), weights > 0
    offsets, rewards, trend = (part[near] for part in sample)
    scales = np.sqrt(np.square(offsets).mean(axis=0 if n_terms > 1 else None)) * np.ones(size)
    scales[scales == 0] = 1.0
    scaled = offsets / scales
    i, j = np.triu_indices(size) if n_terms > 2 * size else np.diag_indices(size)
    shape = scaled[:, i] * scaled[:, j]
    shape = np.hstack([scaled, shape]) if n_terms > 1 else shape.sum(axis=1, keepdims=True)

    gaps, unit = shortfalls(rewards)
    weights = weights[near] * (gaps < OUTLIER)
    terms, errors = unit * _regress(np.hstack([trend, shape]), gaps, weights)
    level = -terms[: trend.shape[1]]
    level[0] += rewards.max()
    halves, bends = np.zeros((2, size, size)), slice(-min(len(i), n_terms), None)
    halves[:, i, j] = np.array([terms[bends], errors[bends]]) / (scales[i] * scales[j])
    curvature = halves[0] + halves[0].T
    return Quadratic(level, errors[: len(level)], curvature, 2 * halves[1].diagonal())


def _regress(design: Array, values: Array, weights: Array) -> Array:
    """Return a row of weighted ridge coefficients, and one of their standard errors."""
    weighted = design.T * weights
    ridge = np.full(design.shape[1], RIDGE)
    ridge[0] = 0.0
    inverse = np.linalg.inv(weighted @ design + np.diag(ridge))
    smoother = inverse @ weighted
    terms = smoother @ values
    spare = weights @ (1 - np.einsum("ij,ji->i", design, smoother))
    # Where the fit has used up the trials, the noise is guessed at one typical gap.
    variance = (weights @ np.square(values - design @ terms) + max(1 - spare, 0)) / max(spare, 1)
    # The ridge makes a term that the trials leave open steady, which is not the same as known.
    leeway = np.square(smoother).sum(axis=1) + np.square(inverse) @ ridge
    return np.array([terms, np.sqrt(variance * leeway)])
