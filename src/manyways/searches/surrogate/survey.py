"""Finding the ways in a few contexts, and giving each a label that lasts."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.space import Space
from manyways.core.values import Array, Indices
from manyways.numerics.ascent import Effort
from manyways.numerics.spacing import even_points, farthest, hilltops
from manyways.policies.landscape import RIDGE_LABELS, Landmark
from manyways.policies.terrain import SAME, Terrain

ROUGH = Effort(appraisals=30, precision=2e-3)
ANCHORS = 12  # contexts surveyed
PROBES, TRIED, CLIMBS = 16, 32, 5  # in each: even points, points of trials, and fresh climbs
LONE_ANCHOR = 6  # so many times more of each where there is just one context
NEIGHBOURS = 3  # of an anchor, to which its ways are followed
DORMANT = 24  # landmarks kept of ways that have vanished, in case they come back
NEAR = 0.1  # a climb this long halves an old landmark's claim on the way where it ends


@dataclass
class Atlas:
    """The ways found in the anchors, which are the surveyed contexts."""

    anchors: Array
    plains: Array  # the mean at a typical point, in each
    landmarks: list[Landmark] = field(default_factory=list)
    dormant: list[Landmark] = field(default_factory=list)
    labels_given: int = 0

    @classmethod
    def empty(cls, space: Space) -> "Atlas":
        return cls(np.empty((0, space.n_context)), np.empty(0))

    def near(self, context: Array) -> tuple[Array, float]:
        """Return the points of the ways in the anchor nearest to `context`, and its plain."""
        anchor = int(np.square(self.anchors - context).sum(axis=1).argmin())
        points = [mark.point for mark in self.landmarks if mark.anchor == anchor]
        return np.array(points), float(self.plains[anchor])


def survey(terrain: Terrain, space: Space, last: Atlas) -> Atlas:
    """Return the atlas of `terrain`, in which ways keep their labels from the `last` one."""
    size = space.n_params
    tried = terrain.prospect.outcomes.inputs
    anchors = _anchors(space, tried[:, size : size + space.n_context])
    old = last.landmarks + last.dormant
    old_homes = cdist(last.anchors, anchors).argmin(axis=1)[[mark.anchor for mark in old]]
    old_points = np.array([mark.point for mark in old]).reshape(-1, size)
    old_ends = terrain.ascend(old_points, anchors[old_homes], ROUGH).points

    effort = LONE_ANCHOR if len(anchors) == 1 else 1
    probes = terrain.low + (terrain.high - terrain.low) * even_points(1, effort * PROBES, size)
    pool = np.vstack([probes, tried[farthest(tried[:, :size], effort * TRIED), :size]])
    found: list[Array] = []
    plains = np.empty(len(anchors))
    for anchor, context in enumerate(anchors):
        known = [old_ends[old_homes == anchor], *found[-1:], _best_tried(terrain, space, context)]
        seen = terrain.look(pool, context)
        plains[anchor] = np.median(seen.means[: len(probes)])
        starts = np.vstack([*known, pool[hilltops(pool, seen.scores, effort * CLIMBS)]])
        summits = terrain.ascend(starts, context, ROUGH)
        found.append(summits.points[terrain.distinct(summits, plains[anchor], proof=1.0)])

    homes = np.repeat(np.arange(len(anchors)), [len(points) for points in found])
    points = np.vstack(found)
    groups = _link(terrain, anchors, homes, points)
    claims: Counter[tuple[int, int]] = Counter()
    gaps = cdist(old_ends, points) + 1e9 * (old_homes[:, None] != homes)
    for mark, row, gap in zip(old, gaps.argmin(axis=1), gaps.min(axis=1), strict=True):
        if gap < 2 * NEAR:
            moved = np.linalg.norm(points[row] - mark.point) / NEAR
            claims[groups[row], mark.label] += 1 / (1 + moved**2)
    labels, given = _name(groups, claims, last.labels_given)
    landmarks = [
        Landmark(labels[group], int(home), point)
        for group, home, point in zip(groups, homes, points, strict=True)
    ]
    dormant = [
        Landmark(mark.label, int(home), mark.point)
        for mark, home in zip(old, old_homes, strict=True)
        if mark.label not in labels.values()
    ]
    return Atlas(anchors, plains, landmarks, dormant[:DORMANT], given)


def _anchors(space: Space, tried: Array) -> Array:
    """Spread contexts over those tried, and over all goals, as every trial teaches about each."""
    contexts = np.resize(tried, (max(len(tried), 4 * ANCHORS), space.n_context))
    goals = int(space.is_target.sum())
    contexts[:, space.is_target] = even_points(0, len(contexts), goals)
    centrality = 1 - 1e-6 * np.square(contexts - contexts.mean(axis=0)).sum(axis=1)
    return contexts[farthest(contexts, ANCHORS, centrality)]


def _best_tried(terrain: Terrain, space: Space, context: Array) -> Array:
    """Return the point of the trial with the best fitted reward among those in nearby contexts."""
    process, size = terrain.prospect.outcomes, space.n_params
    gaps = np.square(process.inputs[:, size : size + len(context)] - context).sum(axis=1)
    near = gaps <= np.partition(gaps, len(gaps) // 5)[len(gaps) // 5]
    return process.inputs[near][[process.values[-1, near].argmax()], :size]


def _link(terrain: Terrain, anchors: Array, homes: Indices, points: Array) -> list[int]:
    """Group the landmarks into ways: two are one if they climb to one summit halfway between.

    A way has at most one landmark in an anchor, and the shortest links are made first.
    """
    gaps = cdist(anchors, anchors)
    # The nearest earlier anchor is among them, so that all are joined.
    pairs = {
        (min(a, b), max(a, b))
        for a in range(1, len(anchors))
        for b in [int(gaps[a, :a].argmin()), *gaps[a].argsort()[1 : NEIGHBOURS + 1].tolist()]
    }
    links = []
    for a, b in sorted(pairs):
        rows = np.flatnonzero((homes == a) | (homes == b))
        ends = terrain.ascend(points[rows], (anchors[a] + anchors[b]) / 2, ROUGH).points
        for i, j in rows[np.argwhere(np.triu(cdist(ends, ends) < 2 * SAME, 1))].tolist():
            links.append((np.linalg.norm(points[i] - points[j]), i, j))
    groups = np.arange(len(points))
    for _, i, j in sorted(links):
        these, those = groups == groups[i], groups == groups[j]
        if not {*homes[these].tolist()} & {*homes[those].tolist()}:
            groups[those] = groups[i]
    return groups.tolist()


def _name(
    groups: list[int], claims: Counter[tuple[int, int]], given: int
) -> tuple[dict[int, int], int]:
    """Give each group the old label with the strongest claim on it, or else a new one."""
    labels: dict[int, int] = {}
    for (group, label), _ in claims.most_common():
        if group not in labels and label not in labels.values():
            labels[group] = label
    for group, _ in Counter(groups).most_common():
        while group not in labels:
            if given % RIDGE_LABELS not in labels.values():
                labels[group] = given % RIDGE_LABELS
            given += 1
    return labels, given
