"""Learning a process's settings, by the restricted likelihood times a Gaussian prior.

The settings of one output are a flat vector: a log rate, a bend and a noise slope for each input,
and then the five entries named below.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import Bounds, minimize

from manyways.core.values import Array
from manyways.numerics.covariance import gram, sites_of
from manyways.numerics.process import LEAST_NOISE, cholesky, profile
from manyways.numerics.warps import RewardWarp

# Logarithms of the noise, of the noise added to the remotest trials, of the detail's odds and
# fineness, and of the reward warp's unit.
NOISE, REMOTE_NOISE, ROUGHNESS, FINENESS, UNIT = range(-5, 0)
OFF = -40.0  # the logarithm that switches an input, a noise or the detail off
MOST_DEVIATIONS = 5.0  # how far a setting may stray from its prior
SLOPE_ENOUGH = 0.3  # nats for each prior deviation, at which a fit has converged


class Sample(NamedTuple):
    """What one output is fitted to."""

    inputs: Array
    values: Array
    remoteness: Array  # from 0 for the trials that matter most, to 1 for the least
    warped: bool = False  # if so, the values are rewards of at most zero, still to be warped


class Prior(NamedTuple):
    """Independent Gaussians over the settings. A deviation of zero fixes a setting."""

    means: Array
    deviations: Array


def by_input(settings: Array) -> Array:
    """Return a view of one output's log rates, bends and noise slopes, as three rows."""
    return settings[:NOISE].reshape(3, -1)


def kernel_of(settings: Array) -> tuple[Array, Array, Array]:
    """Return the rates, the bends and the texture."""
    log_rates, bends, _ = by_input(settings)
    share = 0.0 if settings[ROUGHNESS] == OFF else 1 / (1 + math.exp(-settings[ROUGHNESS]))
    return np.exp(log_rates), bends.copy(), np.array([share, math.exp(settings[FINENESS])])


def values_of(settings: Array, sample: Sample) -> Array:
    """Return the values as the process takes them."""
    warp = RewardWarp(0.0, math.exp(settings[UNIT]))
    return warp.apply(sample.values) if sample.warped else sample.values


def noise_of(settings: Array, inputs: Array, remoteness: Array) -> Array:
    """Return each trial's noise variance, as a share of the signal's."""
    return LEAST_NOISE + np.add(*_noise_parts(settings, inputs, remoteness))


def _noise_parts(settings: Array, inputs: Array, remoteness: Array) -> tuple[Array, Array]:
    logs = settings[NOISE] + (inputs - 0.5) @ by_input(settings)[2]
    return np.exp(np.minimum(logs, 20)), math.exp(settings[REMOTE_NOISE]) * remoteness**2


def misfit(settings: Array, sample: Sample, gradient: Array | None = None) -> float:
    """Return minus the log likelihood, up to a constant, and fill `gradient` if given."""
    inputs, _, remoteness, warped = sample
    values = values_of(settings, sample)
    n = len(values)
    rates, bends, texture = kernel_of(settings)
    sites, by_bend = sites_of(inputs, rates, bends)
    plain_noise, remote_noise = _noise_parts(settings, inputs, remoteness)
    matrices = gram(sites, texture, LEAST_NOISE + plain_noise + remote_noise)
    factor = cholesky(matrices[0].T)
    weights, _, variance, ones = profile(factor, values)
    total = 0.5 * ((n - 1) * math.log(variance) + math.log(ones.sum()))
    total += np.log(factor.diagonal()).sum()
    if warped:  # the change of variables
        total += (n - 1) * (settings[UNIT] - values.sum() / n)
    if gradient is None:
        return total

    # Twice the derivative by each entry of the matrix. Only its upper triangle is valid.
    pull = lapack.dpotri(factor, lower=1, overwrite_c=1)[0].T
    pair = np.array([weights / math.sqrt(variance), ones / math.sqrt(ones.sum())])
    pull -= pair.T @ pair
    by_noise = 0.5 * pull.diagonal()
    springs = matrices[1] * pull
    by_site = sites * (springs.sum(axis=0) + springs.sum(axis=1))
    by_site -= sites @ springs + sites @ springs.T
    per_input = by_input(gradient)
    per_input[0], per_input[1] = 2 * np.vecdot(by_site, sites), 2 * np.vecdot(by_site, by_bend)
    per_input[2] = (by_noise * plain_noise) @ (inputs - 0.5)
    gradient[NOISE], gradient[REMOTE_NOISE] = by_noise @ plain_noise, by_noise @ remote_noise
    gradient[ROUGHNESS:UNIT] = matrices[2:].reshape(2, -1) @ pull.ravel()
    gradient[UNIT] = 0.0
    if warped:
        by_unit = -np.expm1(values)
        gradient[UNIT] = weights @ by_unit / variance + (n - 1) * (1 - by_unit.sum() / n)
    return total


def fit(sample: Sample, prior: Prior, start: Array, steps: int) -> tuple[Array, float]:
    """Return the most probable settings near `start`, and minus their log posterior."""
    free = np.flatnonzero(prior.deviations)
    settings, gradient = prior.means.copy(), np.empty(len(start))
    if np.ptp(sample.values) == 0:
        return settings, 0.0
    means, deviations = prior.means[free], prior.deviations[free]

    def objective(scores: Array) -> tuple[float, Array]:
        settings[free] = means + deviations * scores
        total = misfit(settings, sample, gradient) + 0.5 * scores @ scores
        return float(total), deviations * gradient[free] + scores

    scores = np.clip((start[free] - means) / deviations, -MOST_DEVIATIONS, MOST_DEVIATIONS)
    # Unless held back, L-BFGS-B takes the whole gradient as its first step within bounds.
    scale = float(len(sample.values))
    found = minimize(
        lambda scores: tuple(part / scale for part in objective(scores)),
        scores,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(-MOST_DEVIATIONS, MOST_DEVIATIONS),
        options={"maxfun": steps, "maxcor": 20, "ftol": 0, "gtol": SLOPE_ENOUGH / scale},
    )
    settings[free] = means + deviations * found.x
    return settings, found.fun * scale
