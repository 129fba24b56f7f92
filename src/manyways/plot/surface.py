"""An estimate of the reward on a slice through the parameters."""

from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from manyways.core.problem import Problem
from manyways.core.ranges import Box
from manyways.core.values import Array
from manyways.plot.entries import Entry
from manyways.plot.style import reward_limits

CELLS = 28  # along each axis; trials in one cell are averaged
SMOOTHING = 2e-3  # of the spline through the cells: more hides noise, and flattens narrow peaks
LEAST_TRIALS = 150  # kept of those that are recent, and of those near the slice
RECENT_SHARE, NEAR_SHARE = 0.1, 0.2


class Sample(NamedTuple):
    """Finished trials in the user's units. The reward of a failed one is NaN."""

    params: Array
    contexts: Array
    rewards: Array

    @classmethod
    def of(cls, problem: Problem, table: dict[str, Any]) -> "Sample":
        """Return the trials that describe the system now: under drift, only the latest."""
        rows = np.flatnonzero(np.isin(table["state"], ["told", "failed"]))
        if problem.drift:
            rows = rows[table["asked_at"][rows].argsort(kind="stable")]
            rows = rows[-max(LEAST_TRIALS, int(RECENT_SHARE * len(rows))) :]

        def matrix(box: Box) -> Array:
            return np.reshape([table[name][rows] for name in box.names], (box.size, len(rows))).T

        return cls(matrix(problem.param_box), matrix(problem.context_box), table["reward"][rows])

    def near(self, problem: Problem, plane: list[Entry], point: Array, context: Array) -> "Sample":
        """Return the trials nearest to the slice through `point` in `context`."""
        params, contexts = problem.param_box, problem.context_box
        offsets = params.to_unit(self.params) - params.to_unit(point)
        offsets[:, [entry.free for entry in plane]] = 0.0
        distances = np.square(offsets).sum(axis=1)
        distances += np.square(contexts.to_unit(self.contexts) - contexts.to_unit(context)).sum(1)
        if not distances.any():
            return self
        count = max(LEAST_TRIALS, int(NEAR_SHARE * len(distances)))
        rows = np.sort(distances.argsort()[:count])
        return Sample(*(column[rows] for column in self))


def smoothed(sample: Sample, plane: list[Entry], grid: Array, minimize: bool) -> Array:
    """Return a spline through the rewards at the unit points `grid`. It is NaN far from trials."""
    told = ~np.isnan(sample.rewards)
    if not told.any():
        return np.full(len(grid), np.nan)
    points = np.column_stack([entry.to_unit(sample.params[told, entry.place]) for entry in plane])
    low, high = reward_limits(sample.rewards[told], minimize)
    rewards = sample.rewards[told].clip(low, high)
    keys = np.rint(points * CELLS) @ (CELLS + 1) ** np.arange(len(plane))
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    *centres, means = (np.bincount(cells, column) / counts for column in (*points.T, rewards))
    nodes = np.column_stack(centres)
    shape = {"kernel": "multiquadric", "epsilon": CELLS / 2, "degree": 0}
    spline = RBFInterpolator(nodes, means - low, smoothing=SMOOTHING * CELLS / counts, **shape)
    reach = max(2.5 / CELLS, 0.7 / len(points) ** 0.5)
    is_known = KDTree(nodes).query(grid)[0] < reach
    return np.where(is_known, (spline(grid) + low).clip(low, high), np.nan)
