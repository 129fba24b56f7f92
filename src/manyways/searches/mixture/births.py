"""New components: making room for one, and setting it up."""

import math

import numpy as np

from manyways.core.rows import REWARD
from manyways.core.values import Array
from manyways.searches.mixture.state import (
    ARRAYS,
    CLIMBING,
    COMPONENT,
    FREE,
    NOBODY,
    QUEUED,
    SCOUTS,
    UNFITTED,
    State,
)

MOST_COMPONENTS = 1024
MATRIX_FLOATS = 2**22  # for all the components' covariances, which bounds their number when large
POPULATION_PER_TERM = 0.15  # each feature of the context adds this share to a generation
UPSTART_SCALE = 0.25  # of the first spread

_NEWBORN = np.zeros((), COMPONENT)
_NEWBORN["last"], _NEWBORN["stepped"], _NEWBORN["roughness"] = NOBODY, True, UNFITTED
_NEWBORN["potential"] = _NEWBORN["fallen"] = _NEWBORN["isolation"] = math.inf
_NEWBORN["bar"] = -math.inf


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
    status = state.status[0]
    for name in ARRAYS:
        getattr(state, name)[slot] = 0.0
    state.means[slot, 0] = state.anchors[slot, 0] = point
    state.factors[slot].flat[:: len(point) + 1] = deviations
    state.former[slot], state.levels[slot, 0] = np.nan, reward

    state.components[slot] = _NEWBORN
    component = state.components[slot]
    component["stage"], component["label"], component["reward"] = stage, status["labels"], reward
    component["population"] = population(state)
    component["size"] = component["widest"] = math.sqrt(deviations.dot(deviations) / len(point))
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
