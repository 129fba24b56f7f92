"""The first trials, before there is anything to model, and how a search widens from a start."""

import numpy as np

from manyways.core.space import Space
from manyways.core.values import Array
from manyways.searches.base import Pending
from manyways.searches.surrogate.record import Record

OPENING = 1  # the purpose of these draws
ROOMY = 8  # with more parameters all random points score alike, so the opening draws in
CLOSE = 0.03  # the spread around a start that comes with none: a good point may lie by a cliff
MOST_OPENING = 11  # trials, however many the parameters
WIDTH = 1.5  # spreads on each side of the start
PATIENCE = 10  # trials with nothing to model, after which the spread has doubled
WIDENING = 0.4  # how much further than the better trials have come from the start the next may go


def is_guided(space: Space) -> bool:
    """Say whether the user has told the search where to look first."""
    return space.has_start or space.has_spread


def first_spread(space: Space) -> Array:
    """Return how far from the start to look at first, which is at least one step."""
    return np.maximum(space.spread if space.has_spread else CLOSE, space.steps)


def opening_size(space: Space) -> int:
    """Return how many successes must come before a model is trusted."""
    if space.has_spread:  # the user has said where to look first, so look there well
        return MOST_OPENING
    return min(max(2 * space.n_params + 1, 5), MOST_OPENING)


def opening(space: Space, seed: int, count: int, pending: Pending, seen: int) -> Array:
    """Return the next points of a run of Latin hypercubes, around the start if there is one."""
    size, first = opening_size(space), pending.next_id
    blocks = []
    for block in range(first // size, (first + count - 1) // size + 1):
        rng = np.random.default_rng([seed, OPENING, block, pending.key - first])
        strata = rng.random((size, space.n_params)).argsort(axis=0)
        blocks.append((strata + rng.random(strata.shape)) / size)
    points = np.vstack(blocks)[first % size :][:count]
    if not is_guided(space):
        width = 1.0 if space.n_targets else np.clip(ROOMY / space.n_params, 0.3, 1.0)
        return 0.5 + width * (points - 0.5)
    reach = WIDTH * first_spread(space) * 2 ** min(max(seen - size, 0) / PATIENCE, 30)
    low, high = (space.start - reach).clip(0, 1), (space.start + reach).clip(0, 1)
    return low + (high - low) * points


def region(record: Record) -> tuple[Array, Array]:
    """Return the box in which to search. From a start, each side moves with the better trials."""
    space = record.space
    if not is_guided(space):
        return np.zeros(space.n_params), np.ones(space.n_params)
    good = record.trials.points[record.rewards >= np.nanmedian(record.rewards)] - space.start
    gone = np.array([-good.min(axis=0), good.max(axis=0)]).clip(0)
    below, above = gone + np.maximum(first_spread(space), WIDENING * gone)
    return (space.start - below).clip(0, 1), (space.start + above).clip(0, 1)
