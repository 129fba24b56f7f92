"""New components: making room for one, and setting it up."""

import math

import numpy as np

from manyways.core.rows import REWARD
from manyways.core.values import Array
from manyways.searches.mixture.state import (
    CLIMBING,
    FREE,
    NOBODY,
    PER_COMPONENT,
    QUEUED,
    SCOUTS,
    UNFITTED,
    State,
)

MOST_COMPONENTS = 1024
MATRIX_FLOATS = 2**22  # for all the components' covariances, which bounds their number when large
POPULATION_PER_TERM = 0.15  # each feature of the context adds this share to a generation
UPSTART_SCALE = 0.25  # of the first spread


def population(state: State) -> int:
    """Return the usual size of a generation."""
    terms, size = state.means.shape[1:]
    return int((4 + 3 * math.log(max(size, 1))) * (1 + POPULATION_PER_TERM * (terms - 1)))


def most_components(state: State) -> int:
    """Return how many components there may be."""
    return min(max(MATRIX_FLOATS // max(state.space.n_params, 1) ** 2, 8), MOST_COMPONENTS)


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
    component["population"], component["stepped"] = population(state), True
    component["size"] = component["widest"] = math.sqrt(deviations @ deviations / len(point))
    component["reward"], component["bar"], component["roughness"] = reward, -math.inf, UNFITTED
    component["potential"] = component["fallen"] = component["isolation"] = math.inf
    status["labels"] += 1
    status["used"] = max(status["used"], slot + 1)
    return slot


def promote(state: State) -> None:
    """Start a climb from the stray trial that beat the leader."""
    status = state.status[0]
    row = state.log[status["upstart"] % len(state.log)]
    status["upstart"] = NOBODY
    slot, point = status["leader"], state.points_of(row)
    leader = state.components[slot]
    if not row[REWARD] > leader["reward"]:
        return
    if leader["generation"] == 0 and not leader["listed"]:
        leader["reward"] = row[REWARD]
        state.anchors[slot, 0] = point
        return
    spread = state.space.spread
    distance = np.sqrt(np.mean(((point - state.anchors[slot, 0]) / spread) ** 2))
    scale = np.clip(0.5 * distance, 1e-12, UPSTART_SCALE)
    spawn(state, point, scale * spread, row[REWARD], CLIMBING)


def _free_slot(state: State) -> int:
    """Return an unused slot, or if there can be no more, that of the worst component."""
    stages = state.components["stage"]
    if stages[slot := int(stages.argmin())] == FREE:
        return slot
    if len(stages) < most_components(state):
        state.double_slots()
        return len(stages)
    rewards = np.where(stages == QUEUED, np.finfo(float).max, state.components["reward"])
    rewards[[SCOUTS, state.status["leader"][0]]] = np.inf
    return int(rewards.argmin())
