"""Bayesian optimisation for contextual policy search (Metzen, Fabisch and Hansen, 2015)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, direct

from manyways.core.errors import InputError
from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array, positive, show
from manyways.numerics.ascent import Spots
from manyways.numerics.threads import one_thread
from manyways.policies.landscape import Landscape
from manyways.policies.terrain import Terrain
from manyways.searches.base import Pending, Proposal
from manyways.searches.surrogate.batches import in_turn, is_crowded, steps_of
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.export import landscape
from manyways.searches.surrogate.learning import learn
from manyways.searches.surrogate.opening import opening, opening_size
from manyways.searches.surrogate.priors import Recipe
from manyways.searches.surrogate.survey import Atlas, survey

NOISE_MODELS = ("constant", "input")
DIRECT_CALLS, MOST_DIRECT_CALLS = 50, 500  # for each parameter, and in all


@dataclass
class State:
    seed: int
    belief: Belief


@dataclass(frozen=True)
class BOCPS:
    """One Gaussian process over context and parameters, with an RBF kernel, and GP-UCB.

    A trial maximises the mean plus `kappa` standard deviations in its context, and the policy the
    mean alone. `noise` is "constant", or "input" for a variance that is log-linear in the inputs.
    A reward more than `clip` median shortfalls below the best is raised to that, as a few wild
    trials would otherwise set the kernel's scales. The paper has no such step; None leaves it out.
    """

    kappa: float = 1.0
    noise: str = "constant"
    clip: float | None = 10.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "kappa", positive(self.kappa, "kappa", or_zero=True))
        if self.clip is not None:
            object.__setattr__(self, "clip", positive(self.clip, "clip"))
        if not isinstance(self.noise, str) or self.noise not in NOISE_MODELS:
            raise InputError(f"noise is {show(self.noise)}; give 'constant' or 'input'")

    def start(self, space: Space, seed: int) -> State:
        recipe = Recipe(flexible=False, varying_noise=self.noise == "input", clip=self.clip)
        return State(seed, Belief.start(space, recipe))

    @one_thread()
    def propose(self, state: State, contexts: Array, pending: Pending) -> Proposal:
        belief, space = state.belief, state.belief.space
        spare = opening(space, state.seed, len(contexts), pending, belief.seen)
        # DIRECT would only repeat a proposal that the user's check has refused.
        redrawn = pending.key != pending.next_id
        if redrawn or len(belief.outcomes.inputs) < opening_size(space) or belief.is_flat:
            return spare, None

        def choose(terrain: Terrain, row: int, taken: Array) -> Array:
            best = _maximise(terrain, contexts[row])
            return spare[row] if is_crowded(best, taken)[0] else best.points[0]

        return in_turn(belief, _terrain(belief, self.kappa), contexts, pending, choose), None

    @one_thread()
    def update(self, state: State, results: Rows) -> None:
        for part in steps_of(results):
            learn(state.belief, part)

    @one_thread()
    def policy(self, state: State) -> Landscape:
        belief, terrain = state.belief, _terrain(state.belief, kappa=0.0)
        return landscape(belief, terrain, survey(terrain, belief.space, Atlas.empty(belief.space)))


def _terrain(belief: Belief, kappa: float) -> Terrain:
    size = belief.space.n_params
    return Terrain(belief.prospect(kappa), np.zeros(size), np.ones(size), belief.clock(0))


def _maximise(terrain: Terrain, context: Array) -> Spots:
    """Find the acquisition's best region by DIRECT, and refine it by L-BFGS."""
    rough = direct(
        lambda point: -terrain.look(point[None], context).scores[0],
        Bounds(terrain.low, terrain.high),
        maxfun=min(DIRECT_CALLS * len(terrain.low), MOST_DIRECT_CALLS),
        locally_biased=False,
    )
    return terrain.ascend(rough.x[None], context)
