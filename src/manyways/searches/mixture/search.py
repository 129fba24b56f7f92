"""The search itself, which passes trials to the kernels and does the chores that they ask for."""

from dataclasses import dataclass

import numpy as np

from manyways.core.rows import NOTE_SIZE, POINT, Rows
from manyways.core.space import Space
from manyways.core.values import Array
from manyways.numerics.threads import one_thread
from manyways.policies.model import Model
from manyways.searches.base import Pending, Proposal
from manyways.searches.mixture import adoption, births, survey
from manyways.searches.mixture.basis import with_features
from manyways.searches.mixture.driver import attend
from manyways.searches.mixture.recording import BACKLOG, MOST_STRANGE, record
from manyways.searches.mixture.sampling import draw
from manyways.searches.mixture.state import CLIMBING, SCOUTS, State, empty_state
from manyways.searches.mixture.summary import summarise

FIRST_WATCH = 2  # the id of the first trial that repeats another


@dataclass(frozen=True)
class Mixture:
    """Finds every optimum and follows them as they move. For many cheap trials."""

    def start(self, space: Space, seed: int) -> State:
        """Return scouts, and one component at the start."""
        state = empty_state(space, seed)
        status, scouts = state.status[0], state.components[SCOUTS]
        state.means[SCOUTS, 0] = space.start
        np.fill_diagonal(state.factors[SCOUTS], space.spread if space.has_spread else 1.0)
        scouts["population"], scouts["lag"] = survey.FIRST_ROUND, births.population(state)
        scouts["size"] = np.sqrt(np.mean(space.spread**2))
        status["leader"] = births.spawn(state, space.start, space.spread, -np.inf, CLIMBING)
        status["watch_at"] = FIRST_WATCH
        attend(state)
        return state

    def propose(self, state: State, contexts: Array, pending: Pending) -> Proposal:
        """Return a point for each context, with a note of the component and role that it serves."""
        count = len(contexts)
        if state.space.n_context:
            contexts = with_features(np.ascontiguousarray(contexts), 0, state.powers)
        points, notes = np.empty((count, state.space.n_params)), np.empty((count, NOTE_SIZE))
        draw(
            state.status,
            state.components,
            state.means,
            state.anchors,
            state.factors,
            state.gates,
            state.plan,
            state.log,
            contexts,
            pending.key,
            len(pending),
            points,
            notes,
        )
        return points, notes

    def update(self, state: State, results: Rows) -> None:
        """Learn from finished trials."""
        rows, space = results.matrix, state.space
        if space.n_context:
            rows = with_features(rows, POINT + space.n_params, state.powers)
        state.reserve_log(len(rows))
        due = record(state.status, state.components, state.anchors, state.log, rows, MOST_STRANGE)
        if due == BACKLOG:
            with one_thread():
                adoption.adopt(state, rows)
        if due:
            attend(state)

    def inherit(self, state: State, model: Model) -> None:
        """Begin from another search's ways, under their labels. Call this before any `update`."""
        adoption.inherit(state, model)
        attend(state)

    def policy(self, state: State) -> Model:
        """Return the peaks found so far."""
        with one_thread():
            return summarise(state)
