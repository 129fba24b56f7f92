"""Where the scouts go: across the ranges, by the pattern of known peaks, and away from failures."""

import numpy as np

from manyways.core.values import Array, Indices
from manyways.searches.mixture.ranking import safest, squared_distances, wide_points
from manyways.searches.mixture.restarts import promise_of
from manyways.searches.mixture.state import State

_PLAN = 1  # the purpose of the random draws
PLAN_FLOATS, SHORTEST_PLAN = 2**16, 512
# Peaks often share coordinates, repeat at even steps, or cluster. These shares of the scouts try
# that, at the cost of those that look everywhere alike.
CROSS_SHARE = 0.25  # mix the coordinates of two good peaks
LINE_SHARE = 0.08  # keep all but one coordinate of a good peak
LEAP_SHARE = 0.25  # go from a peak by the step between two of its neighbours
HOP_SHARE = 0.1  # land near a peak
GOOD_BASES = 0.25  # of leaps and hops start from the best peaks, the rest from promising ones
NEIGHBOURS = 6.0  # between which a leap's step is taken,
NEIGHBOUR_RANGE = 8.0  # out of up to this many times as many near ones
NARROWEST_HOP, WIDEST_HOP = 0.02, 0.5  # of the first spread
KNOWN = 1e-3  # a scout this close to a known peak would find nothing new


def plan(state: State) -> None:
    """Choose the points of the coming scouts. The trial with id `plan_start + i` takes row i."""
    status, size = state.status[0], state.space.n_params
    generator = state.generator(_PLAN)
    count = min(max(SHORTEST_PLAN, 2 * int(status["crowd"])), PLAN_FLOATS // size + 1)
    points = wide_points(state, generator, 4 * count if status["failures"] else count)
    if status["exact"] and len(state.peaks()) > 2:
        points = _follow_peaks(state, generator, points)
    state.plan = safest(state, points, count)
    status["plan_start"] = status["now"] + 1
    status["plan_end"] = status["plan_start"] + max(count - status["crowd"], count // 2)
    status["plan_failures"] = 1.25 * status["failures"] + 1


def _follow_peaks(state: State, generator: np.random.Generator, points: Array) -> Array:
    """Replace some of the points with guesses from the known peaks."""
    slots, promise, ties = promise_of(state)
    peaks, (count, size) = state.anchors[slots, 0], points.shape
    best = max(ties, 3)
    good = generator.integers(0, best, count)
    # What is new in a peak has not been tried with the others yet.
    newest = np.argsort(-state.components["label"][slots[:best]])
    recent = newest[np.square(best**0.5 * generator.random(count)).astype(int) % best]
    crosses = np.where(generator.random(points.shape) < 0.5, peaks[good], peaks[recent])
    axes = np.arange(size) == generator.integers(0, size, (count, 1))
    lines = np.where(axes, points, peaks[good])

    promising = generator.choice(len(peaks), count, p=promise)
    bases = np.where(generator.random(count) < GOOD_BASES, good, promising)
    scales = WIDEST_HOP * (NARROWEST_HOP / WIDEST_HOP) ** generator.random((count, 1))
    hops = peaks[bases] + scales * state.space.spread * generator.normal(size=points.shape)

    shares = np.cumsum([CROSS_SHARE, LINE_SHARE, LEAP_SHARE, HOP_SHARE])
    kinds = np.searchsorted(shares, generator.random(count))
    guesses = np.stack([crosses, lines, _leaps(generator, peaks, bases), hops, points])
    chosen = guesses[kinds, np.arange(count)]
    is_new = squared_distances(chosen, peaks[: max(best, 64)]).min(axis=1) > KNOWN**2
    usable = is_new & ((chosen >= 0.0) & (chosen <= 1.0)).all(axis=1)
    return np.where(usable[:, None], chosen, points)


def _leaps(generator: np.random.Generator, peaks: Array, bases: Indices) -> Array:
    """Step between neighbours of like height, which are the likeliest to be of one pattern."""
    distinct, which = np.unique(bases, return_inverse=True)
    reach = min(int(NEIGHBOURS), len(peaks))
    width = min(int(NEIGHBOURS * NEIGHBOUR_RANGE ** generator.random()), len(peaks))
    near = np.argpartition(squared_distances(peaks[distinct], peaks), width - 1, axis=1)[:, :width]
    unlike = np.abs(near - distinct[:, None])
    near = np.take_along_axis(near, np.argsort(unlike, axis=1, kind="stable"), axis=1)
    first, skip = generator.integers(0, reach, len(bases)), generator.integers(1, reach, len(bases))
    return peaks[bases] + peaks[near[which, first]] - peaks[near[which, (first + skip) % reach]]
