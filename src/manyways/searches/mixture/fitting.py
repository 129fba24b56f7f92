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
from manyways.searches.mixture.algebra import add_outer, cholesky, dot, solve_lower, solve_upper
from manyways.searches.mixture.window import Window

JITTER = 1e-10  # relative ridge, which keeps a degenerate window solvable
CONTEXT_RIDGE = 1e-3  # keeps the polynomials tame in contexts that were never seen


class Fit(NamedTuple):
    """Rewards are measured from the generation's median."""

    coefficients: Array
    residuals: Array  # one for each row of the window
    misfit: float  # variance of the residuals
    signal: float  # variance that the offsets explain
    doubt: float  # variance of a prediction
    span: float  # the ticks in one unit of t


@step
def column_count(terms: int, size: int, timed: bool, quadratic: bool) -> int:
    """Return the number of columns in a fit."""
    count = terms + 2 * timed + 1
    return count + quadratic * ((terms + timed) * size + size * (size + 1) // 2 - 1)


@step
def fit(window: Window, median: float, timed: bool, quadratic: bool, time_ridge: float) -> Fit:
    """Fit the baseline, and if asked the quadratic too."""
    (count, size), terms = window.offsets.shape, window.features.shape[1]
    columns = column_count(terms, size, timed, quadratic)
    span = 1.0
    for n in range(count):
        span = max(span, window.ages[n])

    design, gram = np.empty((count, columns)), np.zeros((columns, columns))
    solution = np.zeros(columns)
    total = 1e-30
    for n in range(count):
        row, weight = design[n], window.weights[n]
        _fill(row, window.offsets[n], window.features[n], -window.ages[n] / span, timed, quadratic)
        if weight > 0.0:
            total += weight
            add_outer(gram, row, weight)
            for column in range(columns):
                solution[column] += weight * (window.rewards[n] - median) * row[column]

    baseline = terms + 2 * timed
    for column in range(columns):
        gram[column, column] += JITTER * (gram[column, column] + 1.0)
        if 0 < column < terms:
            gram[column, column] += CONTEXT_RIDGE
        elif timed and (terms <= column < baseline or 0 < column - baseline - terms * size <= size):
            gram[column, column] += time_ridge
    solved = cholesky(gram)
    solve_lower(gram, solution)
    # The factor orthogonalises the columns in order, so these are the sums of squares they explain.
    explained = dot(solution[baseline:], solution[baseline:])
    solve_upper(gram, solution)
    for column in range(columns):
        solution[column] = solution[column] if solved else 0.0

    residuals, squares, rows = np.zeros(count), 0.0, 0.0
    for n in range(count):
        if window.weights[n] > 0.0:
            residuals[n] = window.rewards[n] - median - dot(solution, design[n])
            squares += window.weights[n] * residuals[n] ** 2
            rows += 1.0
    if not solved or rows < columns + 2:
        return Fit(solution, residuals, math.inf, 0.0, math.inf, span)
    misfit = squares / total * rows / (rows - columns)
    doubt = misfit * columns / rows
    return Fit(solution, residuals, misfit, max(explained / total - doubt, 0.0), doubt, span)


@step
def _fill(
    row: Array, offset: Array, features: Array, time: float, timed: bool, quadratic: bool
) -> None:
    size, terms = len(offset), len(features)
    for term in range(terms):
        row[term] = features[term]
    if timed:
        row[terms], row[terms + 1] = time, time * time
    column = terms + 2 * timed
    row[column] = dot(offset, offset)
    if quadratic:
        for term in range(terms + timed):
            for i in range(size):
                column += 1
                row[column] = row[term] * offset[i]
        for i in range(size):
            for j in range(min(i + 1, size - 1)):
                column += 1
                row[column] = offset[i] * offset[j]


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
