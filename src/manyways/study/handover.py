"""The search of a study that may grow long: `Surrogate` at first, and then `Mixture`."""

from dataclasses import dataclass, field

import numpy as np

from manyways.core.rows import NOTE, NOTE_SIZE, POINT, Rows
from manyways.core.space import Space
from manyways.core.values import Array
from manyways.policies.model import Model
from manyways.searches.base import Pending, Proposal
from manyways.searches.mixture import Mixture
from manyways.searches.mixture.state import State as MixtureState
from manyways.searches.surrogate import Surrogate
from manyways.searches.surrogate.search import State as SurrogateState

_EARLY, _LATE = Surrogate(), Mixture()
_EARLY_NOTE = -np.inf  # tells the first search's trials from added ones, and from the second's


@dataclass
class State:
    space: Space
    seed: int
    surrogate: SurrogateState | None
    mixture: MixtureState | None = None
    backlog: list[Array] = field(default_factory=list)  # every result, until the handover
    proposed: int = 0  # how many of those `Surrogate` proposed


@dataclass(frozen=True)
class Handover:
    """Passes `Surrogate`'s ways, labels and trials to `Mixture` after `after` of its own trials.

    Added trials do not count: a large import says nothing of what the next trial will cost.
    """

    after: int

    def start(self, space: Space, seed: int) -> State:
        return State(space, seed, _EARLY.start(space, seed))

    def propose(self, state: State, contexts: Array, pending: Pending) -> Proposal:
        if state.mixture:
            return _LATE.propose(state.mixture, contexts, pending)
        assert state.surrogate
        points, _ = _EARLY.propose(state.surrogate, contexts, pending)
        return points, np.full((len(points), NOTE_SIZE), _EARLY_NOTE)

    def choose_contexts(self, state: State, n: int, pending: Pending) -> Array | None:
        return _EARLY.choose_contexts(state.surrogate, n, pending) if state.surrogate else None

    def update(self, state: State, results: Rows) -> None:
        if state.mixture:
            _LATE.update(state.mixture, results)
            return
        assert state.surrogate
        rows = results.matrix.copy()
        is_early = rows[:, NOTE] == _EARLY_NOTE
        rows[is_early, NOTE:POINT] = np.nan
        state.backlog.append(rows)
        state.proposed += int(is_early.sum())
        # Only `Mixture`'s notes are finite. They show a rebuild, as after a correction.
        if np.isfinite(rows[:, NOTE]).any():
            _hand_over(state, None)
            return
        _EARLY.update(state.surrogate, Rows(rows, state.space))
        if state.proposed >= self.after:
            has_success = any(not Rows(part, state.space).failed.all() for part in state.backlog)
            _hand_over(state, _EARLY.policy(state.surrogate) if has_success else None)

    def policy(self, state: State) -> Model:
        if state.mixture:
            return _LATE.policy(state.mixture)
        assert state.surrogate
        return _EARLY.policy(state.surrogate)


def _hand_over(state: State, known: Model | None) -> None:
    state.mixture = _LATE.start(state.space, state.seed)
    if known:
        _LATE.inherit(state.mixture, known)
    _LATE.update(state.mixture, Rows(np.vstack(state.backlog), state.space))
    state.surrogate, state.backlog = None, []
