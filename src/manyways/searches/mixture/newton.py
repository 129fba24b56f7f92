"""The step for smooth peaks: to the top of a fitted quadratic, within a trust region."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import (
    add_outer,
    add_product,
    cholesky,
    clamp,
    dot,
    reshape,
    solve_lower,
    solve_upper,
)

TRUST_RADIUS = 2.0  # the longest step, in typical sample distances
STIFFNESS = 1e6  # of the spring that holds a step to a bound, beside the quadratic's own terms


@step
def newton_step(
    gradients: Array, curvature: Array, blur: float, mean: Array, factor: Array
) -> tuple[float, float]:
    """Move the mean. Return the step's length in sample distances, and the gain that it promises.

    `gradients` holds one whitened gradient for each feature of the context, end to end.
    `curvature` is left with the damping that the step needed, which is at least `blur`.
    """
    terms, size = mean.shape
    moves, lower = np.zeros((terms, size)), np.empty((size, size))
    magnitude = math.sqrt(dot(gradients[: terms * size], gradients))
    for i in range(size):
        magnitude += abs(curvature[i, i])
    held = np.zeros(size)  # 1 for a coordinate that is held at its upper bound, −1 at its lower
    damping, added, length = blur, 0.0, math.inf
    for _ in range(20 + 20 * size):
        for i in range(size):
            curvature[i, i] += damping - added
        added, spring = damping, STIFFNESS * magnitude
        length = _solve(gradients, curvature, spring, held, mean, factor, lower, moves)
        if not length <= TRUST_RADIUS:
            damping = max(2.5 * damping, 1e-5 * magnitude / size)
        elif terms == 1 and _hold(held, mean[0], factor, moves[0]):
            damping = max(blur, 0.03 * damping)  # the other coordinates may now go further
        else:
            break
    if not length <= TRUST_RADIUS:
        return math.inf, 0.0
    gain = 0.0
    for term in range(terms):
        add_product(mean[term], factor, moves[term])
        gain += 0.5 * dot(moves[term], gradients[term * size :])
    for i in range(size):
        mean[0, i] = 0.5 + 0.5 * held[i] if held[i] else mean[0, i]
    return length, max(gain, 0.0)


@step
def _solve(
    gradients: Array,
    curvature: Array,
    stiffness: float,
    held: Array,
    mean: Array,
    factor: Array,
    lower: Array,
    moves: Array,
) -> float:
    """Write the whitened step for each feature into `moves`, and return its length."""
    terms, size = mean.shape
    for i in range(size):
        for j in range(size):
            lower[i, j] = curvature[i, j]
        for term in range(terms):
            moves[term, i] = gradients[term * size + i]
    for i in range(size):
        if held[i]:
            spring = stiffness / dot(factor[i], factor[i])
            add_outer(lower, factor[i], spring)
            for j in range(size):
                moves[0, j] += spring * (0.5 + 0.5 * held[i] - mean[0, i]) * factor[i, j]
    if not cholesky(lower):
        return math.inf
    length = 0.0
    for term in range(terms):
        solve_lower(lower, moves[term])
        solve_upper(lower, moves[term])
        length += dot(moves[term], moves[term])
    return math.sqrt(length / size)


@step
def _hold(held: Array, mean: Array, factor: Array, move: Array) -> bool:
    """Hold each coordinate that the move takes out of the cube. Say whether there was one."""
    found = False
    for i in range(len(mean)):
        target = mean[i] + dot(factor[i], move)
        if not held[i] and target != clamp(target, 0.0, 1.0):
            held[i], found = math.copysign(1.0, target), True
    return found


@step
def match_shape(curvature: Array, factor: Array, bend: float, rate: float) -> None:
    """Move the spread towards that at which the whitened `curvature` is `bend` along every axis."""
    size = len(factor)
    for i in range(size):
        for j in range(i + 1):
            curvature[i, j] *= rate / bend
        curvature[i, i] += 1.0 - rate
    if not cholesky(curvature):
        return
    shape, unit = np.zeros((size, size)), np.empty(size)
    for i in range(size):
        for j in range(size):
            unit[j] = i == j
        solve_upper(curvature, unit)
        add_outer(shape, unit, 1.0)
    if cholesky(shape):
        reshape(factor, shape, 1.0)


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
