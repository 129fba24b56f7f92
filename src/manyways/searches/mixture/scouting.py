"""Where the scouts go: across the ranges, by the pattern of known peaks, and away from failures."""

import numpy as np

from manyways.core.rows import REWARD
from manyways.core.values import Array
from manyways.searches.mixture.ranking import squared_distances, wide_points
from manyways.searches.mixture.restarts import promise_of
from manyways.searches.mixture.state import State

_PLAN = 1  # the purpose of the random draws
PLAN_FLOATS, SHORTEST_PLAN = 2**16, 512
CROSS_SHARE = 0.15  # of scouts that mix the coordinates of two good peaks
LEAP_SHARE = 0.2  # that go from one peak by the step between two of its neighbours
HOP_SHARE = 0.1  # and that land near one
NEIGHBOURS = 8.0
NARROWEST_HOP = 0.02  # of the first spread
WIDEST_HOP = 0.5
WITNESSES = 300  # recent trials that are asked whether a point will fail


def plan(state: State) -> None:
    """Choose the points of the coming scouts. The trial with id `plan_start + i` takes row i."""
    status, size = state.status[0], state.space.n_params
    generator = state.generator(_PLAN)
    count = min(max(SHORTEST_PLAN, 2 * int(status["crowd"])), PLAN_FLOATS // size + 1)
    points = wide_points(state, generator, 3 * count if status["failures"] else count)
    if not state.space.n_context and len(state.peaks()) > 2:
        points = _follow_peaks(state, generator, points)
    if status["failures"]:
        points = points[np.argsort(_likely_to_fail(state, points), kind="stable")[:count]]
    state.plan = points
    status["plan_start"] = status["now"] + 1
    status["plan_end"] = status["plan_start"] + max(count - status["crowd"], count // 2)
    status["plan_failures"] = 1.25 * status["failures"] + 1


def _follow_peaks(state: State, generator: np.random.Generator, points: Array) -> Array:
    """Replace some points. Peaks often share coordinates, or repeat at even steps, or cluster."""
    slots, promise, ties = promise_of(state)
    peaks, count = state.anchors[slots, 0], len(points)
    ranks = generator.exponential(max(ties, 3), (2, count)).astype(int) % len(peaks)
    crosses = np.where(generator.random(points.shape) < 0.5, *peaks[ranks])

    bases = np.where(
        generator.random(count) < 0.3, ranks[0], generator.choice(len(peaks), count, p=promise)
    )
    distinct, which = np.unique(bases, return_inverse=True)
    around = np.argsort(squared_distances(peaks[distinct], peaks), axis=1, kind="stable")
    reach = min(int(NEIGHBOURS), len(peaks))
    first, skip = generator.integers(0, reach, count), generator.integers(1, reach, count)
    leaps = (
        peaks[bases] + peaks[around[which, first]] - peaks[around[which, (first + skip) % reach]]
    )

    scales = WIDEST_HOP * (NARROWEST_HOP / WIDEST_HOP) ** generator.random((count, 1))
    hops = peaks[bases] + scales * state.space.spread * generator.normal(size=points.shape)

    kinds = np.searchsorted(
        np.cumsum([CROSS_SHARE, LEAP_SHARE, HOP_SHARE]), generator.random(count)
    )
    chosen = np.stack([crosses, leaps, hops, points])[kinds, np.arange(count)]
    known = (chosen == peaks[ranks]).all(axis=2).any(axis=0)
    usable = ~known & ((chosen >= 0.0) & (chosen <= 1.0)).all(axis=1)
    return np.where(usable[:, None], chosen, points)


def _likely_to_fail(state: State, points: Array) -> Array:
    """Say for each point whether the nearest of some recent trials failed."""
    rows = state.recent(8 * WITNESSES)
    rows = rows[:: 1 + len(rows) // WITNESSES]
    return np.isnan(rows[squared_distances(points, state.points_of(rows)).argmin(axis=1), REWARD])
