"""Learning from what this state did not ask for: an import, a replayed log, or another's policy."""

import numpy as np

from manyways.core.rows import REWARD, TICK
from manyways.core.values import Array, Mask
from manyways.policies.model import Model, Way
from manyways.searches.mixture import basis
from manyways.searches.mixture.births import spawn
from manyways.searches.mixture.discovery import discover
from manyways.searches.mixture.ranking import advantages_of
from manyways.searches.mixture.rebuilding import rebuild
from manyways.searches.mixture.recording import MOST_STRANGE
from manyways.searches.mixture.rehearsal import log_rows
from manyways.searches.mixture.state import (
    CLIMBING,
    FREE,
    NOBODY,
    PROBING,
    ROLE,
    SAMPLE,
    SCOUT,
    SCOUTS,
    State,
)
from manyways.searches.mixture.survey import MOST_SCOUTS

_INHERIT = 3  # the purpose of the random draws
INHERITED_SPREADS = (0.02, 0.2)  # of the first spread
CONTEXTS_PER_TERM = 12  # in which an inherited model is asked for its ways


def inherit(state: State, model: Model) -> None:
    """Replace the first component with one for each of the model's ways, under the same label."""
    space, powers = state.space, state.powers
    count = CONTEXTS_PER_TERM * len(powers) if space.n_context else 1
    contexts = state.generator(_INHERIT).uniform(-0.05, 1.05, (count, space.n_context)).clip(0, 1)
    features = basis.features(contexts, powers)
    found: dict[int, dict[int, Way]] = {}
    for row, context in enumerate(contexts):
        for way in model.ways(context):
            found.setdefault(way.label, {})[row] = way

    state.components["stage"][state.live()] = FREE
    for label, by_row in found.items():
        ways, exists = list(by_row.values()), np.isin(np.arange(count), list(by_row))
        deviations = np.sqrt(np.mean([way.covariance.diagonal() for way in ways], axis=0))
        deviations = deviations.clip(*np.outer(INHERITED_SPREADS, space.spread))
        rewards, points = np.array([way.reward for way in ways]), [way.point for way in ways]
        stage = CLIMBING if space.n_context else PROBING
        slot = spawn(state, space.start, deviations, rewards.mean(), stage)
        state.means[slot] = basis.regress(features[exists], np.array(points), powers)
        state.anchors[slot] = state.means[slot]
        state.levels[slot] = basis.regress(features[exists], rewards, powers)
        state.gates[slot] = basis.regress(features, 2.0 * exists - 1.0, powers)
        state.curvatures[slot] = np.mean([way.curvature for way in ways], axis=0)
        component = state.components[slot]
        component["label"], component["listed"], component["modelled"] = label, True, True
        component["error"] = np.mean([way.reward_std for way in ways])
    state.status["labels"] = max(found) + 1
    _crown_best(state)


def adopt(state: State, rows: Array) -> None:
    """Make the components that these rows speak of, and keep the rest as scouts' reports."""
    status = state.status[0]
    is_first, noted = status["seen"] == 0, (rows[:, ROLE] >= SAMPLE) & (rows[:, ROLE] <= SCOUT)
    is_report, succeeded = ~noted | (rows[:, ROLE] == SCOUT), ~np.isnan(rows[:, REWARD])
    status["now"] = max(status["now"], rows[:, TICK].max())
    if succeeded.any():
        if is_first:
            _judge_relief(state, rows[succeeded], is_report[succeeded])
        is_heir = is_first and len(state.peaks()) > 0
        if is_heir:
            state.components["held"][state.peaks()] = len(rows) // (1 + len(state.peaks()))
        if np.count_nonzero(~is_report) > MOST_STRANGE // 2:
            rebuild(state, rows[~is_report])
        elif is_first and not is_heir:
            state.components["stage"][state.live()] = FREE
        foreign = rows[~noted & succeeded]
        is_new = len(foreign) > max(MOST_STRANGE, int(noted.sum())) and not is_heir
        if is_new or not len(state.live()):
            discover(state, foreign if is_new else rows[succeeded])
        _crown_best(state)

    reports = rows[is_report][-MOST_SCOUTS:]
    reports[:, ROLE] = np.nan
    log_rows(state, reports)
    status["upstart"], status["crowd"], status["watch_at"] = NOBODY, 1.0, status["now"] + 2
    status["credit"], status["plan_end"] = 0.0, status["now"]
    state.components["fresh"][SCOUTS] = min(len(reports), state.components["population"][SCOUTS])


def _judge_relief(state: State, rows: Array, is_report: Mask) -> None:
    status, rewards = state.status[0], advantages_of(state, rows)
    status["background"] = np.quantile(rewards[is_report] if is_report.sum() > 8 else rewards, 0.25)
    status["relief"], status["surveys"] = np.quantile(rewards, 0.98) - status["background"], 1


def _crown_best(state: State) -> None:
    slots = state.live()
    merits = state.components["reward"][slots] - 2.0 * state.components["error"][slots]
    state.status["leader"] = slots[merits.argmax()]
