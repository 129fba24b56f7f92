"""Learning a process's settings, by the restricted likelihood times a Gaussian prior."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import Bounds, minimize

from manyways.core.values import Array, Mask
from manyways.numerics.covariance import Kernel, gram, place
from manyways.numerics.process import LEAST_NOISE, Process, cholesky, condition, profile
from manyways.numerics.warps import RewardWarp

# The last five settings, all logarithms: of the noise, of the noise added to the remotest trials,
# of the detail's odds and fineness, and of the reward warp's unit.
NOISE, REMOTE_NOISE, ROUGHNESS, FINENESS, UNIT = range(-5, 0)
OFF = -40.0  # the logarithm that switches an input, a noise or the detail off
MOST_DEVIATIONS = 5.0  # how far a setting may stray from its prior
SLOPE_ENOUGH = 0.3  # nats for each prior deviation, at which a fit has converged


@dataclass(frozen=True)
class Settings:
    """All that is fitted for one output, as a flat vector with named views."""

    flat: Array
    n_inputs: int
    n_params: int

    @classmethod
    def zeros(cls, n_inputs: int, n_params: int) -> "Settings":
        size = 3 * n_inputs + n_params * (n_inputs - n_params) - NOISE
        return cls(np.zeros(size), n_inputs, n_params)

    def copy(self) -> "Settings":
        return Settings(self.flat.copy(), self.n_inputs, self.n_params)

    @property
    def log_rates(self) -> Array:
        return self.flat[: self.n_inputs]

    @property
    def bends(self) -> Array:
        return self.flat[self.n_inputs : 2 * self.n_inputs]

    @property
    def noise_slopes(self) -> Array:
        return self.flat[2 * self.n_inputs : 3 * self.n_inputs]

    @property
    def slides(self) -> Array:
        return self.flat[3 * self.n_inputs : NOISE].reshape(self.n_params, -1)

    def kernel(self) -> Kernel:
        odds = self.flat[ROUGHNESS]
        share = 0.0 if odds == OFF else 1 / (1 + math.exp(-odds))
        texture = np.array([share, math.exp(self.flat[FINENESS])])
        return Kernel(np.exp(self.log_rates), self.bends, self.slides, texture)

    def noise(self, inputs: Array, remoteness: Array | float = 0.0) -> Array:
        """Return each trial's noise variance, as a share of the signal's."""
        return LEAST_NOISE + np.add(*self.noise_parts(inputs, remoteness))

    def noise_parts(self, inputs: Array, remoteness: Array | float) -> tuple[Array, Array | float]:
        """Return the noise that depends on the inputs, and that added for being remote."""
        logs = self.flat[NOISE] + (inputs - 0.5) @ self.noise_slopes
        return np.exp(np.minimum(logs, 20)), math.exp(self.flat[REMOTE_NOISE]) * remoteness**2


class Sample(NamedTuple):
    """What one output is fitted to."""

    inputs: Array
    values: Array
    remoteness: Array  # from 0 for the trials that matter most, to 1 for the least
    warped: bool = False  # if so, the values are rewards of at most zero, still to be warped

    def take(self, rows: Mask) -> "Sample":
        return Sample(self.inputs[rows], self.values[rows], self.remoteness[rows], self.warped)

    def modelled(self, settings: Settings) -> Array:
        """Return the values as the process takes them."""
        warp = RewardWarp(0.0, math.exp(settings.flat[UNIT]))
        return warp.apply(self.values) if self.warped else self.values


class Prior(NamedTuple):
    """Independent Gaussians over the settings. A deviation of zero fixes a setting."""

    means: Settings
    deviations: Settings


class Fit(NamedTuple):
    settings: Settings
    misfit: float  # minus their log likelihood
    loss: float  # and minus their log posterior


def misfit(settings: Settings, sample: Sample, gradient: Settings | None = None) -> float:
    """Return minus the log likelihood, up to a constant, and fill `gradient` if given."""
    inputs, values, kernel = sample.inputs, sample.modelled(settings), settings.kernel()
    n = len(values)
    sites, bent, by_bend = place(inputs, kernel)
    plain_noise, remote_noise = settings.noise_parts(inputs, sample.remoteness)
    matrices = gram(sites, kernel.texture, LEAST_NOISE + plain_noise + remote_noise)
    factor = cholesky(matrices[0].T)
    weights, _, variance, ones = profile(factor, values)
    total = 0.5 * ((n - 1) * math.log(variance) + math.log(ones.sum()))
    total += np.log(factor.diagonal()).sum()
    if sample.warped:  # the change of variables
        total += (n - 1) * (settings.flat[UNIT] - values.sum() / n)
    if gradient is None:
        return total

    # Twice the derivative by each entry of the matrix. Only its upper triangle is valid.
    pull = lapack.dpotri(factor, lower=1, overwrite_c=1)[0].T
    pair = np.array([weights / math.sqrt(variance), ones / math.sqrt(ones.sum())])
    pull -= pair.T @ pair
    springs = matrices[1] * pull
    by_site = sites * (springs.sum(axis=0) + springs.sum(axis=1))
    by_site -= sites @ springs + sites @ springs.T
    gradient.log_rates[:] = 2 * np.vecdot(by_site, sites)

    split, by_bent = settings.n_params, 2 * kernel.rates[:, None] * by_site
    gradient.slides[:] = -by_bent[:split] @ bent[split:].T
    by_bent[split:] -= kernel.slides.T @ by_bent[:split]
    gradient.bends[:] = np.vecdot(by_bent, by_bend)

    by_noise, rest = 0.5 * pull.diagonal(), gradient.flat
    gradient.noise_slopes[:] = (by_noise * plain_noise) @ (inputs - 0.5)
    rest[NOISE], rest[REMOTE_NOISE] = by_noise @ plain_noise, by_noise @ remote_noise
    rest[ROUGHNESS:UNIT] = matrices[2:].reshape(2, -1) @ pull.ravel()
    rest[UNIT] = 0.0
    if sample.warped:
        by_unit = -np.expm1(values)
        rest[UNIT] = weights @ by_unit / variance + (n - 1) * (1 - by_unit.sum() / n)
    return total


def fit(sample: Sample, prior: Prior, start: Settings, steps: int) -> Fit:
    """Return the most probable settings near `start`, within about `steps` likelihoods."""
    free = np.flatnonzero(prior.deviations.flat)
    settings, gradient = prior.means.copy(), start.copy()
    if np.ptp(sample.values) == 0:
        return Fit(settings, 0.0, 0.0)
    means, deviations = prior.means.flat[free], prior.deviations.flat[free]
    # Unless held back, L-BFGS-B takes the whole gradient as its first step within bounds.
    scale = float(len(sample.values))

    def objective(scores: Array) -> tuple[float, Array]:
        settings.flat[free] = means + deviations * scores
        total = misfit(settings, sample, gradient) + 0.5 * scores @ scores
        return float(total) / scale, (deviations * gradient.flat[free] + scores) / scale

    found = minimize(
        objective,
        np.clip((start.flat[free] - means) / deviations, -MOST_DEVIATIONS, MOST_DEVIATIONS),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(-MOST_DEVIATIONS, MOST_DEVIATIONS),
        options={"maxfun": steps, "maxcor": 20, "ftol": 0, "gtol": SLOPE_ENOUGH / scale},
    )
    settings.flat[free] = means + deviations * found.x
    loss = found.fun * scale
    return Fit(settings, loss - 0.5 * found.x @ found.x, loss)


def observations(samples: list[Sample], settings: list[Settings]) -> tuple[Array, Array]:
    """Return each output's values as its process takes them, and their noise."""
    pairs = list(zip(samples, settings, strict=True))
    values = [sample.modelled(own) for sample, own in pairs]
    noise = [own.noise(sample.inputs, sample.remoteness) for sample, own in pairs]
    return np.array(values), np.array(noise)


def conditioned(samples: list[Sample], settings: list[Settings]) -> Process:
    """Return the process that has an output for each sample."""
    kernels = map(np.array, zip(*(own.kernel() for own in settings), strict=True))
    return condition(samples[0].inputs, *observations(samples, settings), *kernels)
