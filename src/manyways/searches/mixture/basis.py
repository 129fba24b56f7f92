"""Polynomials in the context, as sums of Legendre terms, which uniform contexts leave unrelated."""

import math

import numpy as np

from manyways.core.space import Space
from manyways.core.values import Array, Indices
from manyways.numerics.jit import kernel, step
from manyways.policies.experts import MOST_DEGREE, context_features, feature_count, monomials

MOST_TERMS = 15  # of a quadratic; with more, means are linear in the context
# Above a quadratic, each term lets a way bend more, and is one more number for each parameter.
FLEXIBLE_TERMS, FLEXIBLE_COEFFICIENTS = 10, 60
RIDGE = 0.01  # in rows, for a quadratic term: keeps a polynomial tame where there are no rows
RIDGE_GROWTH = 5.0  # from each degree to the next


def powers_for(space: Space) -> Indices:
    """Return a row for each term, lowest degree first, with the power of each context entry."""
    size = space.n_context
    most = min(FLEXIBLE_TERMS, FLEXIBLE_COEFFICIENTS / max(space.n_params, 1))
    degree = max(
        degree
        for degree in range(1, MOST_DEGREE + 1)
        if degree == 1 or feature_count(size, degree) <= (MOST_TERMS if degree == 2 else most)
    )
    return np.ascontiguousarray(monomials(size, degree))


@kernel
def with_features(matrix: Array, first: int, powers: Indices) -> Array:
    """Append the features, less the constant, of the contexts that begin at column `first`."""
    count, width = matrix.shape
    longer = np.empty((count, width + len(powers) - 1))
    for n in range(count):
        for column in range(width):
            longer[n, column] = matrix[n, column]
        for term in range(1, len(powers)):
            feature = 1.0
            for i in range(powers.shape[1]):
                feature *= _legendre(2.0 * matrix[n, first + i] - 1.0, powers[term, i])
            longer[n, width + term - 1] = feature
    return longer


@step
def _legendre(value: float, degree: int) -> float:
    """Return a Legendre polynomial, scaled to a mean square of 1, by Bonnet's recursion."""
    before, now = 0.0, 1.0
    for k in range(degree):
        before, now = now, ((2 * k + 1) * value * now - k * before) / (k + 1)
    return now * math.sqrt(2 * degree + 1)


def features(contexts: Array, powers: Indices) -> Array:
    """Return every term's value in each context."""
    rest = with_features(np.ascontiguousarray(contexts), 0, powers)[:, contexts.shape[1] :]
    return np.column_stack([np.ones(len(contexts)), rest])


def regress(features: Array, values: Array, powers: Indices, ridge: float = RIDGE) -> Array:
    """Return least-squares polynomials, which lean to a low degree where the data are silent."""
    degrees = powers.sum(axis=1)
    penalty = np.diag(ridge * (degrees > 0) * RIDGE_GROWTH ** (degrees - 2.0) + 1e-12)
    return np.linalg.solve(features.T @ features + penalty, features.T @ values).astype(float)


def to_monomials(powers: Indices) -> Array:
    """Return the matrix that rewrites a polynomial in the terms that a policy uses."""
    if len(powers) == 1:
        return np.ones((1, 1))
    contexts = np.random.default_rng(0).random((4 * len(powers), powers.shape[1]))
    plain = context_features(contexts, int(powers.sum(axis=1).max()))
    return np.linalg.lstsq(plain, features(contexts, powers))[0].astype(float)
