"""Turning a belief into the model that a policy keeps."""

from dataclasses import replace

import numpy as np

from manyways.core.space import Space
from manyways.core.values import Array
from manyways.policies.landscape import Landmark, Landscape, Surfaces
from manyways.policies.terrain import Terrain
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.survey import Atlas

CAUTION = 0.5  # deviations by which a recommendation is marked down
RISK_MARGIN = 0.15  # keeps it on the safe side of an edge that trials may probe
BEYOND = 0.03  # how far past the successful trials it may lie, as a share of their extent
HALVINGS = 10  # in the search for the edge of what the user's check permits


def known_terrain(belief: Belief) -> Terrain:
    """Return the terrain on which to recommend: cautious, and within reach of the trials."""
    tried = belief.outcomes.inputs[:, : belief.space.n_params]
    low, high = tried.min(axis=0), tried.max(axis=0)
    margin = BEYOND * (high - low)
    clock = belief.clock(belief.record.trials.ticks.max())
    prospect = belief.prospect(-CAUTION)
    prospect = prospect._replace(risk_allowed=prospect.risk_allowed - RISK_MARGIN)
    return Terrain(prospect, (low - margin).clip(0), (high + margin).clip(0, 1), clock)


def landscape(belief: Belief, terrain: Terrain, atlas: Atlas) -> Landscape:
    """Return the model that finds the ways of `atlas` on `terrain`."""
    prospect = terrain.prospect
    landmarks = atlas.landmarks
    if belief.space.has_check:
        landmarks = [_permitted(belief.space, terrain, atlas, mark) for mark in landmarks]
    return Landscape(
        outcomes=Surfaces.of(prospect.outcomes),
        warp=belief.warp,
        goal_map=list(prospect.goal_map),
        hazard=Surfaces.of(prospect.hazard) if len(prospect.hazard.values) else None,
        risk_allowed=prospect.risk_allowed,
        fine=prospect.fine,
        caution=abs(prospect.daring),
        low=terrain.low,
        high=terrain.high,
        clock=terrain.clock,
        anchors=atlas.anchors,
        plains=atlas.plains,
        landmarks=landmarks,
        error_scale=belief.calibration.scale(belief.outcomes),
    )


def _permitted(space: Space, terrain: Terrain, atlas: Atlas, mark: Landmark) -> Landmark:
    """Pin a way whose summit the user's check refuses to the best permitted point towards it."""
    context = atlas.anchors[mark.anchor]
    summit = space.snap(terrain.ascend(mark.point[None], context).points)
    if space.permits(summit)[0]:
        return mark
    tried = terrain.prospect.outcomes.inputs[:, : space.n_params]
    nearest = tried[np.linalg.norm(tried - summit, axis=1).argsort()[:20]]
    inside = nearest[space.permits(nearest)]
    if not len(inside):
        return mark
    start: Array = inside[[terrain.look(inside, context).scores.argmax()]]
    for _ in range(HALVINGS):
        middle = space.snap((start + summit) / 2)
        start, summit = (middle, summit) if space.permits(middle)[0] else (start, middle)
    return replace(mark, point=start[0], pinned=True)
