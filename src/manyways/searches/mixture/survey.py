"""From the scouts' results to seeds: good points that lie far from anything better."""

import math

import numpy as np

from manyways.core.rows import POINT, REWARD
from manyways.core.values import Array, Indices
from manyways.numerics.jit import kernel
from manyways.searches.mixture.births import most_components, spawn
from manyways.searches.mixture.state import RESTING, ROLE, SCOUT, SCOUTS, SEED, State

_SURVEY = 2  # the purpose of the random draws
FIRST_ROUND, LONGEST_ROUND, DRIFTING_ROUND = 16, 4096, 200  # scouts between surveys
ROUND_GROWTH = 1.4
MOST_CANDIDATES = 1500  # bounds the time of a survey, which is quadratic in this
GOOD_SHARE = 0.35  # of the scouts, that may become seeds
CLIMBS_PER_SCOUT = 4.0  # trials spent on seeds for each one spent on scouting
MOST_SEEDS_SHARE = 0.12  # of a round
BOLD_SEEDS = 1  # in each survey, that climb untested, which is how ridges are found
SEED_SCALE = 0.5  # of the distance between scouts


def survey(state: State) -> None:
    """Queue the most promising seeds, and set the length of the next round of scouting."""
    status, scouts = state.status[0], state.components[SCOUTS]
    forgetful = status["drifts"]
    places = state.places(max(status["surveyed"] * forgetful, status["changed_at"]))
    places = places[(state.log[places, ROLE] >= SCOUT) & ~np.isnan(state.log[places, REWARD])]
    wanted = _seed_count(state)
    status["seeds"] = 0
    if len(places) > 1:
        _sow(state, places, wanted)
        status["surveys"] += 1
    longest = DRIFTING_ROUND if forgetful else LONGEST_ROUND
    scouts["population"] = min(ROUND_GROWTH * scouts["population"], longest)
    scouts["fresh"] = 0
    status["surveyed"], status["plan_end"] = status["seen"], status["now"]


def _seed_count(state: State) -> int:
    """Return as many seeds as the trials are expected to pay for, going by the last ones."""
    status, scouts = state.status[0], state.components[SCOUTS]
    cost = (status["seen"] - status["surveyed"] - scouts["fresh"]) / max(status["seeds"], 1)
    affordable = CLIMBS_PER_SCOUT * scouts["fresh"] / max(cost, 1)
    most = min(MOST_SEEDS_SHARE * scouts["fresh"], most_components(state) / 4)
    return max(int(min(affordable, most)), 2)


def _sow(state: State, places: Indices, wanted: int) -> None:
    status, space = state.status[0], state.space
    rewards = advantages_of(state, state.log[places])
    status["background"] = np.quantile(rewards, 0.25)
    count = min(math.ceil(GOOD_SHARE * len(places)), MOST_CANDIDATES)
    good = np.argsort(-rewards, kind="stable")[:count]
    known = state.live()
    points = np.vstack(
        [state.log[places[good], POINT : POINT + space.n_params], state.anchors[known, 0]]
    )
    heights = np.concatenate([rewards[good], state.components["reward"][known]])
    order = np.argsort(-heights, kind="stable")
    isolation = np.empty(len(order))
    isolation[order] = nearest_better(points[order] / space.spread)
    isolation = isolation[:count]

    spacing = 2.0 * len(places) ** (-1 / space.n_params)  # along one axis, in spreads
    isolation = isolation / math.sqrt(space.n_params)
    unused = (state.log[places[good], ROLE] == SCOUT) & (isolation > 1e-3)
    leader = state.components[status["leader"]]
    relief = max(leader["reward"] - status["background"], 1e-300)
    gaps = np.clip((leader["reward"] - rewards[good]) / relief, 0.0, 1.0)
    promise = np.minimum(isolation, 1e3) / (np.arange(count) + 5.0) ** RANK_POWER
    chosen = np.argsort(-promise * unused, kind="stable")[: min(wanted, unused.sum())]

    settled = leader["stage"] == RESTING or leader["ripe"]
    for turn, index in enumerate(chosen):
        scale = SEED_SCALE * min(spacing, isolation[index]) * max(math.sqrt(gaps[index]), 0.1)
        slot = spawn(state, points[index], scale * space.spread, heights[index])
        component = state.components[slot]
        component["bold"] = settled and turn < BOLD_SEEDS
        state.log[places[good[index]], ROLE] = SEED
    status["seeds"] = len(chosen)


RANK_POWER = 0.3


def advantages_of(state: State, rows: Array) -> Array:
    """Return the rows' rewards, less what their contexts alone add to the average."""
    rewards, terms = rows[:, REWARD], state.means.shape[1]
    if terms == 1 or len(rows) < 3 * terms:
        return rewards
    features = rows[:, 1 - terms :] - rows[:, 1 - terms :].mean(axis=0)
    tamed = np.maximum(rewards, np.quantile(rewards, 0.1))
    return rewards - features @ np.linalg.lstsq(features, tamed - tamed.mean())[0]


@kernel
def nearest_better(points: Array) -> Array:
    """Return the distance from each point to the nearest one before it."""
    distances = np.empty(len(points))
    for n in range(len(points)):
        least = math.inf
        for other in range(n):
            total = 0.0
            for i in range(points.shape[1]):
                total += (points[n, i] - points[other, i]) ** 2
            least = min(least, total)
        distances[n] = math.sqrt(least)
    return distances
