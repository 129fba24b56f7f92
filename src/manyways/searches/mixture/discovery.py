"""Components from trials that were run elsewhere, and come all at once."""

import numpy as np

from manyways.core.rows import REWARD, TICK
from manyways.core.values import Array
from manyways.searches.mixture import basis
from manyways.searches.mixture.births import population
from manyways.searches.mixture.ranking import advantages_of, nearest_better
from manyways.searches.mixture.rehearsal import pin, rehearse
from manyways.searches.mixture.state import FREE, MOST_ROWS, PROBING, State

MOST_TRIALS = 4000  # of the best, among which peaks are looked for
MOST_SUMMITS = 100
DRIFTING_ROWS = 400  # under drift, older trials are not trusted
ELITE_SHARE = 0.2  # of trials with a context, that show where the ways run
MOST_WAYS = 5


def discover(state: State, rows: Array) -> None:
    """Add a component for each peak that these successful rows show."""
    rows = rows[-DRIFTING_ROWS:] if state.status["drifts"][0] else rows
    if state.space.n_context:
        _find_ways(state, rows)
    else:
        _find_peaks(state, rows)


def _find_peaks(state: State, rows: Array) -> None:
    """Examine the trials that lie furthest from any better one."""
    rows = rows[np.argsort(-rows[:, REWARD], kind="stable")]
    points = state.points_of(rows) / state.space.spread
    isolation = nearest_better(points[:MOST_TRIALS], np.arange(min(len(rows), MOST_TRIALS)))
    for summit in np.sort(np.argsort(-isolation, kind="stable")[:MOST_SUMMITS]):
        distances = np.square(points - points[summit]).sum(axis=1)
        nearest = np.argsort(distances, kind="stable")[:MOST_ROWS]
        before_better = np.minimum.accumulate(nearest) >= min(summit, nearest[0])
        nearest = nearest[before_better]
        if summit and len(nearest) < population(state):
            continue
        others = state.live()
        slot, is_peak = _fit_peak(state, rows[nearest])
        component = state.components[slot]
        component["listed"], component["stage"] = is_peak, PROBING
        if not is_peak:
            pin(state, slot, rows[summit])
        gaps = np.linalg.norm(state.anchors[others, 0] - state.anchors[slot, 0], axis=1)
        is_known = (gaps < component["size"] + state.components["size"][others]).any()
        is_best = (state.components["reward"][others] < component["reward"]).all()
        if not (is_best or (is_peak and not is_known)):
            component["stage"] = FREE


def _fit_peak(state: State, nearest: Array) -> tuple[int, bool]:
    """Fit ever more neighbours until a quadratic has its top among them. Say whether one did."""
    count = fewest = min((state.space.n_params + 3) ** 2, MOST_ROWS // 4)
    while True:
        rows = nearest[:count]
        slot = rehearse(state, rows[np.argsort(rows[:, TICK], kind="stable")], count)
        component = state.components[slot]
        reach = np.linalg.norm(state.points_of(rows[-1]) - state.points_of(rows[0]))
        moved = np.linalg.norm(state.anchors[slot, 0] - state.points_of(rows[0]))
        is_inside = component["arrived"] or (moved < 0.5 * reach and len(rows) == count)
        if component["trusted"] and is_inside:
            bends = np.linalg.eigvalsh(state.curvatures[slot])
            if bends[0] > -0.01 * bends[-1]:
                return slot, True
        component["stage"] = FREE
        if count >= len(nearest):
            few = nearest[: min(fewest, 3 * population(state), max(len(nearest) // 3, 1))]
            return rehearse(state, few[::-1], len(few)), False
        count *= 3


def _find_ways(state: State, rows: Array) -> None:
    """Peel off sets of good rows whose points each follow one polynomial in the context."""
    least = 2 * len(state.powers)
    count = min(max(int(ELITE_SHARE * len(rows)), least), MOST_TRIALS)
    elite = rows[np.argsort(-advantages_of(state, rows), kind="stable")[:count]]
    for _ in range(MOST_WAYS):
        points, features = state.points_of(elite) / state.space.spread, state.features_of(elite)
        distances = np.linalg.norm(points - points[0], axis=1)
        members = distances <= np.quantile(distances, 0.25)
        for _ in range(12):
            fitted = features @ basis.regress(features[members], points[members], state.powers, 0.3)
            distances = np.linalg.norm(points - fitted, axis=1)
            limit = max(2.5 * np.median(distances[members]), np.sort(distances)[:least][-1])
            members = distances <= limit
        strand = elite[members][:MOST_ROWS][::-1]
        slot = rehearse(state, strand, len(strand))
        state.components["listed"][slot] = state.components["arrived"][slot]
        elite = elite[~members]
        if len(elite) < max(2 * least, 0.1 * count):
            return
