"""The settings and state of the adaptive mixture."""

from dataclasses import dataclass

import numpy as np

from manyways.core.errors import InputError
from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array, Indices, positive, whole
from manyways.policies.experts import Experts
from manyways.searches.base import Pending, Proposal
from manyways.searches.memory import Memory, noise_floor, refuse_context
from manyways.searches.split_merge.algorithm import Settings, advance

MOST_PARAMS = 200  # every trial factorises dozens of full covariances
# Of many results at once, only this many windows are stepped through: older ones leave no trace.
REPLAYED_WINDOWS = 10


@dataclass
class SplitMergeState:
    """The mixture Ω, and the trials that it is fitted to."""

    memory: Memory
    priors: Array
    means: Array
    covariances: Array
    labels: Indices  # one for each component, and then the next unused one
    floor: Array


@dataclass(frozen=True)
class SplitMergeEM:
    """A reward-weighted Gaussian mixture whose components split and merge. Each is a way.

    A component learns from its `elite` best of the last `window` successful trials. `floor` is
    Σ₀, the least variance of a parameter whose range is one. A split must gain more than
    `split_threshold` in mean log-likelihood, and a merge lose less than `merge_threshold`.
    """

    window: int = 150
    elite: int = 15
    floor: float = 8e-4
    split_threshold: float = 0.16
    merge_threshold: float = 0.01

    def __post_init__(self) -> None:
        elite = whole(self.elite, "elite")
        vars(self).update(
            window=whole(self.window, "window", least=elite),
            elite=elite,
            floor=positive(self.floor, "floor"),
            split_threshold=positive(self.split_threshold, "split_threshold", or_zero=True),
            merge_threshold=positive(self.merge_threshold, "merge_threshold", or_zero=True),
        )

    def start(self, space: Space, seed: int) -> SplitMergeState:
        """Begin with one Gaussian, at the problem's start and spread."""
        refuse_context(self, space)
        if space.n_params > MOST_PARAMS:
            raise InputError(
                f"SplitMergeEM takes up to {MOST_PARAMS} parameters, and this problem has "
                f"{space.n_params}; use PoWER, or leave the search out"
            )
        gaussian = np.ones(1), np.array([space.start]), np.array([np.diag(space.spread**2)])
        floor = noise_floor(space, self.floor)
        return SplitMergeState(Memory.empty(space, seed), *gaussian, np.arange(2), floor)

    def propose(self, state: SplitMergeState, contexts: Array, pending: Pending) -> Proposal:
        """Draw a component by its prior, and a point from it (Algorithm 1, line 2)."""
        mixture = state.priors, state.means, state.covariances
        return state.memory.draw(*mixture, pending.key, len(contexts)).clip(0.0, 1.0), None

    def update(self, state: SplitMergeState, results: Rows) -> None:
        """Take one step of Algorithm 1 for each result, once there are enough for an elite."""
        memory = state.memory
        fresh = memory.add(results)
        steps = min(fresh, memory.successes - self.elite + 1, REPLAYED_WINDOWS * self.window)
        if steps > 0:
            self._advance(state, steps)
            memory.forget(self.window)

    def policy(self, state: SplitMergeState) -> Experts:
        """Return every component as a way, even two on one peak."""
        if state.memory.successes < self.elite:
            self._advance(state, 1)
        parts = state.labels[:-1].tolist(), state.priors.tolist(), state.means[:, None]
        return Experts(list(map(state.memory.expert, *parts, state.covariances)))

    def _advance(self, state: SplitMergeState, steps: int) -> None:
        rows = state.memory.rows
        thresholds = self.split_threshold, self.merge_threshold
        settings = Settings(self.window, self.elite, *thresholds, state.floor)
        mixture = state.priors, state.means, state.covariances, state.labels
        state.priors, state.means, state.covariances, state.labels = advance(
            *mixture, rows.points.copy(), rows.rewards.copy(), len(rows) - steps, settings
        )
