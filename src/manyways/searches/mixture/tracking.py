"""The response to a sudden change: measure every peak again, and climb each from close by."""

import math

import numpy as np

from manyways.searches.mixture.state import FREE, PROBING, QUEUED, State

FIRST_SHIFT = 0.05  # of the first spread: how far peaks are taken to move, until that is seen


def respond(state: State) -> None:
    """Distrust every reward, and widen each component to the distance that peaks have moved."""
    status, components = state.status[0], state.components
    slots = state.live()
    shifts = np.sqrt(np.mean((state.anchors[slots, 0] - state.former[slots]) ** 2, axis=1))
    shifts = shifts[shifts > 0]
    first = FIRST_SHIFT * math.sqrt(np.mean(state.space.spread**2))
    shift = max(np.median(shifts), 0.1 * first) if len(shifts) else first

    state.former[slots] = np.where(
        components["listed"][slots, None], state.anchors[slots, 0], np.nan
    )
    narrow = slots[components["size"][slots] < shift]
    state.factors[narrow] = shift * np.eye(state.space.n_params)
    state.means[narrow], state.paths[narrow] = state.anchors[narrow], 0.0
    components["size"][narrow] = components["widest"][narrow] = shift
    components["stage"][components["stage"] == QUEUED] = FREE
    components["stage"][slots] = PROBING
    components["since"][slots] = components["fit_at"][slots] = components["count"][slots]
    components["potential"][slots] = 0.1 * status["relief"]
    for name in ("fresh", "idle", "calm", "misfits", "ripe", "memory", "trend", "error"):
        components[name][slots] = 0
    status["changed"], status["changed_at"] = False, status["seen"]
    status["drifts"] = status["may_drift"]
