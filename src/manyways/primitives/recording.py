"""Read the time, the positions and the orientation from the table of a recording."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.values import Array, positive, show, whole
from manyways.primitives import clock, roles, turning
from manyways.tables.cells import split_unit
from manyways.tables.reader import read_table
from manyways.tables.table import Table

Column = str | int

_UNIT_LENGTH = 0.05  # how far a recorded quaternion's length may stray from 1


class Recording(NamedTuple):
    """The arguments of a `Trajectory`."""

    time: Array
    position: Array
    orientation: Rotation | None
    names: list[str]


def read_recording(
    path: PathLike,
    columns: Any,
    time: Column | None,
    time_unit: str | None,
    dt: float | None,
    quaternion: Mapping[str, Column] | None,
    max_gap: float | None,
    sheet: str | None,
) -> Recording:
    """Do the work of `Trajectory.read`."""
    wanted = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else columns
    wanted = [] if columns is None else list(wanted)
    table = read_table(path, [name for name in wanted if isinstance(name, str)], sheet)
    if len(table) < 2:
        raise InputError(f"{path} has {len(table)} rows of values; a movement needs at least 2")
    if not table.names and columns is None:
        raise InputError(
            f"{path} has {table.width} columns and no header, so positions cannot be told from "
            "velocities or orientations; say which columns to use, counting from 0, "
            "as in columns=[1, 2, 3], time=0"
        )

    chosen = [column for name in wanted for column in _look_up(table, name)]
    clocks = _clocks(table, time, dt, chosen)
    if dt is None:
        seconds = clock.seconds(table, clocks, time_unit)
    else:
        seconds = np.arange(len(table), dtype=np.float64) * positive(dt, "dt")
    rows = clock.usable_rows(table, seconds, max_gap)

    if columns is None:
        chosen = roles.movement(table, [*clocks, *clock.time_columns(table)])
    turns = roles.quaternion(table, chosen) if quaternion is None else _named(table, quaternion)
    places = [column for column in dict.fromkeys(chosen) if column not in (*clocks, *turns)]
    if not places and not turns:
        raise InputError(f"{path} has no columns of positions; name them with columns=")
    position = np.empty((np.count_nonzero(rows), len(places)))
    for index, column in enumerate(places):
        position[:, index] = _unwrapped(table.numbers(column)[rows])
    orientation = turning.rotation(_quaternions(table, turns)[rows]) if turns else None
    found = Recording(seconds[rows], position, orientation, _names(table, places))
    if columns is None:
        roles.refuse_rates(table, found.time, position, found.names)
    return found


def _look_up(table: Table, name: Any) -> list[int]:
    if not isinstance(name, str):
        return [whole(name, "a column's number", 0, table.width - 1)]
    if "*" in name:
        pattern = name.casefold().replace("[", "[[]")
        found = [i for i, known in enumerate(table.names) if fnmatchcase(known.casefold(), pattern)]
        return found or [table.column(name)]
    return [table.column(name)]


def _clocks(table: Table, time: Column | None, dt: float | None, chosen: list[int]) -> list[int]:
    """Return the columns that may hold the time."""
    if time is not None:
        return _look_up(table, time)
    found = clock.time_columns(table)
    if found or dt is not None:
        return found
    if not table.names and 0 not in chosen and (np.diff(table.numbers(0)) > 0).all():
        return [0]
    among = f" among {show(table.names)}" if table.names else ""
    raise InputError(
        f"{table.path} has no column known to be the time{among}; "
        "name one with time=, or give the step in seconds as dt="
    )


def _named(table: Table, quaternion: Any) -> list[int]:
    if not isinstance(quaternion, Mapping) or quaternion.keys() != set("wxyz"):
        raise InputError(f"quaternion is {show(quaternion)}; map 'w', 'x', 'y' and 'z' to columns")
    return [_look_up(table, quaternion[part])[0] for part in "wxyz"]


def _quaternions(table: Table, columns: list[int]) -> Array:
    quaternions = np.transpose([table.numbers(column) for column in columns])
    lengths = np.linalg.norm(quaternions, axis=1)
    for row in np.flatnonzero(np.abs(lengths - 1) > _UNIT_LENGTH).tolist():
        raise InputError(
            f"{table.where(row)}: the quaternion has length {lengths[row]:.3g}, not 1; "
            "mend or delete the row"
        )
    return quaternions


def _unwrapped(values: Array) -> Array:
    """Join up an angle that jumps by a full turn where its sensor wraps round."""
    jumps = np.abs(np.diff(values))
    for turn in (2 * np.pi, 360.0):
        wraps = jumps > 0.9 * turn
        others = jumps[~wraps].max(initial=0.0)
        if wraps.any() and np.ptp(values) < 1.001 * turn and 0 < others < 0.1 * turn:
            shortfall = turn - jumps[wraps].min()
            return np.unwrap(values, period=turn) if shortfall <= 2 * others else values
    return values


def _names(table: Table, columns: list[int]) -> list[str]:
    given = [split_unit(table.names[column])[0] if table.names else "" for column in columns]
    return [
        name if name and given.count(name) == 1 else f"p{index}" for index, name in enumerate(given)
    ]
