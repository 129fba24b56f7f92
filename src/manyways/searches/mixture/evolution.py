"""The step that needs only ranks: covariance matrix adaptation, with a mean for each context.

Rates and weights are the usual ones of the CMA evolution strategy with negative weights. The
update is made in whitened units, on the Cholesky factor, with one path for both scale and shape.
"""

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
from manyways.searches.mixture.window import Window, ranks_of

SHAPE_RATE = 1.3  # times the textbook rates: quicker on ill-conditioned peaks, but less steady
SLOPE_RIDGE = 0.05  # damps the change in how the mean depends on the context


@step
def evolve(window: Window, advantages: Array, mean: Array, path: Array, factor: Array) -> None:
    """Move the mean towards the fresh samples of most advantage, and adapt the spread."""
    terms, size = mean.shape
    weights, mass = _rank_weights(window, advantages)
    if mass == 0.0:
        return
    usual = _shorten(window)
    dimension = terms * size
    path_rate = (mass + 2.0) / (dimension + mass + 5.0)

    # Regress the good offsets on the context. Half-way through the solve, the step is white.
    gram, moments = np.zeros((terms, terms)), np.zeros((size, terms))
    for n in range(window.fresh):
        if weights[n] > 0.0:
            add_outer(gram, window.features[n], weights[n])
            for i in range(size):
                for term in range(terms):
                    moments[i, term] += weights[n] * window.offsets[n, i] * window.features[n, term]
    for term in range(1, terms):
        gram[term, term] += SLOPE_RIDGE
    cholesky(gram)
    gain, length = math.sqrt(path_rate * (2.0 - path_rate) * mass / usual), 0.0
    for i in range(size):
        solve_lower(gram, moments[i])
        for term in range(terms):
            path[term, i] = (1.0 - path_rate) * path[term, i] + gain * moments[i, term]
            length += path[term, i] ** 2
        solve_upper(gram, moments[i])
    move = np.empty(size)
    for term in range(terms):
        for i in range(size):
            move[i] = moments[i, term]
        add_product(mean[term], factor, move)

    damping = 1.0 + path_rate + 2.0 * max(0.0, math.sqrt((mass - 1.0) / (dimension + 1.0)) - 1.0)
    excess = math.sqrt(length / (dimension - 0.5 + 0.125 / dimension)) - 1.0
    scale = math.exp(min(0.7, excess * path_rate / damping))
    shape = _shape(window, weights, mass, path)
    if cholesky(shape):
        reshape(factor, shape, scale)


@step
def _rank_weights(window: Window, advantages: Array) -> tuple[Array, float]:
    """Return weights that sum to 1 over the better half and to −1 over the rest, and their mass."""
    weights = ranks_of(advantages, window.sampled, window.fresh)
    count = 0.0
    for n in range(window.fresh):
        count += window.sampled[n]
    good, bad, squares = 0.0, 1e-30, 0.0
    for n in range(window.fresh):
        weight = window.sampled[n] * math.log(0.5 * (count + 1.0) / (weights[n] + 1.0))
        weights[n] = weight = min(weight, 0.0) if advantages[n] == -math.inf else weight
        good, bad = good + max(weight, 0.0), bad - min(weight, 0.0)
        squares += max(weight, 0.0) ** 2
    if squares < 1e-20:
        return weights, 0.0
    for n in range(window.fresh):
        weights[n] /= good if weights[n] > 0.0 else bad
    return weights, good**2 / squares


@step
def _shorten(window: Window) -> float:
    """Cut back offsets too long to be this Gaussian's. Return how far bounds have cut the rest."""
    size = window.offsets.shape[1]
    longest = (math.sqrt(size) + 2.5) ** 2
    total, count = 0.0, 0.0
    for n in range(window.fresh):
        length = dot(window.offsets[n], window.offsets[n])
        total, count = total + window.sampled[n] * length, count + window.sampled[n]
        if length > longest:
            for i in range(size):
                window.offsets[n, i] *= math.sqrt(longest / length)
    entries = count * size
    return clamp(total / entries + 2.0 * math.sqrt(2.0 / entries), 0.1, 1.0)


@step
def _shape(window: Window, weights: Array, mass: float, path: Array) -> Array:
    """Return the lower triangle of the new covariance, in the units of the old one."""
    terms, size = path.shape
    rank_one = SHAPE_RATE * 2.0 / ((size + 1.3) ** 2 + mass)
    rank_many = SHAPE_RATE * 2.0 * (mass - 1.75 + 1.0 / mass) / ((size + 2.0) ** 2 + mass)
    rank_many = min(rank_many, 0.9 - rank_one)
    negative = min(rank_one + rank_many, 2.0 * rank_many, (1.0 - rank_one - rank_many) / size)
    shape = np.zeros((size, size))
    for i in range(size):
        shape[i, i] = 1.0 - rank_one - rank_many + negative
    for term in range(terms):
        add_outer(shape, path[term], rank_one / terms)
    for n in range(window.fresh):
        offset = window.offsets[n]
        rate = rank_many if weights[n] > 0.0 else negative * size / (dot(offset, offset) + 1e-30)
        add_outer(shape, offset, rate * weights[n])
    return shape
