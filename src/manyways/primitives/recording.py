"""Decide which columns of a recording hold the time, the positions and the orientation."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.values import Array, positive, show, whole
from manyways.primitives import clock, turning
from manyways.tables.cells import key, split_unit
from manyways.tables.reader import read_table
from manyways.tables.table import Table

Column = str | int

_QUATERNION_STEM = re.compile(r"(.*[._/])?(q|quat|quaternion)[._/]?")
_COUNTER = re.compile(
    r"(.*[._/])?(|#|id|index|idx|seq|frame|sample|step|row|unnamed:_0)|.*header.*"
)
_NOT_A_POSITION = re.compile(
    r"(.*[._/])?(vel|velocity|velocities|speed|twist|acc|accel|acceleration|qdd?|d?dq|qvel|qacc"
    r"|effort|force|torque|wrench)([._/\d\[].*|[xyz])?"
)
# "vx" beside "x" is a velocity. With no such partner, "a1" may be a robot's first axis.
_SHORT_POSITION = re.compile(r"(p|q|x|j|pos|position|joint)?[._]?(?P<axis>[xyz]|\d+)")
_SHORT_RATE = re.compile(r"([vawf]|dd?|tau)_?(?P<axis>[xyz]|\d+)|(?P<dotted>[xyz])_?(d?dot|dd?)")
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
        chosen = _movement_columns(table, [*clocks, *clock.time_columns(table)])
    turns = _quaternion_columns(table, chosen) if quaternion is None else _named(table, quaternion)
    places = [column for column in dict.fromkeys(chosen) if column not in (*clocks, *turns)]
    if not places and not turns:
        raise InputError(f"{path} has no columns of positions; name them with columns=")
    position = np.empty((np.count_nonzero(rows), len(places)))
    for index, column in enumerate(places):
        position[:, index] = _unwrapped(table.numbers(column)[rows])
    orientation = turning.rotation(_quaternions(table, turns)[rows]) if turns else None
    return Recording(seconds[rows], position, orientation, _names(table, places))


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


def _movement_columns(table: Table, clocks: list[int]) -> list[int]:
    """Return the numeric columns that are not times, counters, derivatives or forces."""
    keys = [key(name) for name in table.names]
    axes = {found["axis"] for found in map(_SHORT_POSITION.fullmatch, keys) if found}

    def is_movement(column: int) -> bool:
        name = keys[column]
        if column in clocks or _NOT_A_POSITION.fullmatch(name) or not table.has_numbers(column):
            return False
        if (short := _SHORT_RATE.fullmatch(name)) and (short["axis"] or short["dotted"]) in axes:
            return False
        return not _COUNTER.fullmatch(name) or bool((table.numbers(column) % 1).any())

    found = list(filter(is_movement, range(table.width)))
    families = {re.sub(r"_\d$", "_*", keys[column]) for column in found}
    logged = sorted(name for name in families if re.fullmatch(r"(actual|target)_\w+_\*", name))
    if len(logged) > 1 or (logged and len(families) > 1):  # a UR controller's log
        raise InputError(
            f"{table.path} logs several quantities: {show(sorted(families))}; "
            f"say which columns to use, as in columns={logged[0]!r}"
        )
    return found


def _quaternion_columns(table: Table, chosen: list[int]) -> list[int]:
    """Return the columns for w, x, y and z, if the names show a quaternion."""
    stems: dict[str, dict[str, int]] = {}
    for column in chosen if table.names else ():
        name = re.sub(r"\[(.)\]$", r"\1", key(table.names[column]))
        stems.setdefault(name[:-1], {})[name[-1:]] = column

    found = []
    for stem, parts in stems.items():
        declared = _QUATERNION_STEM.fullmatch(stem)
        if parts.keys() >= set("wxyz"):
            columns = [parts[part] for part in "wxyz"]
            found += [columns] if declared or _mostly_unit(table, columns) else []
        elif declared and parts.keys() & set("wxyz"):
            missing = [stem + part for part in "wxyz" if part not in parts]
            raise InputError(f"{table.path} has a quaternion that lacks {missing}; use all four")
        elif declared and len(parts) == 4 and _mostly_unit(table, list(parts.values())):
            raise _order_unknown(table, list(parts.values()))
    if len(found) > 1:
        firsts = [table.names[columns[0]] for columns in found]
        raise InputError(f"{table.path} has quaternions at {firsts}; choose one with columns=")
    return found[0] if found else []


def _order_unknown(table: Table, columns: list[int]) -> InputError:
    example = dict(zip("wxyz", (table.names[column] for column in columns), strict=True))
    return InputError(
        f"{table.path} has a quaternion whose names do not say which part is the scalar; "
        f"say so, as in quaternion={example}"
    )


def _named(table: Table, quaternion: Any) -> list[int]:
    if not isinstance(quaternion, Mapping) or quaternion.keys() != set("wxyz"):
        raise InputError(f"quaternion is {show(quaternion)}; map 'w', 'x', 'y' and 'z' to columns")
    return [_look_up(table, quaternion[part])[0] for part in "wxyz"]


def _mostly_unit(table: Table, columns: list[int]) -> bool:
    lengths = np.linalg.norm([table.numbers(column) for column in columns], axis=0)
    return bool(np.mean(np.abs(lengths - 1) < _UNIT_LENGTH / 5) > 0.9)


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
