"""Components from trials that all come at once: after an import, a correction or a handover."""

import math

import numpy as np

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array
from manyways.policies.model import Model, Way
from manyways.searches.mixture import grouping
from manyways.searches.mixture.births import population, spawn
from manyways.searches.mixture.driver import log_rows, take_step
from manyways.searches.mixture.state import (
    CLIMBING,
    DETAIL,
    FREE,
    LABEL,
    NOBODY,
    PROBE,
    PROBING,
    REPEAT,
    RESTING,
    ROLE,
    SAMPLE,
    SCOUT,
    SCOUTS,
    SLOT,
    State,
)
from manyways.searches.mixture.survey import advantages_of

_INHERIT = 3  # the purpose of the random draws
MOST_ROWS = 1024  # that one component is rebuilt from
CONVERGED = 1e-3  # of the first spread: trials this close together mark a finished climb
DRIFTING_ROWS = 400  # under drift, older foreign trials are not trusted
MEMORY_PER_NOISE = 1e4  # rows to remember, where the noise is as large as the relief
INHERITED_SPREADS = (0.01, 0.15)  # of the first spread
CONTEXTS_PER_TERM = 12  # in which an inherited model is asked for its ways


def is_backlog(state: State, rows: Array) -> bool:
    """Say whether the first rows that a state is given are more than its own first proposals."""
    foreign = ~((rows[:, ROLE] >= SAMPLE) & (rows[:, ROLE] <= SCOUT))
    later = (rows[~foreign, DETAIL] > 0) | (rows[~foreign, LABEL] > 0)
    return bool(foreign.sum() > 1 or later.any() or state.components["listed"].any())


def inherit(state: State, model: Model) -> None:
    """Replace the first component with one for each of the model's ways, under the same label."""
    space, terms = state.space, state.means.shape[1]
    count = CONTEXTS_PER_TERM * terms if space.n_context else 1
    contexts = state.generator(_INHERIT).uniform(-0.05, 1.05, (count, space.n_context)).clip(0, 1)
    features = state.features_of(state.with_features(contexts, contexts))
    found: dict[int, dict[int, Way]] = {}
    for row, context in enumerate(contexts):
        for way in model.ways(context):
            found.setdefault(way.label, {})[row] = way

    state.components["stage"][state.live()] = FREE
    for label, by_row in found.items():
        ways, seen = list(by_row.values()), features[list(by_row)]
        deviations = np.sqrt(np.mean([way.covariance.diagonal() for way in ways], axis=0))
        deviations = deviations.clip(*np.outer(INHERITED_SPREADS, space.spread))
        rewards = np.array([way.reward for way in ways])
        slot = spawn(state, space.start, deviations, rewards.mean(), _unmeasured(state))
        points = np.array([way.point for way in ways])
        state.means[slot] = state.anchors[slot] = grouping.regress(seen, points)
        state.levels[slot] = grouping.regress(seen, rewards)
        state.gates[slot] = grouping.regress(
            features, np.where(np.isin(range(count), list(by_row)), 1.0, -1.0)
        )
        state.curvatures[slot] = np.mean([way.curvature for way in ways], axis=0)
        component = state.components[slot]
        component["label"], component["listed"], component["modelled"] = label, True, True
        component["error"] = np.mean([way.reward_std for way in ways])
    state.status["labels"] = max(found) + 1
    _crown_best(state)


def adopt(state: State, rows: Array) -> None:
    """Rebuild the components that these rows speak of, and keep the rows as scouts' reports."""
    status, good = state.status[0], rows[~np.isnan(rows[:, REWARD])]
    status["now"] = rows[:, TICK].max()
    if len(good):
        _judge_rewards(state, rows, good)
        if not state.components["listed"].any():
            _rebuild(state, rows, good)
    scouted = rows[-8 * MOST_ROWS :].copy()
    scouted[:, ROLE] = SCOUT
    log_rows(state, scouted)
    status["upstart"], status["crowd"], status["watch_at"] = NOBODY, 1.0, status["now"] + 2
    state.components["fresh"][SCOUTS] = min(len(rows), MOST_ROWS)
    state.components["lag"] = 0.0


def _judge_rewards(state: State, rows: Array, good: Array) -> None:
    """Learn the background and the relief, and from any repeated trials the noise."""
    status = state.status[0]
    scouts = good[good[:, ROLE] == SCOUT]
    rewards = advantages_of(state, scouts if len(scouts) > 8 else good)
    status["background"], status["surveys"] = np.quantile(rewards, 0.25), 1
    status["relief"] = np.quantile(advantages_of(state, good), 0.98) - status["background"]
    watched = good[np.isin(good[:, ROLE], (PROBE, REPEAT))][-12:]
    differences = []
    for row in watched[watched[:, ROLE] == REPEAT]:
        earlier = good[: np.searchsorted(good[:, TICK], row[TICK])][-MOST_ROWS:]
        twins = earlier[(earlier[:, POINT:] == row[POINT:]).all(axis=1)]
        differences += [row[REWARD] - twin[REWARD] for twin in twins[-1:]]
    if np.count_nonzero(differences) > 1:
        status["exact"], status["repeats"] = False, len(differences)
        status["noise"] = math.sqrt(np.mean(np.square(differences)) / 2)


def _rebuild(state: State, rows: Array, good: Array) -> None:
    status = state.status[0]
    exact, may_drift = status["exact"], status["may_drift"]
    state.components["stage"][state.live()] = FREE
    noted = grouping.is_noted(rows)
    status["labels"] = rows[noted, LABEL].max(initial=-1) + 1
    # Steps that take the rewards as noisy give estimates at the mean, which no trial has run.
    status["exact"], status["may_drift"] = False, status["drifts"] or (may_drift and not exact)

    groups = list(grouping.noted_groups(rows))
    recent = status["now"] - max(20 * population(state), 0.02 * len(rows))
    for group in groups if state.space.n_context or not exact else ():
        if group.rows[-1, TICK] >= recent - group.listed * MOST_ROWS:
            _resume(state, group)
    foreign = good[~((good[:, ROLE] >= SAMPLE) & (good[:, ROLE] <= SCOUT))]
    if exact:
        _find_peaks(state, good[-DRIFTING_ROWS:] if status["drifts"] else good)
    elif state.space.n_context and (len(foreign) > 1 or not len(state.live())):
        for strand in grouping.strands(state, foreign if len(foreign) > 1 else good):
            _rehearse(state, strand, len(strand))
    elif len(foreign) > 1 or not len(state.live()):
        _find_peaks(state, good[-DRIFTING_ROWS:] if status["drifts"] else good)
    status["exact"], status["may_drift"] = exact, may_drift
    _crown_best(state)


def _resume(state: State, group: grouping.Group) -> None:
    status = state.status[0]
    memory = MEMORY_PER_NOISE * status["noise"] / max(status["relief"], 1e-300)
    memory = int(np.clip(memory, 6 * population(state), MOST_ROWS))
    slot = _rehearse(state, group.rows[-memory:], max(3 * population(state), memory // 8))
    state.components[slot]["label"], state.components[slot]["listed"] = group.label, group.listed


def _find_peaks(state: State, rows: Array) -> None:
    """Make a component of each local best whose neighbours show that it is a peak."""
    space = state.space
    points = rows[:, POINT : POINT + space.n_params]
    fewest = min((space.n_params + 2) ** 2, 6 * population(state))
    for summit in grouping.summits(points / space.spread, rows[:, REWARD]):
        distances = np.linalg.norm((points - points[summit]) / space.spread, axis=1)
        nearest = np.argpartition(distances, min(MOST_ROWS, len(rows) - 1))[:MOST_ROWS]
        nearest = nearest[np.argsort(distances[nearest], kind="stable")]
        if (rows[nearest[: population(state)], REWARD] > rows[summit, REWARD]).any():
            continue
        converged = distances[nearest[: 2 * population(state)]].max() < CONVERGED
        converged &= len(np.unique(points[nearest[:fewest]], axis=0)) > population(state)
        slot, smooth = _fit_peak(state, rows[nearest], fewest)
        component = state.components[slot]
        noted = grouping.is_noted(rows[[summit]])[0]
        was_listed = noted and rows[summit, SLOT] < 0
        component["listed"] = smooth or converged or was_listed
        component["stage"] = PROBING
        if converged or was_listed or not smooth:
            state.means[slot, 0] = state.anchors[slot, 0] = points[summit]
            component["reward"] = state.levels[slot, 0] = rows[summit, REWARD]
            component["error"] = component["trend"] = 0.0
            component["stage"] = RESTING if converged and state.status["noise"] == 0 else CLIMBING
        others = np.setdiff1d(state.live(), slot)
        gaps = np.linalg.norm(state.anchors[others, 0] - state.anchors[slot, 0], axis=1)
        if len(others) and (not component["listed"] or gaps.min() < component["size"]):
            component["stage"] = FREE
        elif noted and rows[summit, LABEL] not in state.components["label"][others]:
            component["label"] = rows[summit, LABEL]


def _fit_peak(state: State, nearest: Array, fewest: int) -> tuple[int, bool]:
    """Fit ever more neighbours until a quadratic has its top among them. Say whether one did."""
    count = fewest
    while True:
        rows = nearest[:count]
        slot = _rehearse(state, rows[np.argsort(rows[:, TICK], kind="stable")], count)
        component = state.components[slot]
        if component["modelled"] and component["misfits"] == 0:
            points = rows[:, POINT : POINT + state.space.n_params]
            moved = np.abs(state.means[slot, 0] - points.mean(axis=0))
            return slot, bool(
                (moved <= 1.5 * points.std(axis=0)).all() and _is_concave(state, slot)
            )
        component["stage"] = FREE
        if count >= len(nearest):
            return _rehearse(state, nearest[:fewest][::-1], fewest), False
        count *= 3


def _is_concave(state: State, slot: int) -> bool:
    bends = np.linalg.eigvalsh(state.curvatures[slot])
    return bool(bends[0] > -0.01 * bends[-1])


def _rehearse(state: State, rows: Array, fresh: int) -> int:
    """Make a component that could have drawn the last `fresh` rows, and step it with them all."""
    space = state.space
    points, features = (
        rows[-fresh:, POINT : POINT + space.n_params],
        state.features_of(rows[-fresh:]),
    )
    mean = grouping.regress(features, points)
    offsets = points - features @ mean
    spare = len(points) - len(mean)
    scatter = offsets.T @ offsets / max(spare, 1)
    variances = scatter.diagonal() + (1e-14 if spare > 1 else 0.25 * space.spread) ** 2
    doubt = space.n_params / (space.n_params + max(spare, 0))
    slot = spawn(state, mean[0].clip(0.0, 1.0), np.sqrt(variances), -np.inf, CLIMBING)
    state.means[slot] = state.anchors[slot] = mean
    state.factors[slot] = np.linalg.cholesky((1.0 - doubt) * scatter + doubt * np.diag(variances))

    component, rows = state.components[slot], rows.copy()
    rows[:, ROLE] = np.where(rows[:, ROLE] == SAMPLE + 1, SAMPLE + 1, SAMPLE)
    rows[-1, ROLE] = SAMPLE
    rows[:, LABEL], rows[:, SLOT], rows[:, DETAIL] = component["label"], slot, 0.0
    log_rows(state, rows)
    component["fresh"], component["memory"] = len(points), len(rows)
    take_step(state, slot)
    component["stepped"], component["test_at"] = False, 3
    return slot


def _unmeasured(state: State) -> int:
    """Return the stage of a component whose reward is only predicted."""
    return CLIMBING if state.space.n_context else PROBING


def _crown_best(state: State) -> None:
    slots = state.live()
    merits = state.components["reward"][slots] - 2.0 * state.components["error"][slots]
    state.status["leader"] = slots[merits.argmax()]
