"""Many trials at once, as they are proposed and as they come back."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.rows import Rows
from manyways.core.values import Array, Mask
from manyways.numerics.ascent import Spots
from manyways.policies.terrain import Terrain
from manyways.searches.base import Pending
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.priors import TIME
from manyways.searches.surrogate.record import CAPACITY

MOST_PENDING = 64  # unfinished trials that a proposal keeps away from
CROWDED = 0.01  # the least distance from one


def in_turn(
    belief: Belief,
    terrain: Terrain,
    contexts: Array,
    pending: Pending,
    choose: Callable[[Terrain, int, Array], Array],
) -> Array:
    """Choose a point for each context, as if the trials before it had turned out as expected.

    `choose` gets the terrain on that assumption, the row, and the inputs of those trials.
    """
    unfinished = pending.latest(MOST_PENDING)
    taken = fresh = terrain.inputs(unfinished.points, unfinished.contexts)
    points, prospect = np.empty((len(contexts), len(terrain.low))), terrain.prospect
    for row in range(len(contexts)):
        if len(taken) > 2 * MOST_PENDING:
            taken = fresh = taken[-MOST_PENDING:]
            prospect = terrain.prospect
        if len(fresh):
            prospect = belief.imagine(prospect, fresh)
        points[row] = choose(terrain._replace(prospect=prospect), row, taken)
        fresh = terrain.inputs(points[row : row + 1], contexts[row])
        taken = np.vstack([taken, fresh])
    return points


def is_crowded(spots: Spots, taken: Array) -> Mask:
    """Say which spots all but repeat one of the pending inputs."""
    return (cdist(spots.inputs[:, :TIME], taken[:, :TIME]) < CROWDED).any(axis=1)


def steps_of(results: Rows) -> Iterator[Rows]:
    """Split results into single trials, and a long history into its bulk and its last trials.

    A study that is rebuilt after a correction then passes through nearly the same states again,
    so that its ways keep their labels and a sudden change is noticed again.
    """
    bulk = len(results) - CAPACITY // 10 if len(results) > CAPACITY else 0
    if bulk:
        yield Rows(results.matrix[:bulk], results.space)
    for row in range(bulk, len(results)):
        yield Rows(results.matrix[row : row + 1], results.space)
