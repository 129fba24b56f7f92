"""Climbing a prospect by projected L-BFGS, from many starts in one compiled call."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array, Indices
from manyways.numerics.jit import kernel, step
from manyways.numerics.prospect import DEVIATION, MEAN, MISS, RISK, SCORE, Prospect, appraise

MEMORY = 6  # the pairs of moves and changes of slope that shape the next move
# Moves are short, so that a climb ends on the hill where it began.
FIRST_MOVE, LONGEST_MOVE = 0.02, 0.15


class Effort(NamedTuple):
    """When a climb stops: after so many appraisals, or at a move as short as `precision`."""

    appraisals: int
    precision: float


class Spots(NamedTuple):
    """Rows of inputs, and what is expected at each."""

    inputs: Array
    table: Array
    slopes: Array  # of the score, by the inputs that were free to move
    n_params: int

    @property
    def points(self) -> Array:
        return self.inputs[:, : self.n_params]

    @property
    def scores(self) -> Array:
        return self.table[:, SCORE]

    @property
    def means(self) -> Array:
        return self.table[:, MEAN]

    @property
    def deviations(self) -> Array:
        return self.table[:, DEVIATION]

    @property
    def misses(self) -> Array:
        return self.table[:, MISS]

    @property
    def risks(self) -> Array:
        return self.table[:, RISK]

    def take(self, rows: Indices | list[int] | slice) -> "Spots":
        """Return the chosen rows."""
        return Spots(self.inputs[rows], self.table[rows], self.slopes[rows], self.n_params)


def join(points: Array, situation: Array) -> Array:
    """Return rows of inputs: each point, followed by one situation for all or one for each."""
    inputs = np.empty((len(points), points.shape[1] + situation.shape[-1]))
    inputs[:, : points.shape[1]], inputs[:, points.shape[1] :] = points, situation
    return inputs


def look(prospect: Prospect, inputs: Array, n_params: int) -> Spots:
    """Appraise rows of inputs where they are, with no slopes."""
    none = np.empty(0)
    return climb(prospect, inputs, none, none, Effort(0, 0.0))._replace(n_params=n_params)


def climb(prospect: Prospect, starts: Array, low: Array, high: Array, effort: Effort) -> Spots:
    """Return the local maxima above `starts`, moving only the leading inputs that have bounds.

    The bounds are one row for all starts, or one for each.
    """
    count, size = len(starts), low.shape[-1]
    bounds = np.empty((count, 2, size))
    bounds[:, 0], bounds[:, 1] = low, high
    found = np.array(starts, order="C"), np.empty((count, 5)), np.empty((count, size))
    _climb_all(prospect, *found, bounds, *effort)
    return Spots(*found, size)


@step
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@step
def _aim(at: Array, slope: Array, bounds: Array, history: Array, known: int, move: Array) -> float:
    """Fill `move` by the two-loop recursion over the inputs not held by a bound.

    Return its length before any shortening, or zero if it leads nowhere uphill.
    """
    size = len(slope)
    free, parts = np.empty(size), np.empty((2, MEMORY))
    for i in range(size):
        held = at[i] >= bounds[1, i] if slope[i] > 0 else at[i] <= bounds[0, i]
        free[i] = 0.0 if held else 1.0
        move[i] = free[i] * slope[i]
    scale, oldest = 0.0, max(known - MEMORY, 0)
    for age in range(known - 1, oldest - 1, -1):
        slot = age % MEMORY
        moved, change = history[slot, 0], history[slot, 1]
        bend = steepness = 0.0
        for i in range(size):
            bend += free[i] * moved[i] * change[i]
            steepness += free[i] * change[i] * change[i]
        parts[0, slot] = 1 / bend if bend > 0 else 0.0
        parts[1, slot] = parts[0, slot] * _dot(moved, move)
        for i in range(size):
            move[i] -= free[i] * parts[1, slot] * change[i]
        if scale == 0 and bend > 0:
            scale = bend / steepness
    if scale == 0:  # no curvature is known: go straight uphill, further each time
        scale = FIRST_MOVE * (1 + 2 * known) / math.sqrt(_dot(move, move))
    for i in range(size):
        move[i] *= scale
    for age in range(oldest, known):
        slot = age % MEMORY
        excess = parts[1, slot] - parts[0, slot] * _dot(history[slot, 1], move)
        for i in range(size):
            move[i] += free[i] * excess * history[slot, 0, i]
    length = math.sqrt(_dot(move, move))
    return length if _dot(move, slope) > 0 and length < math.inf else 0.0


@kernel
def _climb_all(
    prospect: Prospect,
    inputs: Array,
    table: Array,
    slopes: Array,
    bounds: Array,
    appraisals: int,
    precision: float,
) -> None:
    size = slopes.shape[1]
    trial, trial_slope = np.empty(inputs.shape[1]), np.empty(size)
    move, history = np.empty(size), np.empty((MEMORY, 2, size))
    for row in range(len(inputs)):
        at, slope, box = inputs[row], slopes[row], bounds[row]
        for i in range(len(at)):
            trial[i] = at[i]
        for i in range(size):
            move[i] = 0.0
        known, share, length = 0, 0.0, 0.0
        for attempt in range(appraisals + 1):
            for i in range(size):
                trial[i] = min(max(at[i] + share * move[i], box[0, i]), box[1, i])
            found = appraise(prospect, trial, trial_slope)
            if attempt == 0 or found[SCORE] > table[row, SCORE]:
                for i in range(size):
                    history[known % MEMORY, 0, i] = trial[i] - at[i]
                    history[known % MEMORY, 1, i] = slope[i] - trial_slope[i]
                    at[i], slope[i] = trial[i], trial_slope[i]
                for column in range(len(found)):
                    table[row, column] = found[column]
                known += attempt > 0
                length = _aim(at, slope, box, history, known, move) if size else 0.0
                share = min(1.0, LONGEST_MOVE / length)
            else:
                share *= 0.25
            if share * length <= precision:
                break
