"""A study's trials as columns."""

from typing import Any

import numpy as np

from manyways.core.history import STATES, History


def columns(history: History) -> dict[str, Any]:
    """Return a copy of every trial: arrays of numbers, and lists of text."""
    n, problem = history.count, history.problem
    table: dict[str, Any] = {
        "id": np.arange(n),
        "state": [STATES[state] for state in history.states[:n]],
        "reward": np.array(history.rewards[:n]),
        "reason": [history.reasons.get(trial, "") for trial in range(n)],
        "asked_at": np.array(history.asked_at[:n]),
        "told_at": np.array(history.told_at[:n]),
    }
    dated = list(history.ran_at)
    table["asked_at"][dated] = table["told_at"][dated] = list(history.ran_at.values())
    for names, values in (
        (problem.param_box.names, history.params),
        (problem.context_box.names, history.contexts),
        (problem.outcome_columns, history.outcomes),
    ):
        table.update(zip(names, values[:n].T.copy(), strict=True))
    if history.infos:
        table["info"] = [history.infos.get(trial, "") for trial in range(n)]
    return table
