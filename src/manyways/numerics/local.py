"""The reward and curvature at a point, from a quadratic fitted to the trials around it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from manyways.core.values import Array
from manyways.numerics.weights import shortfalls

TRIALS_PER_TERM = 2.5  # fewer make the fit more local, and its estimates noisier
RIDGE = 1e-4  # holds to zero the terms that the trials leave open
OUTLIER = 30.0  # shortfalls past this many typical gaps are penalties, not part of the peak


class Local(NamedTuple):
    """What the trials say about the reward at offset zero."""

    reward: Array  # a coefficient for each column of the trend
    reward_std: float  # of the first coefficient
    curvature: Array  # minus the Hessian, positive semi-definite


def fit_local(offsets: Array, rewards: Array, covariance: Array, trend: Array) -> Local:
    """Fit `reward = trend @ coefficients + quadratic(offset)` by local regression (LOESS).

    `covariance` says what is near. `trend` is a column of ones, then whatever else the reward
    depends on, of order one. With too few trials for a full quadratic, the peak is taken to have
    the shape of `covariance`, and only its sharpness is fitted.
    """
    size, n_trend = offsets.shape[1], trend.shape[1]
    root = np.linalg.cholesky(covariance)
    white = solve_triangular(root, offsets.T, lower=True).T
    distances = np.square(white).sum(axis=1)
    is_full = len(rewards) >= TRIALS_PER_TERM * (n_trend + size * (size + 3) / 2)
    upper = np.triu_indices(size if is_full else 0)
    if is_full:
        design = np.hstack([trend, white, white[:, upper[0]] * white[:, upper[1]]])
    else:
        design = np.column_stack([trend, distances / size])

    weights = _nearness(distances, size, math.ceil(TRIALS_PER_TERM * design.shape[1]))
    near = np.flatnonzero(weights)
    gaps, unit = shortfalls(rewards[near])
    terms, error = _regress(design[near], gaps, weights[near] * (gaps < OUTLIER))
    reward = -unit * terms[:n_trend]
    reward[0] += rewards[near].max()

    if is_full:
        half = np.zeros((size, size))
        half[upper] = terms[n_trend + size :]
        bends, axes = np.linalg.eigh(half + half.T)
    else:
        bends, axes = np.full(size, 2 * terms[-1] / size), np.eye(size)
    axes = solve_triangular(root.T, axes)
    return Local(reward, unit * error, (axes * (unit * bends.clip(0))) @ axes.T)


def _nearness(distances: Array, size: int, least: int) -> Array:
    """Return biweights that cover most of the Gaussian, and at least `least` trials."""
    needed = np.sort(distances)[:least][-1]
    reach = max(size + 2 * math.sqrt(2 * size), 1.5 * needed)
    return np.square(1 - distances / reach) * (distances < reach)


def _regress(design: Array, values: Array, weights: Array) -> tuple[Array, float]:
    """Return weighted ridge coefficients, and the standard error of the first."""
    weighted = design.T * weights
    ridge = np.full(design.shape[1], RIDGE)
    ridge[0] = 0.0
    smoother = np.linalg.solve(weighted @ design + np.diag(ridge), weighted)
    terms = smoother @ values
    spare = weights @ (1 - np.einsum("ij,ji->i", design, smoother))
    # Where the fit has used up the trials, the noise is guessed at one typical gap.
    variance = (weights @ np.square(values - design @ terms) + max(1 - spare, 0)) / max(spare, 1)
    return terms, math.sqrt(variance * smoother[0] @ smoother[0])
