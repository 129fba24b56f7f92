"""From the scouts' results to seeds: good points that lie far from anything better."""

import math

import numpy as np

from manyways.core.rows import REWARD, TICK
from manyways.core.values import Array, Indices
from manyways.searches.mixture import gating, restarts
from manyways.searches.mixture.births import most_components, spawn
from manyways.searches.mixture.ranking import advantages_of, nearest_better
from manyways.searches.mixture.state import ROLE, SCOUT, SCOUTS, SEED, State
from manyways.searches.mixture.window import chain

FIRST_ROUND = 16  # scouts between surveys
LONGEST_ROUND = 400.0
NOISY_ROUND = 60.0
ROUND_GROWTH = 1.4
POOL = 2.0  # rounds that a survey looks back over
MOST_SCOUTS = 4096  # bounds the time of a survey, which is quadratic in this
GOOD_SHARE = 0.4  # of the scouts, that may become seeds
SEEDS_PER_SCOUT = 0.03
NOISY_SEEDS = 4.0
GAP_FLOOR = 0.03
GAP_POWER = 0.7
CONTEXT_GAP_POWER = 0.3
SEED_SCALE = 0.5  # of the distance between scouts
LEAST_SCALE = 0.1
RIDGE_EVERY = 2  # surveys between seeds that climb untested, which is how ridges are found


def survey(state: State) -> None:
    """Queue the most promising seeds, and set the length of the next round of scouting."""
    status, scouts = state.status[0], state.components[SCOUTS]
    most = min(max(scouts["fresh"], int(POOL * scouts["population"])), MOST_SCOUTS)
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
    status, space, rows = state.status[0], state.space, state.log[places]
    rewards = advantages_of(state, rows)
    order = np.argsort(-rewards, kind="stable")
    status["background"] = rewards[order[3 * len(order) // 4]]
    good = order[: math.ceil(GOOD_SHARE * len(order))]
    places, rows, rewards = places[good], rows[good], rewards[good]
    isolation = np.minimum(_isolation(state, rows, rewards), 2.5)

    lead = max(state.components["reward"][status["leader"]], rewards[0])
    gaps = np.minimum((lead - rewards) / max(lead - status["background"], 1e-300), 1.0)
    usable = (rows[:, ROLE] == SCOUT) & (isolation > 1e-3) & (rewards > status["background"])
    promise = (
        usable
        * isolation
        / (gaps + GAP_FLOOR) ** (CONTEXT_GAP_POWER if space.n_context else GAP_POWER)
    )
    wanted = max(2, SEEDS_PER_SCOUT * state.components["fresh"][SCOUTS]) + 2 * status["finds"]
    if not status["exact"]:
        wanted = 1 if space.n_context else NOISY_SEEDS
    wanted = int(min(wanted, usable.sum(), most_components(state) / 4))

    spacing = 2.0 * len(order) ** (-1 / space.n_params)  # along one axis, in spreads
    scales = SEED_SCALE * np.minimum(
        spacing,
        ISO_SCALE
        * np.minimum(isolation, ISO_CAP * spacing)
        * np.maximum(np.sqrt(gaps), LEAST_SCALE),
    )
    if space.n_context:
        scales = np.minimum(SEED_SCALE * isolation, CONTEXT_SCALE)
    for turn, index in enumerate(np.argsort(-promise, kind="stable")[:wanted]):
        point = state.points_of(rows[index])
        slot = spawn(state, point, scales[index] * space.spread, rewards[index])
        state.log[places[index], ROLE] = SEED
        if space.n_context and space.n_params < 16:
            gating.open_around(state, slot, state.contexts_of(rows[index]))
        elif turn == 0 and status["surveys"] % RIDGE_EVERY == 1:
            state.components["bar"][slot] = math.inf


CONTEXT_SCALE = 0.22
ISO_SCALE = 1.0
ISO_CAP = 4.0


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
