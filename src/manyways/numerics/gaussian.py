"""Fit, evaluate and draw from Gaussians."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.draws import normal, stream, uniform
from manyways.numerics.jit import kernel, step


@kernel
def fit_gaussian(points: Array, weights: Array, centre: Array, floor: Array) -> tuple[Array, Array]:
    """Return the weighted mean, and the weighted scatter about `centre` plus a diagonal `floor`."""
    size, total = len(centre), weights.sum()
    mean, covariance, offset = centre.copy(), np.zeros((size, size)), np.empty(size)
    for row in range(len(points)):
        share = weights[row] / total
        if share > 0:
            for i in range(size):
                offset[i] = points[row, i] - centre[i]
                mean[i] += share * offset[i]
            add_outer(covariance, share, offset)
    for i in range(size):
        covariance[i, i] += floor[i]
    return mean, covariance


@step
def add_outer(matrix: Array, factor: float, vector: Array) -> None:
    """Add `factor` times the outer product of `vector` with itself, in place."""
    for i in range(len(vector)):
        for j in range(len(vector)):
            matrix[i, j] += factor * (vector[i] * vector[j])


@step
def log_density(points: Array, weight: float, mean: Array, covariance: Array) -> Array:
    """Return log(weight · N(point | mean, covariance)) for each row of `points`."""
    root = np.linalg.cholesky(covariance)
    at_mean = math.log(weight) - len(mean) / 2 * math.log(2 * math.pi)
    logs, white = np.zeros(len(points)), np.empty((len(mean), len(points)))
    for i in range(len(mean)):  # forward substitution, for all points at once
        at_mean -= math.log(root[i, i])
        for row in range(len(points)):
            white[i, row] = points[row, i] - mean[i]
        for j in range(i):
            for row in range(len(points)):
                white[i, row] -= root[i, j] * white[j, row]
        for row in range(len(points)):
            white[i, row] /= root[i, i]
            logs[row] -= white[i, row] ** 2 / 2
    return logs + at_mean


@kernel
def draw_mixture(
    priors: Array, means: Array, covariances: Array, seed: int, first: int, count: int
) -> Array:
    """Draw `count` points. Row i depends on the mixture, `seed` and `first + i` alone."""
    points = np.empty((count, means.shape[1]))
    roots = [np.linalg.cholesky(covariances[k]) for k in range(len(priors))]
    for row in range(count):
        key = stream(seed, 0, first + row)
        chosen, left = 0, uniform(key, 0)
        while chosen < len(priors) - 1 and left > priors[chosen]:
            left -= priors[chosen]
            chosen += 1
        for j in range(means.shape[1] - 1, -1, -1):
            points[row, j], draw = means[chosen, j], normal(key, j)
            for i in range(j, means.shape[1]):
                points[row, i] += roots[chosen][i, j] * draw
    return points
