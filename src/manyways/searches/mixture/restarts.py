"""Patient climbs: from far country, and with large populations that see through ripples."""

import math

import numpy as np

from manyways.core.values import Array, Indices
from manyways.searches.mixture.archive import TIE
from manyways.searches.mixture.births import most_components, population, spawn
from manyways.searches.mixture.ranking import safest, squared_distances, wide_points
from manyways.searches.mixture.state import CLIMBING, DEEP, FAR, QUICK, RESTING, SCOUTS, State

_RESTART = 4  # the purpose of the random draws
FIRST_RESTART = 200  # trials, before which there is too little to go on
# Trials owed to each kind of patient climb, for each trial of the scouts and the quick climbs.
FAR_SHARE = 0.7
DEEP_SHARE = 1.0
LUCKY_SHARE = 0.15  # of that, while the quick climbs still find peaks as good as any
GENERATIONS = 30  # that a climb is expected to last

# A far climb is narrow and has the usual population, as a wide one ends on the broadest peak.
FAR_CANDIDATES = 4  # it starts from the one that is furthest from the best peaks
FAR_SPREADS = (0.06, 0.5)  # of the first spread
# A deep climb starts on a known peak, and draws its population and its spread at random.
TRIALS_PER_MEMBER = 500.0  # a population may have one member for so many trials so far
LARGEST_POPULATION = 160.0
DEEP_WIDEST = 0.7  # of the first spread
DEEP_NARROWEST = 30.0  # times the spread at which that peak's own climb ended

REGION = 0.2  # along a typical axis: a peak this far from any better one is the best of its region
TIED_PROMISE = 0.02  # peaks that tie for first are probably as good as it gets
POLISHED = 1e-3  # of its gap to the leader: a peak with less potential needs no more trials
POLISHES = 7  # after each survey that finds nothing


def sow(state: State) -> None:
    """Queue as many patient climbs as they are owed trials."""
    status = state.status[0]
    credit, generator = status["credit"], state.generator(_RESTART)
    earned = -credit[QUICK] * (LUCKY_SHARE if status["finds"] > 1 else 1.0)
    credit += [-credit[QUICK], FAR_SHARE * earned, DEEP_SHARE * earned]
    if not (len(state.peaks()) and status["relief"] > 0 and status["seen"] > FIRST_RESTART):
        return
    slots, promise, _ = promise_of(state)
    if not status["finds"]:
        _polish(state, slots, promise)
    chances = promise.cumsum()[:-1]
    for kind in (FAR, DEEP):
        owed = credit[kind]
        for _ in range(min(12, most_components(state) // 8)):
            if owed <= 0:
                break
            if kind == FAR:
                slot = _far_away(state, generator, slots)
            else:
                parent = int(slots[chances.searchsorted(generator.random())])
                slot = _around(state, generator, parent)
            component = state.components[slot]
            component["kind"], component["test_at"] = kind, 3
            owed -= GENERATIONS * component["population"]


def promise_of(state: State) -> tuple[Indices, Array, int]:
    """Return the peaks, the chance that each hides a better one, and how many tie for first.

    That is likeliest for a good peak that is the best of its region, and has seldom been tried.
    """
    slots = state.peaks()
    rewards, isolation = state.components["reward"][slots], state.components["isolation"][slots]
    ties = int(np.sum(rewards >= rewards[0] - TIE * state.status["relief"][0]))
    promise = np.minimum(isolation / (state.space.n_params * REGION**2) + 1e-12, 1.0) ** 2
    promise[ties:] /= np.sqrt(1.0 + np.cumsum(promise[ties:]))
    promise[:ties] *= TIED_PROMISE if ties > 1 else 1.0
    promise /= 1.0 + state.components["attempts"][slots]
    return slots, promise / promise.sum(), ties


def _polish(state: State, slots: Indices, promise: Array) -> None:
    """Take up some climbs that were cut short: the best smooth ones, and the most promising."""
    components = state.components
    gaps = components["reward"][slots[0]] - components["reward"][slots]
    is_rough = (components["stage"][slots] == RESTING) & ~components["polished"][slots]
    is_rough &= components["potential"][slots] > POLISHED * gaps
    is_rough &= gaps > TIE * state.status["relief"]
    smooth = slots[is_rough & components["trusted"][slots]][:POLISHES]
    likely = np.argsort(-promise, kind="stable")[:POLISHES]
    for slot in (*smooth, *slots[likely[is_rough[likely]]]):
        component = components[slot]
        component["stage"], component["polished"], component["ripe"] = CLIMBING, True, False
        component["population"], component["idle"] = population(state), 0


def _far_away(state: State, generator: np.random.Generator, peaks: Indices) -> int:
    points = safest(state, wide_points(state, generator, 4 * FAR_CANDIDATES), FAR_CANDIDATES)
    point = points[squared_distances(points, state.anchors[peaks[:20], 0]).min(axis=1).argmax()]
    deviations = _between(*FAR_SPREADS, generator.random()) * state.space.spread
    return spawn(state, point, deviations, -math.inf)


def _around(state: State, generator: np.random.Generator, parent: int) -> int:
    components, usual = state.components, population(state)
    components["attempts"][parent] += 1
    bar = np.nextafter(components["reward"][parent], math.inf)
    narrowest = DEEP_NARROWEST * components["size"][parent] / components["size"][SCOUTS]
    scale = _between(DEEP_WIDEST, min(narrowest, 0.1 * DEEP_WIDEST), generator.random() ** 2)
    slot = spawn(state, state.anchors[parent, 0].copy(), scale * state.space.spread, -math.inf)
    largest = min(usual + state.status["seen"][0] / TRIALS_PER_MEMBER, LARGEST_POPULATION)
    state.components["population"][slot] = _between(1.5 * usual, largest, generator.random())
    state.components["bar"][slot] = bar
    return slot


def _between(first: float, last: float, share: float) -> float:
    """Go that share of the way on a logarithmic scale."""
    return first * (last / first) ** share
