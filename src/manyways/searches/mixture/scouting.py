"""Where the scouts go: across the ranges, near known peaks, and away from failures."""

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.rows import POINT, REWARD
from manyways.core.values import Array
from manyways.searches.mixture.state import SCOUTS, State

_PLAN = 1  # the purpose of the random draws
PLAN_FLOATS = 2**16
SHORTEST_PLAN = 256
WIDENING = 1.25  # with each survey, of how far from the start the scouts may go
CROSS_SHARE = 0.15  # of scouts that mix the coordinates of known peaks
HOP_SHARE = 0.15  # and that land near one
NARROWEST_HOP, WIDEST_HOP = 0.01, 0.5  # of the first spread
WITNESSES = 300  # recent trials that are asked whether a point will fail


def plan(state: State) -> None:
    """Choose the points of the coming scouts. The trial with id `plan_start + i` takes row i."""
    status, size = state.status[0], state.space.n_params
    generator = state.generator(_PLAN)
    wanted = max(state.components["population"][SCOUTS], SHORTEST_PLAN, 2 * int(status["crowd"]))
    count = min(wanted, PLAN_FLOATS // size)
    points = _candidates(state, generator, 3 * count if status["failures"] else count)
    if status["failures"]:
        points = points[np.argsort(_likely_to_fail(state, points), kind="stable")[:count]]
    state.plan = points
    status["plan_start"] = status["now"] + 1
    status["plan_end"] = status["plan_start"] + max(count - status["crowd"], count // 2)
    status["plan_failures"] = 1.25 * status["failures"] + 1


def _candidates(state: State, generator: np.random.Generator, count: int) -> Array:
    space = state.space
    if space.has_spread:
        reach = WIDENING ** (min(state.status["surveys"][0], 60) * generator.random((count, 1)))
        offsets = np.minimum(reach * space.spread, 1.0) * generator.normal(
            size=(count, space.n_params)
        )
        points = space.start + offsets
    else:
        points = generator.random((count, space.n_params))

    slots = state.live()
    slots = slots[state.components["listed"][slots]]
    if len(slots) > 1:
        peaks = state.anchors[
            slots[np.argsort(-state.components["reward"][slots], kind="stable")], 0
        ]
        rewards = state.components["reward"][slots]
        ties = np.sum(rewards >= rewards.max() - 1e-3 * state.status["relief"][0])
        first, second = peaks[
            (generator.exponential(max(ties, 3), (2, count)) % len(peaks)).astype(int)
        ]
        kind = generator.random((count, 1))
        scales = WIDEST_HOP * (NARROWEST_HOP / WIDEST_HOP) ** generator.random((count, 1))
        hops = first + scales * space.spread * generator.normal(size=points.shape)
        crosses = np.where(generator.random(points.shape) < 0.5, first, second)
        is_new = (crosses != first).any(axis=1) & (crosses != second).any(axis=1)
        points = np.where(kind < HOP_SHARE, hops, points)
        points = np.where((kind > 1 - CROSS_SHARE) & is_new[:, None], crosses, points)
    return np.abs((points + 1.0) % 2.0 - 1.0)


def _likely_to_fail(state: State, points: Array) -> Array:
    """Say for each point whether the nearest of some recent trials failed."""
    rows = state.log[state.places(state.status["seen"][0] - 8 * WITNESSES)]
    rows = rows[:: 1 + len(rows) // WITNESSES]
    distances = cdist(points, rows[:, POINT : POINT + state.space.n_params], "sqeuclidean")
    return np.isnan(rows[distances.argmin(axis=1), REWARD])
