"""The response to a change: measure every peak again, and climb each from close by."""

import math

import numpy as np

from manyways.searches.mixture.state import CLIMBING, FREE, PROBING, QUEUED, QUICK, State

FIRST_SHIFT = 0.05  # of the first spread: how far peaks are taken to move, until that is seen
REGAIN = 1.5  # times what a peak won back after the last change: what it may win after this one
MOST_TRACKED = 40  # peaks: each one more takes trials from the others after every change


def respond(state: State) -> None:
    """Distrust every reward, and widen each component to the distance that peaks have moved."""
    status, components = state.status[0], state.components
    status["changed"] = False
    dropped = state.peaks()[MOST_TRACKED:]
    components["stage"][dropped[dropped != status["leader"]]] = FREE
    components["stage"][1:][components["stage"][1:] == QUEUED] = FREE
    slots = state.live()
    shift = _usual_shift(state)
    narrow = slots[
        (components["size"][slots] < shift) | (components["listed"][slots] & status["exact"])
    ]
    state.former[slots] = np.nan
    state.former[narrow] = state.anchors[narrow, 0]
    state.factors[narrow] = shift * np.eye(state.space.n_params)
    state.means[narrow], state.paths[narrow] = state.anchors[narrow], 0.0
    components["size"][narrow] = components["widest"][narrow] = shift
    components["kind"][slots] = QUICK

    # Rewards that have only now proved noisy were so before, and a wide climb can keep them.
    stale = slots if status["exact"] else narrow
    components["stage"][slots] = CLIMBING
    components["stage"][stale] = PROBING
    components["since"][stale] = components["count"][stale]
    components["fit_at"][slots] = 0
    regained = components["reward"][slots] - components["fallen"][slots]
    regained[~(regained > 0.0)] = 0.1 * status["relief"]
    components["potential"][slots] = REGAIN * regained
    for name in ("fresh", "idle", "calm", "misfits", "ripe", "memory", "trend", "error", "stepped"):
        components[name][stale] = 0
    components["error"][slots] = status["noise"]
    # A single change may have been a glitch in one reward.
    status["drifts"] |= status["may_drift"] and status["exact"] and status["changed_at"] > 0
    status["changed_at"] = status["now"]


def _usual_shift(state: State) -> float:
    """Return how far peaks moved along each axis at the change before this one."""
    slots = state.peaks()
    shifts = np.sqrt(np.mean((state.anchors[slots, 0] - state.former[slots]) ** 2, axis=1))
    shifts = shifts[shifts > 0]
    first = FIRST_SHIFT * math.sqrt(np.mean(state.space.spread**2))
    return max(float(np.median(shifts)), 0.02 * first) if len(shifts) else first
