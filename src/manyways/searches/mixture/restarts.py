"""Patient climbs with large populations, which see the trend under a rugged surface."""

import math

import numpy as np

from manyways.core.values import Array, Indices
from manyways.searches.mixture.births import most_components, population, spawn
from manyways.searches.mixture.ranking import nearest_better, squared_distances, wide_points
from manyways.searches.mixture.state import DEEP, FAR, QUICK, State

_RESTART = 4  # the purpose of the random draws
# Trials owed to each kind of patient climb, for each trial of the scouts and the quick climbs.
FAR_SHARE = 0.7
DEEP_SHARE = 1.0
LUCKY_SHARE = 0.15  # of that, while the quick climbs still find peaks as good as any
TRIALS_PER_MEMBER = 500.0  # a population may have one member for so many trials so far
LARGEST_POPULATION = 300.0
GENERATIONS = 30.0  # that a climb is expected to last
FAR_CANDIDATES = 4.0
FAR_POPULATION = 0.15
FAR_NARROWEST = 0.06
FAR_WIDEST = 0.5
DEEP_LEAST = 1.5
DEEP_WIDEST = 0.7
DEEP_NARROWEST = 0.03
MOST_PARENTS = 400
TIE = 1e-7  # of the relief
TIED_PROMISE = 0.02
ISOLATION_POWER = 2.0
RANK_POWER = 1.0
ISOLATION_CAP = 0.2
ATTEMPT_POWER = 1.0


def sow(state: State) -> None:
    """Queue as many patient climbs as they are owed trials."""
    status = state.status[0]
    credit, generator = status["credit"], state.generator(_RESTART)
    earned = -credit[QUICK] * (LUCKY_SHARE if status["finds"] > 1 else 1.0)
    credit += [-credit[QUICK], FAR_SHARE * earned, DEEP_SHARE * earned]
    if not (len(state.peaks()) and status["relief"] > 0):
        return
    usual = population(state)
    largest = min(usual + status["seen"] / TRIALS_PER_MEMBER, max(LARGEST_POPULATION, usual))
    slots, promise, _ = promise_of(state)
    for kind in (FAR, DEEP):
        owed = credit[kind]
        for _ in range(min(12, most_components(state) // 8)):
            if owed <= 0:
                break
            if kind == FAR:
                slot = _far_away(state, generator, slots)
            else:
                slot = _around(state, generator, generator.choice(slots, p=promise))
            component = state.components[slot]
            component["kind"], component["test_at"] = kind, 3
            component["population"] = _between(
                generator,
                usual * (1.0 if kind == FAR else DEEP_LEAST),
                max(largest * (FAR_POPULATION if kind == FAR else 1.0), usual),
            )
            owed -= GENERATIONS * component["population"]


def promise_of(state: State) -> tuple[Indices, Array, int]:
    """Return the best peaks, the chance that each hides a better one, and how many tie for first.

    That is likeliest for a good peak that is the best of its region, and has seldom been tried.
    """
    slots = state.peaks()[:MOST_PARENTS]
    rewards, ranks = state.components["reward"][slots], np.arange(len(slots))
    ties = int(np.sum(rewards >= rewards[0] - TIE * state.status["relief"][0]))
    isolation = np.minimum(nearest_better(state.anchors[slots, 0], ranks), ISOLATION_CAP)
    promise = (isolation + 1e-9) ** ISOLATION_POWER
    promise /= (
        1.0 + np.cumsum(promise * (ranks >= ties)) / ISOLATION_CAP**ISOLATION_POWER
    ) ** RANK_POWER
    promise /= (1.0 + state.components["attempts"][slots]) ** ATTEMPT_POWER
    promise[:ties] *= TIED_PROMISE if ties > 1 else 1.0
    return slots, promise / promise.sum(), ties


def _far_away(state: State, generator: np.random.Generator, peaks: Indices) -> int:
    points = wide_points(state, generator, int(FAR_CANDIDATES))
    point = points[squared_distances(points, state.anchors[peaks[:20], 0]).min(axis=1).argmax()]
    return spawn(
        state, point, _between(generator, FAR_NARROWEST, FAR_WIDEST) * state.space.spread, -math.inf
    )


def _around(state: State, generator: np.random.Generator, parent: int) -> int:
    status, components = state.status[0], state.components
    reward = components["reward"][parent]
    components["attempts"][parent] += 1
    gap = (components["reward"][status["leader"]] - reward) / max(status["relief"], 1e-300)
    narrowest = DEEP_NARROWEST * (min(max(100 * gap, 1e-3), 1.0) if gap else 1.0)
    deviations = _between(generator, narrowest, DEEP_WIDEST) * state.space.spread
    slot = spawn(state, state.anchors[parent, 0].copy(), deviations, -math.inf)
    state.components["bar"][slot] = np.nextafter(reward, math.inf)
    return slot


def _between(generator: np.random.Generator, low: float, high: float) -> float:
    """Return a draw that is uniform in its logarithm."""
    return low * (high / low) ** generator.random()
