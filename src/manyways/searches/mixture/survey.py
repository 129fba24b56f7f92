"""From the scouts' results to seeds: good points that stand out, far from anything better."""

import math

import numpy as np

from manyways.core.rows import REWARD, TICK
from manyways.core.values import Array, Indices
from manyways.searches.mixture import gating, restarts
from manyways.searches.mixture.births import most_components, spawn
from manyways.searches.mixture.ranking import advantages_of, nearest_better, prominences
from manyways.searches.mixture.state import ROLE, SCOUT, SCOUTS, SEED, State
from manyways.searches.mixture.window import chain

# Scouts between surveys. Longer rounds choose better seeds, and answer later.
FIRST_ROUND = 16
ROUND_GROWTH = 1.4
LONGEST_ROUND = 400.0
NOISY_ROUND = 80.0
MOST_SCOUTS = 4096  # bounds the time of a survey, which is quadratic in this
GOOD_SHARE = 0.4  # of the scouts, that may become seeds
SEEDS_PER_SCOUT = 0.09  # over the number of parameters, as each makes a climb more costly
NOISY_SEEDS = 4  # in a survey
# A seed's promise falls with its gap to the leader, and rises with its prominence, each as a
# share of the relief. The floors keep either from outweighing its isolation.
GAP_FLOOR = 0.03
GAP_POWER = 0.6
PROMINENCE_FLOOR = 0.05
PROMINENCE_POWER = 1.0
SEED_SCALE = 0.5  # of the likely distance to its top: wider is quicker, and may leave the peak
LEAST_SCALE = 0.1  # of its isolation
CONTEXT_SCALE = 0.22  # of the first spread
RIDGE_EVERY = 2  # surveys between seeds that climb untested, which is how ridges are found


def survey(state: State) -> None:
    """Queue the most promising seeds, and set the length of the next round of scouting."""
    status, scouts = state.status[0], state.components[SCOUTS]
    most = min(max(scouts["fresh"], 2 * scouts["population"]), MOST_SCOUTS)
    places = chain(state.log, status["seen"], scouts["last"], most)
    rows = state.log[places]
    places = places[(rows[:, TICK] >= status["changed_at"]) & ~np.isnan(rows[:, REWARD])]
    if len(places) > 1:
        _sow(state, places)
        status["surveys"] += 1
    if status["exact"] and not status["drifts"]:
        restarts.sow(state)
    longest = LONGEST_ROUND if status["exact"] else NOISY_ROUND
    scouts["population"] = min(ROUND_GROWTH * scouts["population"], longest)
    scouts["fresh"], status["finds"], status["plan_end"] = 0, 0, status["now"]


def _sow(state: State, places: Indices) -> None:
    status, space = state.status[0], state.space
    rewards = advantages_of(state, state.log[places])
    order = np.argsort(-rewards, kind="stable")
    places, rewards, count = places[order], rewards[order], math.ceil(GOOD_SHARE * len(order))
    rows = state.log[places]
    status["background"] = rewards[3 * len(order) // 4]
    lead = max(state.components["reward"][status["leader"]], rewards[0])
    gaps = np.minimum((lead - rewards) / max(lead - status["background"], 1e-300), 1.0)

    isolation = np.minimum(_isolation(state, rows[:count], rewards[:count]), 2.5)
    prominence = prominences(state.points_of(rows) / space.spread, gaps, count)
    gaps = gaps[:count]
    usable = (rows[:count, ROLE] == SCOUT) & (isolation > 1e-3) & (gaps < 1.0)
    promise = usable * isolation / (gaps + GAP_FLOOR) ** GAP_POWER
    promise *= (prominence + PROMINENCE_FLOOR) ** PROMINENCE_POWER

    spacing = 2.0 * len(order) ** (-1 / space.n_params)  # along one axis, in first spreads
    reach = np.minimum(isolation, 4.0 * spacing) * np.maximum(np.sqrt(gaps), LEAST_SCALE)
    scales = SEED_SCALE * np.minimum(spacing, reach)
    if space.n_context:
        scales = np.minimum(SEED_SCALE * isolation, CONTEXT_SCALE)
    chosen = np.argsort(-promise, kind="stable")[: min(_seed_count(state), int(usable.sum()))]
    for turn, index in enumerate(chosen):
        point, deviations = state.points_of(rows[index]), scales[index] * space.spread
        slot = spawn(state, point, deviations, rewards[index])
        state.log[places[index], ROLE] = SEED
        if space.n_context:
            gating.open_around(state, slot, state.contexts_of(rows[index]))
        elif turn == 0 and status["surveys"] % RIDGE_EVERY == 1:
            state.components["bar"][slot] = math.inf


def _seed_count(state: State) -> int:
    """Return how many seeds to sow: more while they keep finding peaks as good as any."""
    status, size = state.status[0], state.space.n_params
    if not status["exact"]:
        return 1 if state.space.n_context else NOISY_SEEDS
    usual = SEEDS_PER_SCOUT * state.components["fresh"][SCOUTS] / max(size, 3)
    return int(min(max(usual, 2) + 2 * status["finds"], most_components(state) / 4))


def _isolation(state: State, rows: Array, rewards: Array) -> Array:
    """Return how far each row lies from any better row or peak, in first spreads along an axis."""
    spread, known = state.space.spread, state.live()
    points = state.points_of(rows) / spread
    if state.space.n_context:
        features = state.features_of(rows)
        gaps = np.mean(np.square(points - features @ state.anchors[known] / spread), axis=2)
        gaps[state.gates[known] @ features.T < 0.0] = np.inf
        return np.minimum(nearest_better(points, np.arange(len(rows))), np.sqrt(gaps.min(axis=0)))
    heights = np.concatenate([state.components["reward"][known], rewards])
    order = np.argsort(-heights, kind="stable")
    points = np.vstack([state.anchors[known, 0] / spread, points])
    return nearest_better(points[order], np.flatnonzero(order >= len(known)))
