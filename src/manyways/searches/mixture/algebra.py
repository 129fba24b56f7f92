"""Small dense linear algebra as plain loops, which compile quickly and need no BLAS."""

import math

import numba
import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step


@step
def clamp(value: float, low: float, high: float) -> float:
    """Return the nearest number to `value` within the limits."""
    return low if value < low else high if value > high else value


@step
def dot(left: Array, right: Array) -> float:
    """Return the inner product, over the length of `left`."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


# Free to reorder its sum, so that it runs on vector instructions. Fits spend most time here.
@numba.njit(fastmath={"reassoc", "contract"})
def row_product(matrix: Array, first: int, second: int, length: int) -> float:
    """Return the inner product of two rows, over their first `length` entries."""
    total = 0.0
    for k in range(length):
        total += matrix[first, k] * matrix[second, k]
    return total


@step
def cholesky(matrix: Array) -> bool:
    """Overwrite the lower triangle with its Cholesky factor. Say whether it has one."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j] - row_product(matrix, i, j, j)
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
            elif rest > 0.0:
                matrix[i, i] = math.sqrt(rest)
            else:
                return False
    return True


@step
def solve_lower(lower: Array, vector: Array) -> None:
    """Overwrite `vector` with L⁻¹·vector, for the leading block L of its length."""
    for i in range(len(vector)):
        rest = vector[i]
        for j in range(i):
            rest -= lower[i, j] * vector[j]
        vector[i] = rest / lower[i, i]


@step
def solve_upper(lower: Array, vector: Array) -> None:
    """Overwrite `vector` with L⁻ᵀ·vector, for the leading block L of its length."""
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= lower[i, i]
        for j in range(i):
            vector[j] -= lower[i, j] * vector[i]


@step
def add_outer(matrix: Array, vector: Array, weight: float) -> None:
    """Add weight·vvᵀ to the lower triangle."""
    for i in range(len(matrix)):
        scaled = weight * vector[i]
        for j in range(i + 1):
            matrix[i, j] += scaled * vector[j]


@step
def add_product(target: Array, lower: Array, vector: Array) -> None:
    """Add L·vector to `target`."""
    for i in range(len(target)):
        total = 0.0
        for j in range(i + 1):
            total += lower[i, j] * vector[j]
        target[i] += total


@step
def reshape(factor: Array, lower: Array, scale: float) -> None:
    """Overwrite the lower triangular `factor` with scale·factor·L."""
    size = len(factor)
    row = np.empty(size)
    for i in range(size):
        for j in range(i + 1):
            row[j] = 0.0
        for k in range(i + 1):
            scaled = scale * factor[i, k]
            for j in range(k + 1):
                row[j] += scaled * lower[k, j]
        for j in range(i + 1):
            factor[i, j] = row[j]


@step
def evaluate(polynomials: Array, slot: int, entry: int, row: Array) -> float:
    """Return a coordinate of a slot's point, where `row` ends in the features."""
    terms = polynomials.shape[1]
    value = polynomials[slot, 0, entry]
    for term in range(1, terms):
        value += polynomials[slot, term, entry] * row[len(row) - terms + term]
    return value


@step
def level_at(polynomials: Array, slot: int, row: Array) -> float:
    """Return the value of a slot's scalar polynomial, where `row` ends in the features."""
    terms = polynomials.shape[1]
    value = polynomials[slot, 0]
    for term in range(1, terms):
        value += polynomials[slot, term] * row[len(row) - terms + term]
    return value
