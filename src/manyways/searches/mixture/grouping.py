"""Which past trials belong to one peak, when they come all at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manyways.core.rows import POINT, REWARD
from manyways.core.values import Array, Indices, Mask
from manyways.searches.mixture.state import CENTRE, LABEL, REPEAT, ROLE, SAMPLE, SLOT, State
from manyways.searches.mixture.survey import advantages_of, nearest_better

MOST_TRIALS = 6000  # of the best foreign trials, among which peaks are looked for
MOST_SUMMITS = 256
ELITE_SHARE = 0.3  # of foreign trials with a context, that show where the ways run
MOST_WAYS = 5


class Group(NamedTuple):
    """The rows that an earlier component of ours asked for."""

    label: int
    listed: bool
    rows: Array  # oldest first


def is_noted(rows: Array) -> Mask:
    """Say which rows carry a note from one of our components."""
    return (rows[:, ROLE] >= SAMPLE) & (rows[:, ROLE] <= REPEAT) & (rows[:, LABEL] >= 0)


def noted_groups(rows: Array) -> Iterator[Group]:
    """Yield the samples of each label, for the components that were listed or still at work."""
    rows = rows[is_noted(rows)]
    order = np.argsort(rows[:, LABEL], kind="stable")
    for indices in np.split(order, np.flatnonzero(np.diff(rows[order, LABEL])) + 1):
        group = rows[indices]
        samples = group[(group[:, ROLE] <= CENTRE) & ~np.isnan(group[:, REWARD])]
        if len(samples):
            yield Group(int(group[0, LABEL]), bool(group[-1, SLOT] < 0), samples)


def summits(points: Array, rewards: Array) -> Indices:
    """Return the trials that lie furthest from any better one, best first."""
    best = np.argsort(-rewards, kind="stable")[:MOST_TRIALS]
    isolation = nearest_better(points[best])
    chosen = np.sort(np.argsort(-isolation, kind="stable")[:MOST_SUMMITS])
    return best[chosen[isolation[chosen] > 0]]


def strands(state: State, rows: Array) -> Iterator[Array]:
    """Yield sets of good rows whose points each follow one polynomial in the context."""
    advantages = advantages_of(state, rows)
    least = 2 * state.means.shape[1]
    count = min(max(int(ELITE_SHARE * len(rows)), 2 * least), MOST_TRIALS)
    rows = rows[np.argsort(-advantages, kind="stable")[:count]]
    for _ in range(MOST_WAYS):
        points = rows[:, POINT : POINT + state.space.n_params] / state.space.spread
        features = state.features_of(rows)
        distances = np.linalg.norm(points - points[0], axis=1)
        members = distances <= np.quantile(distances, 0.25)
        for _ in range(12):
            fitted = features @ regress(features[members], points[members])
            distances = np.linalg.norm(points - fitted, axis=1)
            limit = max(2.5 * np.median(distances[members]), np.sort(distances)[:least][-1])
            members = distances <= limit
        yield rows[members][::-1]
        rows = rows[~members]
        if len(rows) < max(2 * least, 0.1 * count):
            return


def regress(features: Array, values: Array, ridge: float = 1e-2) -> Array:
    """Return least-squares polynomials, which lean towards a constant where the data are silent."""
    penalty = np.diag(ridge * (np.arange(features.shape[1]) > 0))
    return np.linalg.solve(features.T @ features + penalty, features.T @ values).astype(float)
