"""The step for smooth peaks: to the top of a fitted quadratic, within a trust region."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import (
    add_outer,
    add_product,
    cholesky,
    dot,
    reshape,
    solve_lower,
    solve_upper,
)

TRUST_RADIUS = 2.0  # the longest step, in typical sample distances
MATCH_RATE = 0.6  # how far the covariance moves towards the inverse curvature in one step
FEATURE_VARIANCE = 0.3  # the mean square of a context feature, roughly


@step
def newton_step(gradients: Array, curvature: Array, mean: Array, factor: Array) -> float:
    """Move the mean and return the step's whitened length, or −1 if it would leave the cube.

    `gradients` holds one whitened gradient for each feature of the context, end to end.
    `curvature` is left with the damping that the step needed.
    """
    terms, size = mean.shape
    moves, lower = np.empty((terms, size)), np.empty((size, size))
    magnitude = math.sqrt(dot(gradients[:size], gradients))
    for i in range(size):
        magnitude += abs(curvature[i, i])
    damping, length = 0.0, math.inf
    for _ in range(30):
        for i in range(size):
            curvature[i, i] += damping
            for j in range(size):
                lower[i, j] = curvature[i, j]
        damping = max(1.5 * damping, 2e-3 * magnitude / size)
        if cholesky(lower):
            length = 0.0
            for term in range(terms):
                move = moves[term]
                for i in range(size):
                    move[i] = gradients[term * size + i]
                solve_lower(lower, move)
                solve_upper(lower, move)
                length += dot(move, move) * (FEATURE_VARIANCE if term else 1.0)
            if length <= TRUST_RADIUS**2 * size:
                break
    if not length <= TRUST_RADIUS**2 * size:
        return -1.0
    for i in range(size):
        if not 0.0 <= mean[0, i] + dot(factor[i], moves[0]) <= 1.0:
            return -1.0
    for term in range(terms):
        add_product(mean[term], factor, moves[term])
    return math.sqrt(length / size)


@step
def match_shape(curvature: Array, factor: Array, scale: float, rate: float) -> None:
    """Move the covariance towards the inverse of a whitened, positive definite `curvature`."""
    size = len(factor)
    trace = 0.0
    for i in range(size):
        trace += curvature[i, i]
    rate *= MATCH_RATE
    for i in range(size):
        for j in range(i + 1):
            curvature[i, j] *= rate * size / trace
        curvature[i, i] += 1.0 - rate
    cholesky(curvature)
    shape, unit = np.zeros((size, size)), np.empty(size)
    for i in range(size):
        for j in range(size):
            unit[j] = i == j
        solve_upper(curvature, unit)
        add_outer(shape, unit, 1.0)
    if cholesky(shape):
        reshape(factor, shape, scale)


@step
def unwhiten(whitened: Array, factor: Array, curvature: Array) -> None:
    """Write A⁻ᵀ·whitened·A⁻¹ into `curvature`, where A is `factor`."""
    size = len(factor)
    for i in range(size):
        for j in range(size):
            curvature[i, j] = whitened[i, j]
        solve_upper(factor, curvature[i])
    for i in range(size):
        for j in range(i):
            curvature[i, j], curvature[j, i] = curvature[j, i], curvature[i, j]
    for i in range(size):
        solve_upper(factor, curvature[i])
