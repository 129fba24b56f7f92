"""Weighted least squares on a window: a baseline in context and time, and a quadratic on top.

With z the whitened offset, φ the context's features and t the time, the columns are

    φ, t, t², |z|²  |  φ⊗z, t·z, and each zᵢzⱼ but the last

where those before the bar make the baseline. The time is left out where nothing drifts.
"""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import cholesky, dot, row_product, solve_lower, solve_upper
from manyways.searches.mixture.window import Window

MOST_COLUMNS = 140  # a larger quadratic costs more time than its steps save
JITTER = 1e-11  # relative ridge, which keeps a degenerate window solvable
# Ridges, in rows, on the reward's and the gradient's terms in the context. They grow with the
# degree and with the share that the last fit missed, and trade wild polynomials for slow ones.
LEVEL_RIDGE = 0.01
SLOPE_RIDGE = 2.0
RIDGE_GROWTH = 3.0


class Fit(NamedTuple):
    """Rewards are measured from the generation's median."""

    coefficients: Array
    misfit: float  # variance of the residuals
    signal: float  # variance that the offsets explain
    doubt: float  # variance of a prediction; infinite if there were too few rows
    error: float  # standard error of the constant
    fall: float  # standard errors by which the reward falls with the distance from the mean
    span: float  # the ticks in one unit of t


@step
def column_count(terms: int, size: int, timed: bool, quadratic: bool) -> int:
    """Return the number of columns in a fit."""
    count = terms + 2 * timed + 1
    return count + quadratic * ((terms + timed) * size + size * (size + 1) // 2 - 1)


@step
def fit(
    window: Window,
    median: float,
    timed: bool,
    quadratic: bool,
    degrees: Array,
    roughness: float,
    time_ridge: float,
) -> Fit:
    """Fit the baseline, and if asked the quadratic too."""
    (count, size), terms = window.offsets.shape, window.features.shape[1]
    columns, baseline = column_count(terms, size, timed, quadratic), terms + 2 * timed
    span, total, rows = 1.0, 1e-30, 0
    for n in range(count):
        span = max(span, window.ages[n])
        total, rows = total + window.weights[n], rows + (window.weights[n] > 0.0)

    design = _design(window, median, span, columns, timed, quadratic)
    gram, solution = np.empty((columns, columns)), np.empty(columns)
    for i in range(columns):
        solution[i] = row_product(design, i, columns, count)
        for j in range(i + 1):
            gram[i, j] = row_product(design, i, j, count)
        gram[i, i] += JITTER * (gram[i, i] + 1.0)
        term = (i - baseline - 1) // size
        if 0 < i < terms:
            gram[i, i] += LEVEL_RIDGE * (roughness + 0.01) * RIDGE_GROWTH ** degrees[i]
        elif terms <= i < baseline or (timed and term == terms):
            gram[i, i] += time_ridge
        elif 0 < term < terms:
            gram[i, i] += SLOPE_RIDGE * (roughness + 0.01) * RIDGE_GROWTH ** degrees[term]
    if rows < columns + 2 or not cholesky(gram):
        return Fit(np.zeros(columns), math.inf, 0.0, math.inf, math.inf, 0.0, span)

    solve_lower(gram, solution)
    # The factor orthogonalises the columns in order, so these are the sums of squares they explain.
    radial, explained = solution[baseline], dot(solution[baseline:], solution[baseline:])
    solve_upper(gram, solution)
    for i in range(columns):
        for n in range(count):
            design[columns, n] -= solution[i] * design[i, n]
    misfit = row_product(design, columns, columns, count) / total * rows / (rows - columns)
    doubt = misfit * columns / rows
    signal = max(explained / total - doubt, 0.0)
    fall = -radial / math.sqrt(misfit + max(explained - radial**2, 0.0) / total + 1e-300)

    first = np.zeros(columns)
    first[0] = 1.0
    solve_lower(gram, first)
    return Fit(solution, misfit, signal, doubt, math.sqrt(misfit * dot(first, first)), fall, span)


@step
def _design(
    window: Window, median: float, span: float, columns: int, timed: bool, quadratic: bool
) -> Array:
    """Return a row for each column and one for the rewards, times the roots of the weights."""
    (count, size), terms = window.offsets.shape, window.features.shape[1]
    design, offsets = np.empty((columns + 1, count)), np.empty((size, count))
    radial = terms + 2 * timed
    for n in range(count):
        root = math.sqrt(window.weights[n])
        design[columns, n] = root * (window.rewards[n] - median) if root else 0.0
        for term in range(terms):
            design[term, n] = root * window.features[n, term]
        if timed:
            time = -window.ages[n] / span
            design[terms, n], design[terms + 1, n] = root * time, root * time * time
        design[radial, n] = root * dot(window.offsets[n], window.offsets[n])
        for i in range(size):
            offsets[i, n] = window.offsets[n, i]
    column = radial
    if quadratic:
        for term in range(terms + timed):
            for i in range(size):
                column += 1
                for n in range(count):
                    design[column, n] = design[term, n] * offsets[i, n]
        for i in range(size):
            for j in range(min(i + 1, size - 1)):
                column += 1
                for n in range(count):
                    design[column, n] = design[radial + 1 + i, n] * offsets[j, n]
    return design


@step
def curvature_of(coefficients: Array, terms: int, size: int, timed: bool) -> Array:
    """Return minus the Hessian of a quadratic fit, in whitened units."""
    column = terms + 2 * timed
    isotropic = coefficients[column]
    column += (terms + timed) * size
    curvature = np.zeros((size, size))
    for i in range(size):
        curvature[i, i] = -2.0 * isotropic
        for j in range(min(i + 1, size - 1)):
            column += 1
            curvature[i, j] -= coefficients[column]
            curvature[j, i] -= coefficients[column]
    return curvature
