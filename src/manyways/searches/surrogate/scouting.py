"""Looking for peaks too narrow for the model to expect, so without asking the model."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.values import Array, Mask
from manyways.policies.terrain import Terrain
from manyways.searches.surrogate.record import Record

CANDIDATES, OFFERED = 128, 16
# A trial is a lead if it beat its prediction by so many deviations, and by so much of the range.
LEAD_SURPRISE, LEAD_WINDFALL = 4.0, 0.015
LEAD_REACH = 0.08  # how far from a lead its peak is looked for
LEAD_STEP = 0.025  # and in steps of what length
MOST_INPUTS = 3  # with more, chance will not hit a narrow peak, and a windfall has other causes
MOST_LEADS = 3  # more speak of a rugged landscape, which is the model's business


def gaps(record: Record, terrain: Terrain, tried: Array, rng: np.random.Generator) -> Array:
    """Return the points farthest from all that were `tried`, the farthest first."""
    size = len(terrain.low)
    points = record.space.snap(rng.uniform(terrain.low, terrain.high, (CANDIDATES, size)))
    to_walls = 2 * np.minimum(points, 1 - points).min(axis=1) + 0.03
    room = np.minimum(cdist(points, tried).min(axis=1), to_walls * np.sqrt(size))
    return points[np.argsort(-room)[:OFFERED]]


def are_leads(record: Record) -> Mask:
    """Say which trials did so much better than predicted that they may have met a narrow peak."""
    lucky = (record.surprises > LEAD_SURPRISE) & (record.windfalls > LEAD_WINDFALL)
    return lucky & record.usable & (record.space.n_params + record.space.n_context <= MOST_INPUTS)


def leads(record: Record, best: Array, tried: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield steps around each lead that is away from the `best` point.

    They ring the highest trial near the lead, and end when it is surrounded by lower ones.
    """
    points, size = record.trials.points, len(best)
    is_lead = are_leads(record) & (np.linalg.norm(points - best, axis=1) > 2 * LEAD_REACH)
    order = np.argsort(-record.surprises, kind="stable")
    for lead in order[is_lead[order]][:MOST_LEADS]:
        near = np.linalg.norm(points - points[lead], axis=1) < LEAD_REACH
        centre = points[np.nanargmax(np.where(near, record.rewards, np.nan))]
        around = tried[np.linalg.norm(tried - centre, axis=1) < 1.5 * LEAD_STEP]
        if len(around) <= 2 * size + 1:
            headings = rng.standard_normal((OFFERED, size))
            headings /= np.linalg.norm(headings, axis=1)[:, None]
            steps = record.space.snap((centre + LEAD_STEP * headings).clip(0, 1))
            room = cdist(steps, around).min(axis=1)
            by_room = np.argsort(-room, kind="stable")
            if room.max() > LEAD_STEP / 2:
                yield steps[by_room[room[by_room] > LEAD_STEP / 2]]
