"""New components: making room for one, and setting it up."""

import math

import numpy as np

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array
from manyways.searches.mixture.state import (
    CLIMBING,
    FREE,
    NOBODY,
    PER_COMPONENT,
    QUEUED,
    SCOUTS,
    State,
)

MOST_COMPONENTS = 2048
MATRIX_FLOATS = 2**23  # for all the components' covariances, which bounds their number when large
POPULATION_PER_TERM = 0.8  # each feature of the context adds this share to a generation
UPSTART_SCALE = 0.25  # of the first spread


def population(state: State) -> int:
    """Return the usual size of a generation."""
    terms, size = state.means.shape[1:]
    return int((4 + 3 * math.log(max(size, 1))) * (1 + POPULATION_PER_TERM * (terms - 1)))


def most_components(state: State) -> int:
    """Return how many components there may be."""
    return int(np.clip(MATRIX_FLOATS // max(state.space.n_params, 1) ** 2, 4, MOST_COMPONENTS))


def spawn(state: State, point: Array, deviations: Array, reward: float, stage: int = QUEUED) -> int:
    """Add a component at `point` in every context, and return its slot."""
    slot = _free_slot(state)
    for name in PER_COMPONENT:
        getattr(state, name)[slot] = 0
    state.means[slot, 0] = state.anchors[slot, 0] = point
    np.fill_diagonal(state.factors[slot], deviations)
    state.former[slot] = np.nan
    state.levels[slot, 0] = reward

    status, component = state.status[0], state.components[slot]
    component["stage"], component["label"], component["last"] = stage, status["labels"], NOBODY
    component["population"] = population(state)
    component["size"] = component["widest"] = math.sqrt(deviations @ deviations / len(point))
    component["reward"], component["tick"], component["potential"] = reward, status["now"], math.inf
    status["labels"] += 1
    status["used"] = max(status["used"], slot + 1)
    return slot


def promote(state: State) -> None:
    """Start a climb from the stray trial that beat the leader."""
    status = state.status[0]
    row = state.log[status["upstart"] % len(state.log)]
    status["upstart"] = NOBODY
    slot, point = status["leader"], row[POINT : POINT + state.space.n_params]
    leader = state.components[slot]
    if not row[REWARD] > leader["reward"]:
        return
    if leader["generation"] == 0 and not leader["listed"]:
        leader["reward"] = state.levels[slot, 0] = row[REWARD]
        state.anchors[slot, 0] = point
        return
    spread = state.space.spread
    distance = np.sqrt(np.mean(((point - state.anchors[slot, 0]) / spread) ** 2))
    scale = np.clip(0.5 * distance, 1e-12, UPSTART_SCALE)
    slot = spawn(state, point, scale * spread, row[REWARD], CLIMBING)
    state.components[slot]["tick"] = row[TICK]


def _free_slot(state: State) -> int:
    """Return an unused slot, or if there can be no more, that of the worst component."""
    free = state.components["stage"] == FREE
    if free.any():
        return int(free.argmax())
    if len(free) < most_components(state):
        state.double_slots()
        return len(free)
    rewards = state.components["reward"].copy()
    rewards[[SCOUTS, state.status["leader"][0]]] = np.inf
    return int(rewards.argmin())
