"""Reward-weighted search with one Gaussian: Calinon, Pervez and Caldwell (2012), section II."""

from dataclasses import dataclass

import numpy as np

from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array, positive, whole
from manyways.numerics.gaussian import fit_gaussian
from manyways.numerics.weights import reward_weights
from manyways.policies.experts import Experts
from manyways.searches.base import Pending, Proposal
from manyways.searches.memory import Memory, noise_floor, refuse_context

RECENT = 150  # the paper's window; without a window, this many trials still describe the peak


@dataclass
class PoWERState:
    """The search distribution, and the trials that it is fitted to."""

    memory: Memory
    mean: Array
    covariance: Array
    floor: Array


@dataclass(frozen=True)
class PoWER:
    """Policy learning by weighting exploration with the returns. It finds one way.

    It learns from the `elite` best of the last `window` successful trials. With no window that
    is all of them, or 150 if the problem says `drift=True`. `floor` is Σ₀, the least variance of
    a parameter whose range is one.
    """

    elite: int = 15
    window: int | None = None
    floor: float = 8e-4

    def __post_init__(self) -> None:
        elite = whole(self.elite, "elite")
        window = None if self.window is None else whole(self.window, "window", least=elite)
        vars(self).update(elite=elite, window=window, floor=positive(self.floor, "floor"))

    def start(self, space: Space, seed: int) -> PoWERState:
        """Begin at the problem's start and spread."""
        refuse_context(self, space)
        memory, floor = Memory.empty(space, seed), noise_floor(space, self.floor)
        return PoWERState(memory, space.start.copy(), np.diag(space.spread**2), floor)

    def propose(self, state: PoWERState, contexts: Array, pending: Pending) -> Proposal:
        """Draw from the Gaussian."""
        gaussian = np.ones(1), state.mean[None], state.covariance[None]
        return state.memory.draw(*gaussian, pending.key, len(contexts)).clip(0.0, 1.0), None

    def update(self, state: PoWERState, results: Rows) -> None:
        """Refit the Gaussian, once there are enough trials for an elite."""
        memory = state.memory
        if not memory.add(results):
            return
        if self.window or memory.space.drift:
            memory.forget(self.window or max(RECENT, self.elite))
        else:
            memory.forget(RECENT, keep_best=self.elite)
        if memory.successes >= self.elite:
            self._refit(state)

    def policy(self, state: PoWERState) -> Experts:
        """Return the mean as the only way."""
        if state.memory.successes < self.elite:
            self._refit(state)
        state.memory.forget(self.window or RECENT)  # an old elite was lucky, and would flatter it
        return Experts([state.memory.expert(0, 1.0, state.mean[None], state.covariance)])

    def _refit(self, state: PoWERState) -> None:
        rows, best = state.memory.rows, state.memory.best(self.elite)
        weights = reward_weights(rows.rewards[best])
        # Equations 1 and 2. The scatter is about the previous mean, so it stretches along a climb.
        state.mean, state.covariance = fit_gaussian(
            rows.points[best], weights, state.mean, state.floor
        )
