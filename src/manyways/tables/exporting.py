"""A study's trials, and its policy over a grid of contexts, as columns for a CSV file."""

import itertools
import math
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.values import Array, whole
from manyways.tables.writer import write_csv

if TYPE_CHECKING:
    from manyways.policies.policy import Policy
    from manyways.tables.importing import Ledger

MAX_GRID_ROWS = 100_000


def write_trials(study: "Ledger", path: PathLike) -> None:
    """Write every trial as CSV, which `add_trials` reads back. No text in it becomes a formula."""
    write_csv(path, trial_columns(study))


def trial_columns(study: "Ledger", state: str | None = None) -> dict[str, Any]:
    """Return `study.table()` with times as ISO 8601 text, for all trials or those in one state."""
    table = study.table()
    if state is not None:
        rows = [row for row, found in enumerate(table["state"]) if found == state]
        table = {name: np.array(column, object)[rows] for name, column in table.items()}
    return table | {name: _dates(table[name].astype(float)) for name in ("asked_at", "told_at")}


def json_rows(columns: dict[str, Any]) -> bytes:
    """Return `trial_columns` as a JSON list with an object for each trial. NaN becomes null."""
    lists = {name: c if isinstance(c, list) else c.tolist() for name, c in columns.items()}
    if "info" in lists:
        lists["info"] = [msgspec.Raw(text or "null") for text in lists["info"]]
    rows = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return msgspec.json.encode(rows) + b"\n"


def _dates(seconds: Array) -> list[str | None]:
    texts = np.datetime_as_string(np.rint(seconds * 1e6).astype("datetime64[us]"), timezone="UTC")
    return [None if text == "NaT" else text for text in texts.tolist()]


def policy_columns(policy: "Policy", points: int, way: int | None = None) -> dict[str, Any]:
    """Return the best way, or this one, at `points` values of each context entry, ends included.

    The last entry varies fastest.
    """
    params, context = policy.problem.param_box, policy.problem.context_box
    shares = np.linspace(0.0, 1.0, whole(points, "the grid", least=2, most=MAX_GRID_ROWS))
    diagonal = context.from_unit(np.tile(shares[:, None], len(context.free)))
    # A stepped entry may have fewer values. Fourteen digits drop the noise of rounding.
    axes = [sorted({float(f"{value:.14g}") for value in values}) for values in diagonal.T]
    if (count := math.prod(map(len, axes))) > MAX_GRID_ROWS:
        raise InputError(
            f"the grid has {count:,} rows, over the limit of {MAX_GRID_ROWS:,}; give fewer points"
        )
    rows = []
    for at in map(np.array, itertools.product(*axes)):
        optima = policy.optima(at)
        best = next((optimum for optimum in optima if way in (None, optimum.label)), None)
        if best is None:
            labels = [optimum.label for optimum in optima]
            where = f" at {context.describe(at)}" * bool(context.size)
            raise InputError(f"way {way} does not exist{where}; use one of {labels}")
        rows.append([*at.tolist(), *best.params.tolist(), best.label, best.reward, best.reward_std])
    names = [*context.names, *params.names]
    for name in ("way", "reward", "reward_std"):
        names.append(f"[{name}]" if name in names else name)  # no name of the user's has a bracket
    return dict(zip(names, zip(*rows, strict=True), strict=True))
