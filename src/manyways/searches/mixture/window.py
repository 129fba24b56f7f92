"""A component's recent trials, seen from its present mean and in units of its present spread."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import dot, evaluate, solve_lower
from manyways.searches.mixture.state import PREVIOUS, ROLE, SAMPLE, Record

OUTLIER_SPREADS = 4.0  # a reward this many spreads from the median has half the weight in a fit
REACH = 3.0  # as has a point at this many times the usual squared distance


class Window(NamedTuple):
    """Newest first. The first `fresh` rows are the generation that has just come in."""

    offsets: Array  # whitened
    features: Array  # of the context, with the constant
    rewards: Array  # minus infinity where failed
    ages: Array  # in ticks before now
    sampled: Array  # 1 for a random sample, 0 for the mean itself
    weights: Array  # in fits
    fresh: int


@step
def gather(
    status: Record, component: Record, means: Array, slot: int, factor: Array, log: Array, most: int
) -> Window:
    """Return up to `most` of the component's newest rows, with no weights yet."""
    terms, size = means.shape[1], means.shape[2]
    count, serial = 0, component.last
    while count < most and serial >= max(0, status.seen - len(log)):
        count, serial = count + 1, int(log[serial % len(log), PREVIOUS])

    offsets, features = np.empty((count, size)), np.empty((count, terms))
    rewards, ages, sampled = np.empty(count), np.empty(count), np.empty(count)
    serial = component.last
    for n in range(count):
        row = log[serial % len(log)]
        serial = int(row[PREVIOUS])
        for i in range(size):
            offsets[n, i] = row[POINT + i] - evaluate(means, slot, i, row)
        solve_lower(factor, offsets[n])
        features[n, 0] = 1.0
        for term in range(1, terms):
            features[n, term] = row[len(row) - terms + term]
        rewards[n] = -math.inf if math.isnan(row[REWARD]) else row[REWARD]
        ages[n], sampled[n] = status.now - row[TICK], row[ROLE] == SAMPLE
    fresh = min(component.fresh, count)
    return Window(offsets, features, rewards, ages, sampled, np.empty(count), fresh)


@step
def ranks_of(values: Array, counted: Array, count: int) -> Array:
    """Return how many counted values beat each of the first `count`. A tie counts half."""
    ranks = np.empty(count)
    for n in range(count):
        rank = -0.5 * counted[n]
        for other in range(count):
            beaten = 0.5 * (values[other] > values[n]) + 0.5 * (values[other] >= values[n])
            rank += counted[other] * beaten
        ranks[n] = rank
    return ranks


@step
def top_and_median(values: Array, counted: Array, count: int) -> tuple[float, float]:
    """Return the best and the middle of the first `count` values that are counted and finite."""
    ranks = ranks_of(values, counted, count)
    finite = 0.0
    for n in range(count):
        finite += counted[n] * (values[n] > -math.inf)
    top, median = -math.inf, -math.inf
    lowest = math.inf
    for n in range(count):
        if counted[n] and values[n] > -math.inf:
            top, lowest = max(top, values[n]), min(lowest, values[n])
            if ranks[n] >= 0.5 * finite - 0.5:
                median = max(median, values[n])
    # Where most share the best value, it is the rest that show how much the values differ.
    return top, median if -math.inf < median < top else min(lowest, top)


@step
def weigh(window: Window, median: float, spread: float) -> None:
    """Give little weight to rows that are far off, in place or in reward, and none to failures."""
    size = window.offsets.shape[1]
    for n in range(len(window.rewards)):
        distance = dot(window.offsets[n], window.offsets[n]) / (REACH * (size + 2))
        surprise = (window.rewards[n] - median) / (OUTLIER_SPREADS * spread)
        weight = 1.0 / ((1.0 + distance**3) * (1.0 + surprise**2))
        window.weights[n] = weight if weight > 1e-30 else 0.0
