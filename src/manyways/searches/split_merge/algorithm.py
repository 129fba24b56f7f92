"""Algorithm 1 of the paper, lines 3 to 21: what happens after each trial."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array, Indices
from manyways.numerics.gaussian import fit_gaussian, log_density
from manyways.numerics.jit import kernel, step
from manyways.numerics.weights import reward_weights
from manyways.searches.split_merge.components import Component, merge, split

# Keeps a component defined when no trial is left near it, until a merge absorbs it.
LEAST_WEIGHT = 1e-12


class Settings(NamedTuple):
    """The paper's L, M, Tˢ, Tᴹ and the diagonal of Σ₀."""

    window: int
    elite: int
    split_threshold: float
    merge_threshold: float
    floor: Array


class Elites(NamedTuple):
    """The trials on which likelihoods are compared, and the mixture's E-step on them."""

    points: Array
    weights: Array
    shares: Array  # h, components × trials
    log_likelihoods: Array


@kernel
def advance(
    priors: Array,
    means: Array,
    covariances: Array,
    labels: Indices,
    points: Array,
    rewards: Array,
    first: int,
    settings: Settings,
) -> tuple[Array, Array, Array, Indices]:
    """Take one step for each trial from row `first` on, and return the new mixture.

    `labels` has one for each component, and then the next unused one.
    """
    mixture = [Component(priors[k], means[k], covariances[k]) for k in range(len(priors))]
    names = [labels[k] for k in range(len(labels))]
    for trial in range(first, len(points)):
        window = slice(max(trial + 1 - settings.window, 0), trial + 1)
        recent, weights = points[window], reward_weights(rewards[window])
        chosen = _maximise(mixture, recent, weights, settings)
        elites = _expect(mixture, recent[chosen], weights[chosen])
        if _try_split(mixture, names, elites, settings):
            elites = _expect(mixture, elites.points, elites.weights)
        mixture = _try_merge(mixture, names, elites, settings)

    count, size = len(mixture), means.shape[1]
    priors, means = np.empty(count), np.empty((count, size))
    covariances = np.empty((count, size, size))
    for k in range(count):
        priors[k] = mixture[k].weight
        for i in range(size):
            means[k, i] = mixture[k].mean[i]
            for j in range(size):
                covariances[k, i, j] = mixture[k].covariance[i, j]
    return priors, means, covariances, np.array(names)


@step
def _expect(mixture: list[Component], points: Array, weights: Array) -> Elites:
    """The E-step (eq. 3), in logarithms so that no density underflows."""
    logs = [log_density(points, part.weight, part.mean, part.covariance) for part in mixture]
    shares, totals = np.empty((len(mixture), len(points))), np.empty(len(points))
    for row in range(len(points)):
        top, total = -math.inf, 0.0
        for k in range(len(mixture)):
            top = max(top, logs[k][row])
        for k in range(len(mixture)):
            shares[k, row] = math.exp(logs[k][row] - top)
            total += shares[k, row]
        for k in range(len(mixture)):
            shares[k, row] /= total
        totals[row] = top + math.log(total)
    return Elites(points, weights, shares, totals)


@step
def _maximise(
    mixture: list[Component], points: Array, weights: Array, settings: Settings
) -> Indices:
    """Refit each component to its own elite (eq. 3), and return the rows of all the elites."""
    shares = _expect(mixture, points, weights).shares
    used = np.zeros(len(points))
    for k in range(len(mixture)):
        own = _keep_largest(weights * shares[k], settings.elite)
        mixture[k] = _refit(mixture[k], points, own, settings.floor)
        used += own
    _rescale(mixture, 1.0)
    return np.nonzero(used)[0]


@step
def _keep_largest(values: Array, count: int) -> Array:
    """Zero all but the `count` largest values. Of equals, the later is larger."""
    least = np.sort(values)[max(len(values) - count, 0)]
    ties = count
    for value in values:
        ties -= value > least
    for row in range(len(values) - 1, -1, -1):
        ties -= values[row] == least
        if values[row] < least or (values[row] == least and ties < 0):
            values[row] = 0.0
    return values


@step
def _refit(old: Component, points: Array, weights: Array, floor: Array) -> Component:
    """The M-step for one component, with its prior not yet normalised."""
    if weights.sum() < LEAST_WEIGHT:
        return Component(LEAST_WEIGHT, old.mean, old.covariance)
    mean, covariance = fit_gaussian(points, weights, old.mean, floor)
    return Component(weights.sum(), mean, covariance)


@step
def _rescale(mixture: list[Component], mass: float) -> None:
    total = 0.0
    for part in mixture:
        total += part.weight
    for k, part in enumerate(mixture):
        mixture[k] = Component(part.weight * mass / total, part.mean, part.covariance)


@step
def _gain(elites: Elites, removed: Array, added: Array) -> float:
    """Return the rise in weighted mean log-likelihood when some components replace others.

    `removed` is the old ones' share of each trial, and `added` the new ones' log density.
    """
    gain = 0.0
    for row in range(len(added)):
        ratio = max(1 - removed[row], 0.0) + math.exp(added[row] - elites.log_likelihoods[row])
        gain += elites.weights[row] * math.log(ratio)
    return gain / elites.weights.sum()


@step
def _try_split(
    mixture: list[Component], labels: list[int], elites: Elites, settings: Settings
) -> bool:
    """Lines 4 to 11. The heavier half keeps the label."""
    if (len(mixture) + 1) * settings.elite > settings.window:
        return False  # the window has no room for another elite
    best, best_gain, best_halves = -1, settings.split_threshold, mixture
    for k in range(len(mixture)):
        own = elites.weights * elites.shares[k]
        halves = _refined_split(mixture[k], elites.points, own, settings.floor)
        added = _expect(halves, elites.points, elites.weights).log_likelihoods
        gain = _gain(elites, elites.shares[k], added)
        if gain > best_gain:
            best, best_gain, best_halves = k, gain, halves
    if best >= 0:
        heavier = int(best_halves[1].weight > best_halves[0].weight)
        mixture[best] = best_halves[heavier]
        mixture.append(best_halves[1 - heavier])
        labels.append(labels[-1] + 1)
    return best >= 0


@step
def _refined_split(
    whole: Component, points: Array, weights: Array, floor: Array
) -> list[Component]:
    """Split a component, and fit the halves to its trials by one EM step. They share its floor.

    The paper does not say that candidates are refitted, but without it almost none is kept.
    """
    left, right = split(whole)
    halves = [left, right]
    shares = _expect(halves, points, weights).shares
    for k in range(2):
        halves[k] = _refit(halves[k], points, weights * shares[k], floor / 2)
    _rescale(halves, whole.weight)
    return halves


@step
def _try_merge(
    mixture: list[Component], labels: list[int], elites: Elites, settings: Settings
) -> list[Component]:
    """Lines 12 to 21. The older label is kept."""
    older, newer, best_gain = -1, -1, -settings.merge_threshold
    for i in range(len(mixture)):
        for j in range(i + 1, len(mixture)):
            both = merge(mixture[i], mixture[j])
            added = log_density(elites.points, both.weight, both.mean, both.covariance)
            gain = _gain(elites, elites.shares[i] + elites.shares[j], added)
            if gain > best_gain:
                older, newer, best_gain = i, j, gain
    if older < 0:
        return mixture
    mixture[older] = merge(mixture[older], mixture[newer])
    labels.pop(newer)
    # Not `mixture.pop`: in Numba, appending after that frees the last item's arrays twice.
    return [mixture[k] for k in range(len(mixture)) if k != newer]
