"""Points and their distances, for choosing where to look next."""

import math

import numpy as np

from manyways.core.rows import REWARD
from manyways.core.values import Array, Indices
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture import basis
from manyways.searches.mixture.algebra import row_product
from manyways.searches.mixture.state import State

WITNESSES = 150  # recent successes, and failures, that are asked whether a point will fail
CAUTION = 1.7  # a safe point is so many times nearer to a success; more is slower to pass a gap
WIDENING = 1.25  # with each survey, of how far from the start a search may go


def wide_points(state: State, generator: np.random.Generator, count: int) -> Array:
    """Return points across the ranges, or if a spread was given, ever further from the start."""
    space = state.space
    if not space.has_spread:
        return generator.random((count, space.n_params))
    reach = WIDENING ** (min(state.status["surveys"][0], 60) * generator.random((count, 1)))
    deviations = np.minimum(reach * space.spread, 1.0)
    points = space.start + deviations * generator.normal(size=(count, space.n_params))
    return np.abs((points + 1.0) % 2.0 - 1.0)


def safest(state: State, points: Array, count: int) -> Array:
    """Return `count` of the points, passing over those that lie near recent failures."""
    if not state.status["failures"][0]:
        return points[:count]
    rows = state.recent(8 * WITNESSES)
    failed = np.isnan(rows[:, REWARD])
    to_success, to_failure = (
        squared_distances(points, state.points_of(part[:: 1 + len(part) // WITNESSES])).min(
            axis=1, initial=np.inf
        )
        for part in (rows[~failed], rows[failed])
    )
    risks = np.minimum(to_success, 1e3) / np.maximum(to_failure, 1e-12)
    return points[np.argsort(np.maximum(risks, CAUTION**-2), kind="stable")[:count]]


def advantages_of(state: State, rows: Array) -> Array:
    """Return the rows' rewards, less what their contexts alone add to the average."""
    rewards, terms = rows[:, REWARD], len(state.powers)
    if terms == 1 or len(rows) < 3 * terms:
        return rewards
    features = state.features_of(rows)
    tamed = np.maximum(rewards, np.quantile(rewards, 0.1))
    effects = features @ basis.regress(features, tamed, state.powers, ridge=1.0)
    return rewards - effects + effects.mean()


def squared_distances(points: Array, others: Array) -> Array:
    """Return a row for each point, with a column for each other."""
    return np.sum(points**2, axis=1)[:, None] + np.sum(others**2, axis=1) - 2.0 * points @ others.T


def nearest_better(points: Array, wanted: Indices) -> Array:
    """Return the distance, along a typical axis, from each wanted row to the nearest before it."""
    return _nearest_before(np.ascontiguousarray(points.T), wanted)


def prominences(points: Array, gaps: Array, count: int) -> Array:
    """Return by how much each of the first rows beats those around it, or 0 if it does not."""
    return _prominences(np.ascontiguousarray(points.T), gaps, count)


@kernel
def _nearest_before(axes: Array, wanted: Indices) -> Array:
    distances, squares = np.empty(len(wanted)), np.empty(axes.shape[1])
    for k in range(len(wanted)):
        _measure(axes, wanted[k], wanted[k], squares)
        least = math.inf
        for other in range(wanted[k]):
            least = min(least, squares[other])
        distances[k] = math.sqrt(least / len(axes))
    return distances


@kernel
def _prominences(axes: Array, gaps: Array, count: int) -> Array:
    total = len(gaps)
    beaten, table = np.empty(count), np.empty((3, total))
    weights = table[0]
    for other in range(total):
        table[1, other], table[2, other] = gaps[other], 1.0
    for n in range(count):
        _measure(axes, n, total, weights)
        for other in range(total):
            square = weights[other]
            weights[other] = (square > 1e-6) / (square * square * square + 1e-300)
        around = row_product(table, 0, 1, total) / (row_product(table, 0, 2, total) + 1e-300)
        beaten[n] = max(around - gaps[n], 0.0)
    return beaten


@step
def _measure(axes: Array, point: int, count: int, squares: Array) -> None:
    """Write a point's squared distance to each of the first `count`. Each column is a point."""
    for other in range(count):
        squares[other] = 0.0
    for i in range(len(axes)):
        origin = axes[i, point]
        for other in range(count):
            squares[other] += (axes[i, other] - origin) ** 2
