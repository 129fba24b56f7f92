"""A component's recent trials, seen from its present mean and in units of its present spread."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array, Indices
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture.algebra import dot, evaluate, level_at, solve_lower
from manyways.searches.mixture.state import PREVIOUS, ROLE, SAMPLE, Record

OUTLIER_SPREADS = 4.0  # a reward this many spreads from the median has half the weight in a fit
REACH = 3.0  # as has a point at this many times the usual squared distance
SHUT_WEIGHT = 0.01  # of a row where the gate is shut: enough to know the reward there, roughly


class Window(NamedTuple):
    """Newest first. The first `fresh` rows are the generation that has just come in."""

    offsets: Array  # whitened
    features: Array  # of the context, with the constant
    rewards: Array  # minus infinity where failed
    ages: Array  # in ticks before now
    sampled: Array  # 1 for a random sample where the gate is open, or else 0
    weights: Array  # in fits
    fresh: int


@kernel
def chain(log: Array, seen: int, serial: int, most: int) -> Indices:
    """Return where in the log a row is, and the same component's rows before it."""
    places, count = np.empty(most, np.int64), 0
    while count < most and serial >= max(0, seen - len(log)):
        places[count] = serial % len(log)
        count, serial = count + 1, int(log[places[count], PREVIOUS])
    return places[:count]


@step
def gather(
    status: Record,
    component: Record,
    means: Array,
    gates: Array,
    slot: int,
    factor: Array,
    log: Array,
    most: int,
) -> Window:
    """Return up to `most` of the component's newest rows, weighted by nearness and by the gate."""
    terms, size = means.shape[1], means.shape[2]
    places = chain(log, status.seen, component.last, most)
    count = len(places)
    offsets, features = np.empty((count, size)), np.empty((count, terms))
    rewards, ages = np.empty(count), np.empty(count)
    sampled, weights = np.empty(count), np.empty(count)
    for n in range(count):
        row, offset = log[places[n]], offsets[n]
        for i in range(size):
            offset[i] = row[POINT + i] - evaluate(means, slot, i, row)
        solve_lower(factor, offset)
        features[n, 0] = 1.0
        for term in range(1, terms):
            features[n, term] = row[len(row) - terms + term]
        rewards[n] = -math.inf if math.isnan(row[REWARD]) else row[REWARD]
        is_open = level_at(gates, slot, row) >= 0.0
        ages[n], sampled[n] = status.now - row[TICK], is_open and row[ROLE] == SAMPLE
        distance = dot(offset, offset) / (REACH * (size + 2))
        weights[n] = (1.0 if is_open else SHUT_WEIGHT) / (1.0 + distance * distance * distance)
    fresh = min(component.fresh, count)
    if dot(sampled[:fresh], sampled) < 2.0:  # rather than rank nothing, rank where the gate is shut
        for n in range(fresh):
            sampled[n] = log[places[n], ROLE] == SAMPLE
    return Window(offsets, features, rewards, ages, sampled, weights, fresh)


@step
def ranks_of(values: Array, counted: Array, count: int) -> Array:
    """Return how many counted values beat each of the first `count`. A tie counts half."""
    ranks = np.empty(count)
    for n in range(count):
        halves = 0
        for other in range(count):
            beats = (values[other] > values[n]) + (values[other] >= values[n])
            halves += beats * (counted[other] > 0.0)
        ranks[n] = 0.5 * (halves - counted[n])
    return ranks


@step
def top_and_median(values: Array, counted: Array, count: int) -> tuple[float, float]:
    """Return the best and the middle of the first `count` values that are counted and finite."""
    ranks = ranks_of(values, counted, count)
    finite = 0.0
    for n in range(count):
        finite += counted[n] * (values[n] > -math.inf)
    top, median, lowest = -math.inf, -math.inf, math.inf
    for n in range(count):
        if counted[n] and values[n] > -math.inf:
            top, lowest = max(top, values[n]), min(lowest, values[n])
            if ranks[n] >= 0.5 * finite - 0.5:
                median = max(median, values[n])
    # Where most share the best value, it is the rest that show how much the values differ.
    return top, median if -math.inf < median < top else min(lowest, top)


@step
def discount_outliers(window: Window, median: float, spread: float) -> None:
    """Give little weight to rewards that are far off, and none to failures."""
    for n in range(len(window.rewards)):
        surprise = (window.rewards[n] - median) / (OUTLIER_SPREADS * spread)
        weight = window.weights[n] / (1.0 + surprise * surprise)
        window.weights[n] = weight if weight > 1e-30 else 0.0
