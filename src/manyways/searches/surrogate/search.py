"""The four functions of `Surrogate`, and its choice of contexts."""

import math
from dataclasses import dataclass

import numpy as np

from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array
from manyways.numerics.spacing import even_points
from manyways.numerics.threads import one_thread
from manyways.policies.landscape import Landscape
from manyways.policies.terrain import Terrain
from manyways.searches.base import Pending, Proposal
from manyways.searches.surrogate.batches import MOST_PENDING, in_turn, steps_of
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.contexts import most_instructive, spread_out
from manyways.searches.surrogate.export import known_terrain, landscape
from manyways.searches.surrogate.learning import catch_up, learn
from manyways.searches.surrogate.opening import is_guided, opening, opening_size, region
from manyways.searches.surrogate.priors import Recipe
from manyways.searches.surrogate.proposals import Chooser
from manyways.searches.surrogate.survey import Atlas, survey

PROPOSING, CHOOSING = 2, 3  # the purposes of draws
MOST_CHOSEN = 8  # contexts of one batch; any others are spread evenly
# Deviations added to the mean. A changing context brings some exploration of its own, and with
# targets a miss teaches as much as a hit.
DARING, DARING_IN_CONTEXT, DARING_WITH_TARGETS = 2.0, 1.5, 3.0
# A trial on a bound has most doubt to offer, but teaches about one side only. In more dimensions
# than this, nearly every point is near some bound, so each counts for less.
SHYNESS, SHY_PARAMS = 1.0, 4
SHUNNED = 12  # the trials for which the doubt around a failure is ignored
SURVEY_GROWTH = 0.35  # of the trials between surveys


@dataclass
class State:
    seed: int
    belief: Belief
    atlas: Atlas
    survey_due: int = 0
    floor: float | None = None  # from a start, the lowest reward that a trial may risk

    @property
    def is_ready(self) -> bool:
        """Whether the opening is over."""
        return bool(self.atlas.landmarks) and len(self.belief.outcomes.values) > 0


@dataclass(frozen=True)
class Surrogate:
    """Bayesian optimisation for few costly trials, which learns several ways for every context.

    It has no settings: what it needs to know is in the problem, and the rest is learned.
    """

    def start(self, space: Space, seed: int) -> State:
        belief = Belief.start(space, Recipe(flexible=True, varying_noise=True))
        return State(seed, belief, Atlas.empty(space))

    @one_thread()
    def propose(self, state: State, contexts: Array, pending: Pending) -> Proposal:
        belief = state.belief
        if not state.is_ready:
            return opening(belief.space, state.seed, len(contexts), pending, belief.seen), None
        terrain = _hopeful_terrain(belief, pending)
        floor = -math.inf if state.floor is None else state.floor
        if state.floor is not None and belief.warp is not None:
            floor = float(belief.warp.apply(np.array(floor)))

        def choose(terrain: Terrain, row: int, taken: Array) -> Array:
            rng = np.random.default_rng([state.seed, PROPOSING, pending.key + row])
            ways, plain = state.atlas.near(contexts[row])
            chooser = Chooser(belief, terrain, taken, contexts[row], ways, plain, floor, rng)
            return chooser.choose(pending.next_id + row)

        return in_turn(belief, terrain, contexts, pending, choose), None

    @one_thread()
    def choose_contexts(self, state: State, n: int, pending: Pending) -> Array:
        """Return the `n` contexts whose trials would teach most about all the others."""
        belief = state.belief
        shift = np.random.default_rng([state.seed, CHOOSING]).random(belief.space.n_context)
        contexts = spread_out(belief, (even_points(pending.next_id, n, len(shift)) + shift) % 1)
        if not (state.is_ready and contexts.size) or belief.is_flat:
            return contexts
        terrain = _hopeful_terrain(belief, pending)
        unfinished = pending.latest(MOST_PENDING)
        if len(unfinished):
            taken = terrain.inputs(unfinished.points, unfinished.contexts)
            terrain = terrain._replace(prospect=belief.imagine(terrain.prospect, taken))
        rng = np.random.default_rng([state.seed, CHOOSING, pending.key])
        contexts[:MOST_CHOSEN] = most_instructive(
            belief, state.atlas, terrain, min(n, MOST_CHOSEN), rng
        )
        return contexts

    @one_thread()
    def update(self, state: State, results: Rows) -> None:
        belief = state.belief
        for part in steps_of(results):
            learn(belief, part)
            successes = belief.record.rewards[belief.record.usable]
            if len(successes) < opening_size(belief.space):
                continue
            if state.floor is None and is_guided(belief.space):
                state.floor = float(successes.min() - np.ptp(successes))
            if belief.seen >= state.survey_due and belief.seen == belief.fitted:
                state.atlas = survey(known_terrain(belief), belief.space, state.atlas)
                state.survey_due = belief.seen + int(SURVEY_GROWTH * len(belief.record))

    @one_thread()
    def policy(self, state: State) -> Landscape:
        catch_up(state.belief)
        terrain = known_terrain(state.belief)
        return landscape(state.belief, terrain, survey(terrain, state.belief.space, state.atlas))


def _hopeful_terrain(belief: Belief, pending: Pending) -> Terrain:
    """Return the terrain on which to choose the next trials."""
    space = belief.space
    daring = DARING_IN_CONTEXT if space.n_context else DARING
    daring = DARING_WITH_TARGETS if space.n_targets else daring
    prospect = belief.prospect(daring, SHYNESS * min(SHY_PARAMS / space.n_params, 1.0))
    # A failure leaves the doubt as it was, which would draw the very next trial back there.
    failed = belief.record.matrix[-SHUNNED:][belief.record.failures[-SHUNNED:] > 0]
    if len(failed):
        prospect = belief.imagine(prospect, belief.inputs(Rows(failed, space)))
    return Terrain(prospect, *region(belief.record), belief.clock(pending.next_id))
