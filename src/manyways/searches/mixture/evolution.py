"""The step that needs only ranks: covariance matrix adaptation, with a mean for each context.

Weights and rates are those of the CMA evolution strategy with negative weights. The update is
made in whitened units, on the Cholesky factor, with one path for both scale and shape. The
diagonal has fewer numbers to learn, and so a higher rate of its own.
"""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import add_outer, add_product, cholesky, clamp, dot, reshape
from manyways.searches.mixture.window import Window, ranks_of

SHAPE_RATE = 1.3  # times the textbook rates: quicker on ill-conditioned peaks, but less steady
DIAGONAL_RATE = 0.35  # likewise, for peaks whose axes are the parameters'
# With a context the mean has more to learn and moves more slowly, so the spread can adapt faster:
CONTEXT_SHAPE_RATE = 4.0  # its shape,
CONTEXT_SCALE_RATE = 0.25  # and its scale, by whether the near samples beat the far ones
# Each step leaves noise in the directions that matter little, and many parameters have many such.
# So each degree in the context learns more slowly than the one before. With MANY parameters the
# mean also moves at a lower rate, and its terms in the context decay while the spread is wide.
DEGREE_RATE = 0.35
MANY = 30.0
MANY_RATE = 0.5
DECAY = 1.0


@step
def evolve(
    window: Window,
    advantages: Array,
    degrees: Array,
    first_size: float,
    pace: float,
    mean: Array,
    path: Array,
    factor: Array,
) -> None:
    """Move the mean towards the fresh samples of most advantage, and adapt the spread."""
    terms, size = mean.shape
    weights, mass = _rank_weights(window, advantages)
    if mass == 0.0:
        return
    usual = _shorten(window)
    path_rate = (mass + 2.0) / (size + mass + 5.0)
    path_gain = math.sqrt(path_rate * (2.0 - path_rate) * mass / usual)
    move, caution = np.empty(size), min(size / MANY, 1.0) * (terms > 1)
    for term in range(terms):
        rate = pace * MANY_RATE**caution * DEGREE_RATE ** degrees[term]
        decay = DECAY * caution * (degrees[term] / first_size) ** 2
        for i in range(size):
            pull = 0.0
            for n in range(window.fresh):
                # The bad samples double what is known of the context, but bias a lone mean.
                weight = max(weights[n], 0.0) if terms == 1 else 0.75 * weights[n]
                pull += weight * window.offsets[n, i] * window.features[n, term]
            if term == 0:
                path[i] = (1.0 - path_rate) * path[i] + path_gain * pull
            for j in range(i, size * (term > 0)):
                pull -= decay * mean[term, j] * factor[j, i]
            move[i] = rate * pull
        add_product(mean[term], factor, move)

    damping = 1.0 + path_rate + 2.0 * max(0.0, math.sqrt((mass - 1.0) / (size + 1.0)) - 1.0)
    excess = math.sqrt(dot(path, path) / (size - 0.5 + 0.125 / size)) - 1.0
    growth = min(0.7, excess * path_rate / damping)
    for n in range(window.fresh * (terms > 1)):
        growth += CONTEXT_SCALE_RATE * weights[n] * dot(window.offsets[n], window.offsets[n]) / size
    haste = pace * (CONTEXT_SHAPE_RATE if terms > 1 else 1.0)
    shape = _shape(window, weights, mass, path, haste)
    if cholesky(shape):
        reshape(factor, shape, math.exp(pace * growth))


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
def _shape(window: Window, weights: Array, mass: float, path: Array, haste: float) -> Array:
    """Return the lower triangle of the new covariance, in the units of the old one."""
    size = len(path)
    rank_one = min(haste, 1.0) * SHAPE_RATE * 2.0 / ((size + 1.3) ** 2 + mass)
    rank_many = haste * SHAPE_RATE * 2.0 * (mass - 1.75 + 1.0 / mass) / ((size + 2.0) ** 2 + mass)
    rank_many = min(rank_many, 0.2 if haste > 1.0 else 0.9 - rank_one)
    room = (0.9 - rank_one - rank_many) / min(size, 1.0 + size / mass)
    negative = min(rank_one + rank_many, 2.0 * rank_many, room)
    shape, stretch = np.zeros((size, size)), np.zeros(size)
    add_outer(shape, path, rank_one)
    for n in range(window.fresh):
        offset = window.offsets[n]
        weight = weights[n] * (1.0 if weights[n] > 0.0 else size / (dot(offset, offset) + 1e-30))
        add_outer(shape, offset, weight * (rank_many if weight > 0.0 else negative))
        for i in range(size):
            stretch[i] += weight * offset[i] ** 2
    rate = max(min(haste * DIAGONAL_RATE * mass / (size + 15.0), 0.4) - rank_many, 0.0)
    average = 0.0
    for i in range(size):
        average += stretch[i] / size
    for i in range(size):
        shape[i, i] += 1.0 - rank_one - rank_many + negative
        stretch[i] = math.exp(0.5 * rate * (stretch[i] - average))
        for j in range(i + 1):
            shape[i, j] *= stretch[i] * stretch[j]
    return shape
