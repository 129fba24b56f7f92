"""The Gaussian process: several independent outputs, observed at the same inputs.

Each output's constant mean and its variance are estimated in closed form, so values need no
scaling, and noise is given as a share of that variance.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from manyways.core.values import Array
from manyways.numerics.covariance import Kernel, correlation, cross, gram, place, squared_distances
from manyways.numerics.jit import step
from manyways.numerics.warps import bend_input

LEAST_NOISE = 1e-11  # keeps the matrix definite when trials coincide
LEAST_VARIANCE = 1e-250  # stands in for zero when all values are equal


class Process(NamedTuple):
    """A process conditioned on n trials. All arrays but `inputs` have a row for each output."""

    inputs: Array  # n × inputs
    values: Array
    noise: Array
    rates: Array
    bends: Array
    slides: Array
    textures: Array
    # The rest follows from the above.
    sites: Array  # inputs × n
    factors: Array  # the Cholesky factor below the diagonal, and its transpose above
    weights: Array  # K⁻¹(values − mean)
    levels: Array  # the mean and the variance

    def kernel(self, output: int) -> Kernel:
        return Kernel(*(part[output] for part in self[3:7]))


def condition(inputs: Array, values: Array, noise: Array, *kernels: Array) -> Process:
    """Return the process given the values seen at `inputs`.

    `kernels` are the four parts of a `Kernel`, each with a row for each output.
    """
    outputs, n = values.shape
    sites, factors = np.empty((outputs, inputs.shape[1], n)), np.empty((outputs, n, n))
    for k in range(outputs):
        kernel = Kernel(*(part[k] for part in kernels))
        sites[k] = place(inputs, kernel)[0]
        factors[k] = _mirror(cholesky(gram(sites[k], kernel.texture, noise[k])[0].T))
    given = map(np.ascontiguousarray, (inputs, values, noise, *kernels))
    return Process._make((*given, sites, factors, *_solve(factors, values)))


def no_process(size: int) -> Process:
    """Return a process with no outputs and no trials, over `size` inputs."""
    per_trial, per_input = np.empty((0, 0)), np.empty((0, size))
    kernels = per_input, per_input, np.empty((0, 0, 0)), np.empty((0, 2))
    return condition(per_input, per_trial, per_trial, *kernels)


def extend(process: Process, inputs: Array, values: Array | None, noise: Array) -> Process:
    """Return the process with more trials, at a cost of n² for each.

    Trials with no values yet leave the mean as it is, and only shrink the uncertainty.
    """
    outputs, n = process.values.shape
    total = n + len(inputs)
    sites, factors = np.empty((outputs, inputs.shape[1], total)), np.empty((outputs, total, total))
    for k in range(outputs):
        new, border = project(process, k, inputs)
        corner = gram(new, process.textures[k], noise[k])[0].T - border.T @ border
        sites[k, :, :n], sites[k, :, n:] = process.sites[k], new
        factors[k, :n, :n], factors[k, n:, n:] = process.factors[k], _mirror(cholesky(corner))
        factors[k, :n, n:], factors[k, n:, :n] = border, border.T
    blank = np.zeros_like(noise)
    seen = np.hstack([process.values, blank if values is None else values])
    unchanged = np.hstack([process.weights, blank]), process.levels
    weights, levels = unchanged if values is None else _solve(factors, seen)
    inputs, noise = np.vstack([process.inputs, inputs]), np.hstack([process.noise, noise])
    kernels = process.rates, process.bends, process.slides, process.textures
    return Process(inputs, seen, noise, *kernels, sites, factors, weights, levels)


def project(process: Process, output: int, inputs: Array) -> tuple[Array, Array]:
    """Return the sites of m inputs, and L⁻¹ times their correlations with the trials (n × m)."""
    sites = place(inputs, process.kernel(output))[0]
    between = cross(sites, process.sites[output], process.textures[output])
    return sites, lapack.dtrtrs(process.factors[output].T, between.T, lower=1)[0]


def posterior_covariance(process: Process, output: int, inputs: Array) -> Array:
    """Return the m × m covariance of an output's noise-free values."""
    sites, border = project(process, output, inputs)
    prior = cross(sites, sites, process.textures[output])
    return process.levels[output, 1] * (prior - border.T @ border)


def surprise(before: Process, after: Process) -> tuple[Array, Array]:
    """Return by how much each output of one more trial beat its prediction, and in deviations."""
    spreads = after.factors[:, -1, -1]
    errors = after.weights[:, -1] * spreads**2
    return errors, errors / (spreads * np.sqrt(before.levels[:, 1]))


def fitted_values(process: Process) -> Array:
    """Return each output's mean at the trials themselves."""
    return process.values - process.noise * process.weights


def held_out(process: Process, output: int) -> tuple[Array, Array]:
    """Return by how much each value beats what all the others predict, and that in deviations."""
    precisions = lapack.dpotri(process.factors[output].T, lower=1)[0].diagonal()
    errors = process.weights[output] / precisions
    return errors, errors * np.sqrt(precisions / process.levels[output, 1])


def cholesky(matrix: Array) -> Array:
    """Factor a correlation matrix given by its lower triangle, with jitter if rounding needs it."""
    factor, failed = lapack.dpotrf(matrix, lower=1)
    jitter = LEAST_NOISE
    while failed and jitter < 1e3:
        jitter *= 10
        factor, failed = lapack.dpotrf(matrix + jitter * np.eye(len(matrix)), lower=1)
    return factor


def profile(factor: Array, values: Array) -> tuple[Array, float, float, Array]:
    """Return the weights, the likeliest mean and variance, and K⁻¹·1."""
    sides = np.ones((2, len(values)))
    sides[0] = values - values[0]  # equal values then give weights of exactly zero
    solved, ones = lapack.dpotrs(factor, sides.T, lower=1)[0].T
    shift = solved.sum() / ones.sum()
    weights = solved - shift * ones
    variance = max(weights @ sides[0] / max(len(values) - 1, 1), LEAST_VARIANCE)
    return weights, values[0] + shift, variance, ones


def _solve(factors: Array, values: Array) -> tuple[Array, Array]:
    weights, levels = np.empty(values.shape), np.empty((len(values), 2))
    for k in range(len(values)):
        weights[k], levels[k, 0], levels[k, 1], _ = profile(factors[k].T, values[k])
    return weights, levels


def _mirror(lower: Array) -> Array:
    both = lower + lower.T
    np.fill_diagonal(both, lower.diagonal())
    return both


@step
def _subtract(target: Array, row: Array, times: float) -> None:
    for j in range(len(target)):
        target[j] -= times * row[j]


@step
def _forward(factor: Array, vector: Array) -> float:
    """Replace `vector` by L⁻¹ times it, and return its squared length."""
    squared = 0.0
    for i in range(len(vector)):
        vector[i] /= factor[i, i]
        squared += vector[i] * vector[i]
        _subtract(vector[i + 1 :], factor[i, i + 1 :], vector[i])
    return squared


@step
def _backward(factor: Array, vector: Array) -> None:
    """Replace `vector` by L⁻ᵀ times it."""
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= factor[i, i]
        _subtract(vector[:i], factor[i, :i], vector[i])


@step
def _locate(process: Process, output: int, at: Array, site: Array, stretch: Array) -> None:
    """Fill in the site of one row of inputs, and each parameter's derivative of its own entry."""
    split = process.slides.shape[1]
    for axis in range(len(at)):
        site[axis], stretch[axis], _ = bend_input(at[axis], process.bends[output, axis])
    for axis in range(split):
        for other in range(split, len(at)):
            site[axis] -= process.slides[output, axis, other - split] * site[other]
    for axis in range(len(at)):
        site[axis] *= process.rates[output, axis]
        stretch[axis] *= process.rates[output, axis]


@step
def predict(process: Process, output: int, at: Array, slopes: Array) -> tuple[float, float]:
    """Return an output's mean and variance, and fill the two rows of `slopes` with their gradients.

    The gradients are by as many parameters as `slopes` has columns, which may be none.
    """
    sites, weights, factor = process.sites[output], process.weights[output], process.factors[output]
    mean, variance = process.levels[output, 0], process.levels[output, 1]
    share, fineness = process.textures[output, 0], process.textures[output, 1]
    size, n = len(at), len(weights)
    scratch = np.empty(2 * size + 2 * n)
    site, stretch = scratch[:size], scratch[size : 2 * size]
    near, falloff = scratch[2 * size : 2 * size + n], scratch[2 * size + n :]
    _locate(process, output, at, site, stretch)
    squared_distances(site, sites, 0, near)
    for i in range(n):
        near[i], falloff[i], _, _ = correlation(near[i], share, fineness)
        mean += weights[i] * near[i]
    unexplained = max(1 - _forward(factor, near), 0.01 * LEAST_NOISE)

    if slopes.shape[1]:
        _backward(factor, near)
    for axis in range(slopes.shape[1]):
        of_mean = of_explained = 0.0
        for i in range(n):
            change = falloff[i] * (site[axis] - sites[axis, i])
            of_mean += weights[i] * change
            of_explained += near[i] * change
        slopes[0, axis] = 2 * stretch[axis] * of_mean
        slopes[1, axis] = -4 * variance * stretch[axis] * of_explained
    return mean, variance * unexplained
