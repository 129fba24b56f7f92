"""Choosing points that lie apart."""

import functools

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.values import Array, Indices


@functools.cache
def _strides(size: int) -> Array:
    """Return the powers of the inverse root of x^(size + 1) = x + 1, a general golden ratio."""
    root = 2.0
    for _ in range(40):
        root = (1 + root) ** (1 / (size + 1))
    # Unless multiplied up, neighbouring axes would move together in many dimensions.
    return root ** -np.arange(1.0, size + 1) * (1 if size < 4 else 97)


def even_points(first: int, count: int, size: int) -> Array:
    """Return part of an endless sequence that covers the unit cube evenly."""
    return (0.5 + np.arange(first, first + count)[:, None] * _strides(size)) % 1


def farthest(points: Array, count: int, weights: Array | None = None) -> Indices:
    """Choose up to `count` distinct rows, each the farthest from those before it.

    Distances are multiplied by `weights`, and the heaviest row comes first.
    """
    weights = np.ones(len(points)) if weights is None else weights
    chosen, gaps = [int(weights.argmax())], np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, weights * cdist(points[chosen[-1:]], points)[0])
        if gaps.max() == 0:
            break
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)


def hilltops(points: Array, scores: Array, count: int, share: float = 0.5) -> Indices:
    """Choose the rows that lie farthest from any better one, among the best `share` of all.

    Each is likely to stand on a hill of its own. The best row comes first.
    """
    order = np.argsort(-scores, kind="stable")[: max(count, int(share * len(scores)))]
    gaps = np.where(np.tri(len(order), k=-1, dtype=bool), cdist(points[order], points[order]), 1e9)
    return order[np.argsort(-gaps.min(axis=1), kind="stable")[:count]]
