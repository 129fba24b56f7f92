"""Contextual relative entropy policy search, the baseline of Metzen, Fabisch and Hansen (2015)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array, positive, whole
from manyways.numerics.gaussian import fit_gaussian
from manyways.numerics.threads import one_thread
from manyways.numerics.weights import shortfalls
from manyways.policies.experts import Experts, context_features, feature_count
from manyways.searches.base import Pending, Proposal
from manyways.searches.memory import Memory, noise_floor

LEAST_VARIANCE = 1e-10  # keeps the covariance positive definite with few effective samples
# Bounds in units of a typical reward gap, which keep the dual well conditioned.
LEAST_TEMPERATURE, WORST_SHORTFALL = 1e-4, 1e4


@dataclass
class CREPSState:
    """The upper-level policy N(θ | φ(s) @ gains, covariance), and the trials behind it."""

    memory: Memory
    gains: Array
    covariance: Array


@dataclass(frozen=True)
class CREPS:
    """A Gaussian whose mean is a polynomial of `degree` in the context. It finds one way.

    After every `interval` successful trials it is refitted to the last `window`, reweighted by
    at most `epsilon` nats. `ridge` pulls the mean towards the problem's start.
    """

    epsilon: float = 2.0
    interval: int = 25
    window: int = 100
    ridge: float = 1e-4
    degree: int = 2

    def __post_init__(self) -> None:
        vars(self).update(
            epsilon=positive(self.epsilon, "epsilon"),
            interval=whole(self.interval, "interval", least=2),
            window=whole(self.window, "window", least=2),
            ridge=positive(self.ridge, "ridge"),
            degree=whole(self.degree, "degree", least=0, most=2),
        )

    def start(self, space: Space, seed: int) -> CREPSState:
        """Begin at the problem's start and spread, in every context."""
        gains = np.zeros((feature_count(space.n_context, self.degree), space.n_params))
        gains[0] = space.start
        return CREPSState(Memory.empty(space, seed), gains, np.diag(space.spread**2))

    def propose(self, state: CREPSState, contexts: Array, pending: Pending) -> Proposal:
        """Draw from the Gaussian in each context, and clip to the bounds."""
        centred = np.ones(1), np.zeros_like(state.gains[:1]), state.covariance[None]
        noise = state.memory.draw(*centred, pending.key, len(contexts))
        return (context_features(contexts, self.degree) @ state.gains + noise).clip(0.0, 1.0), None

    def update(self, state: CREPSState, results: Rows) -> None:
        """Refit whenever another `interval` trials have succeeded."""
        memory = state.memory
        rounds = memory.successes // self.interval
        memory.add(results)
        if memory.successes // self.interval > rounds:
            # Results past the end of the round wait for the next, however they were batched.
            ended = len(memory.matrix) - memory.successes % self.interval
            self._refit(state, Rows(memory.matrix[:ended][-self.window :], memory.space))
        memory.forget(self.window)

    def policy(self, state: CREPSState) -> Experts:
        """Return the mean as the only way."""
        return Experts([state.memory.expert(0, 1.0, state.gains, state.covariance)])

    @one_thread()
    def _refit(self, state: CREPSState, rows: Rows) -> None:
        space = rows.space
        features = context_features(rows.contexts, self.degree)
        weights = sample_weights(features, rows.rewards, self.epsilon)

        weighted = features.T * weights
        gram = weighted @ features + self.ridge * np.eye(features.shape[1])
        smoother = np.linalg.solve(gram, weighted)
        state.gains = smoother @ (rows.points - space.start)
        state.gains[0] += space.start

        # The weight falls on hardly more trials than there are features, so the fit nearly
        # interpolates them and plain residuals would end all exploration. Leave each one out.
        leverages = np.einsum("ij,ji->i", features, smoother)
        residuals = (rows.points - features @ state.gains) / (1 - leverages[:, None])
        floor = noise_floor(space, LEAST_VARIANCE)
        _, state.covariance = fit_gaussian(residuals, weights, np.zeros(space.n_params), floor)


def sample_weights(features: Array, rewards: Array, epsilon: float) -> Array:
    """Return the best reweighting within `epsilon` nats that keeps the features' means.

    The weights are exp((R − vᵀφ) / η), scaled to sum to one, at the minimum of the dual
    g(η, v) = η·ε + vᵀφ̄ + η·log mean exp((R − vᵀφ) / η).
    """
    returns = -np.minimum(shortfalls(rewards)[0], WORST_SHORTFALL)
    centred = features[:, 1:] - features[:, 1:].mean(axis=0)  # now φ̄ = 0, and the constant cancels

    def weigh(variables: Array) -> tuple[Array, Array, float]:
        exponents = (returns - centred @ variables[1:]) / variables[0]
        weights = np.exp(exponents - exponents.max())
        return weights / weights.sum(), exponents, exponents.max() + np.log(weights.mean())

    def dual(variables: Array) -> tuple[float, Array]:
        weights, exponents, log_mean = weigh(variables)
        divergence = weights @ exponents - log_mean
        gradient = np.append(epsilon - divergence, -weights @ centred)
        return variables[0] * (epsilon + log_mean), gradient

    n_values = centred.shape[1]
    bounds = [(LEAST_TEMPERATURE, None)] + [(None, None)] * n_values
    first = np.append(1.0, np.zeros(n_values))
    return weigh(minimize(dual, first, jac=True, method="L-BFGS-B", bounds=bounds).x)[0]
