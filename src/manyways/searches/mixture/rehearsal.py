"""A component made from past rows, as if it had drawn them itself."""

import numpy as np

from manyways.core.rows import REWARD
from manyways.core.values import Array
from manyways.searches.mixture import basis, gating
from manyways.searches.mixture.births import spawn
from manyways.searches.mixture.driver import take_step
from manyways.searches.mixture.recording import record
from manyways.searches.mixture.state import (
    CENTRE,
    CLIMBING,
    DETAIL,
    LABEL,
    ROLE,
    SAMPLE,
    SLOT,
    State,
)


def log_rows(state: State, rows: Array) -> None:
    """Take in rows, whatever their notes."""
    state.reserve_log(len(rows))
    record(state.status, state.components, state.anchors, state.log, rows, len(rows))


def rehearse(state: State, rows: Array, fresh: int, label: int | None = None) -> int:
    """Make a component that could have drawn the last `fresh` rows, and step it with them all.

    The step takes the rewards as noisy, and so estimates the reward at a mean that never ran.
    """
    status, space = state.status[0], state.space
    points, features = state.points_of(rows[-fresh:]), state.features_of(rows[-fresh:])
    mean = basis.regress(features, points, state.powers)
    offsets, spare = points - features @ mean, max(len(points) - len(mean), 0)
    scatter = offsets.T @ offsets / max(spare, 1)
    variances = scatter.diagonal() + (1e-14 if spare > 1 else 0.25 * space.spread) ** 2
    doubt = space.n_params / (space.n_params + spare)  # few rows say little of correlations

    labels = status["labels"]
    slot = spawn(state, space.start, np.sqrt(variances), -np.inf, CLIMBING)
    component = state.components[slot]
    if label is not None:
        component["label"], status["labels"] = label, labels
    state.means[slot] = state.anchors[slot] = mean
    state.levels[slot] = 0.0
    state.factors[slot] = np.linalg.cholesky((1.0 - doubt) * scatter + doubt * np.diag(variances))

    rows = rows.copy()
    rows[:, ROLE] = np.where(rows[:, ROLE] == CENTRE, CENTRE, SAMPLE)
    rows[np.nan_to_num(rows[:, REWARD], nan=-np.inf)[-fresh:].argmax() - len(points), ROLE] = SAMPLE
    rows[:, LABEL], rows[:, SLOT], rows[:, DETAIL] = component["label"], slot, 0.0
    exact, may_drift = status["exact"], status["may_drift"]
    status["exact"], status["may_drift"] = False, status["drifts"] or (may_drift and not exact)
    log_rows(state, rows)
    component["fresh"], component["memory"], component["lag"] = len(points), len(rows), 0.0
    if space.n_context:
        gating.tend(state, slot)
        component["stage"] = CLIMBING
    take_step(state, slot)
    status["exact"], status["may_drift"] = exact, may_drift
    component["stepped"], component["test_at"] = False, 3
    component["memory"] *= not exact
    return slot


def pin(state: State, slot: int, row: Array) -> None:
    """Put a component's mean and anchor at a row, and take its reward as exact."""
    component = state.components[slot]
    state.means[slot, 0] = state.anchors[slot, 0] = state.points_of(row)
    component["reward"], component["error"], component["trend"] = row[REWARD], 0.0, 0.0
