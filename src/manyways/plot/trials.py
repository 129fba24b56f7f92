"""A study's finished trials as matrices, and the contexts that they speak for."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from manyways.core.problem import Problem
from manyways.core.ranges import Box
from manyways.core.values import Array, Mask
from manyways.plot.entries import Entry

RECENT_SHARE, LEAST_RECENT = 0.1, 150  # of the trials, that describe a drifting system now
NEAR_SHARE, LEAST_NEAR = 0.2, 30  # of the trials, that count as near a slice
COVERED = 0.15  # a trial speaks for contexts within this share of the range
RARE = 0.02  # a context that fewer of the trials speak for has hardly been tried


class Finished(NamedTuple):
    """Trials in the user's units. The reward of a failed one is NaN."""

    problem: Problem
    params: Array
    contexts: Array
    rewards: Array

    @classmethod
    def of(cls, problem: Problem, table: dict[str, Any]) -> "Finished":
        """Return the told and failed trials of a study's table, in the order that they ran."""
        rows = np.flatnonzero(np.isin(table["state"], ["told", "failed"]))
        rows = rows[table["asked_at"][rows].argsort(kind="stable")]

        def matrix(box: Box) -> Array:
            return np.reshape([table[name][rows] for name in box.names], (box.size, len(rows))).T

        boxes = problem.param_box, problem.context_box
        return cls(problem, matrix(boxes[0]), matrix(boxes[1]), table["reward"][rows])

    @property
    def failed(self) -> Mask:
        return np.isnan(self.rewards)

    def take(self, rows: Any) -> "Finished":
        """Return some of the trials."""
        return Finished(self.problem, self.params[rows], self.contexts[rows], self.rewards[rows])

    def current(self) -> "Finished":
        """Return the trials that describe the system now: under drift, only the latest."""
        recent = max(LEAST_RECENT, int(RECENT_SHARE * len(self.rewards)))
        return self.take(slice(-recent, None)) if self.problem.drift else self

    def context_near(self, shares: Any) -> Array:
        """Return the context at these shares of the ranges, or a quantile where none was tried."""
        box = self.problem.context_box
        tried, point = box.to_unit(self.contexts), np.ones(len(box.free)) * shares
        for entry, column in enumerate(tried.T):
            if len(column) and np.mean(np.abs(column - point[entry]) < COVERED) < RARE:
                point[entry] = np.quantile(column, point[entry], method="lower")
        return box.from_unit(point)

    def context_or_typical(self, context: Any) -> Array:
        """Return the context that was given, or else one in the midst of the trials."""
        return self.context_near(0.5) if context is None else self.problem.context_box.read(context)

    def distances(self, params: Array, context: Array, plane: Iterable[Entry] = ()) -> Array:
        """Return each trial's squared distance from a point, or from a plane through it."""
        box, contexts = self.problem.param_box, self.problem.context_box
        offsets = box.to_unit(self.params) - box.to_unit(params)
        offsets[:, [entry.free for entry in plane]] = 0.0
        apart = contexts.to_unit(self.contexts) - contexts.to_unit(context)
        return np.square(offsets).sum(axis=1) + np.square(apart).sum(axis=1)

    def near(self, params: Array, context: Array, plane: list[Entry]) -> Mask:
        """Say which trials lie nearest to a slice."""
        distances = self.distances(params, context, plane)
        count = max(LEAST_NEAR, int(NEAR_SHARE * len(distances)))
        return distances <= np.sort(distances)[:count][-1]
