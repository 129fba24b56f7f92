"""A movement as samples in time: a demonstration, or a rollout."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.values import Array, floats, show
from manyways.primitives import turning
from manyways.primitives.recording import Column, read_recording
from manyways.tables.writer import write_csv


class Trajectory:
    """Positions, and perhaps orientations, at rising times.

    `time` is in seconds, and is shifted to start at 0. `position` is steps × dimensions, and
    `orientation` a SciPy `Rotation` with one entry a step. `names` label the dimensions.
    A rollout's derivatives are exact; those of other trajectories are finite differences.
    """

    def __init__(
        self,
        time: Any,
        position: Any,
        orientation: Rotation | None = None,
        *,
        names: Sequence[str] | None = None,
    ) -> None:
        self.time = _checked_time(time)
        self.position = _checked_position(position, len(self.time))
        self.orientation = _checked_orientation(orientation, len(self.time))
        self.names = checked_names(names, self.position.shape[1])
        if not self.names and orientation is None:
            raise InputError("position has no columns; give at least one, or an orientation")

    @classmethod
    def read(
        cls,
        path: PathLike,
        columns: Column | Sequence[Column] | None = None,
        *,
        time: Column | None = None,
        time_unit: str | None = None,
        dt: float | None = None,
        quaternion: Mapping[str, Column] | None = None,
        max_gap: float | None = None,
        sheet: str | None = None,
    ) -> "Trajectory":
        """Read a recording from CSV, TSV, text separated by spaces, or a spreadsheet.

        By default it takes the time column, quaternion columns by their names, and the other
        numeric columns as positions, except counters and those named as velocities,
        accelerations or forces. Where the file leaves a doubt, the error asks for one of:

        - `columns`: those to use, as names, patterns such as "actual_q_*", or numbers from 0.
        - `time` and `time_unit` ("s", "ms", "us" or "ns"), or `dt` for a file with no times.
        - `quaternion`: the columns for "w", "x", "y" and "z".
        - `max_gap`: the longest time without a sample, in seconds, that may be bridged.
        """
        found = read_recording(path, columns, time, time_unit, dt, quaternion, max_gap, sheet)
        return cls(found.time, found.position, found.orientation, names=found.names)

    def write(self, path: PathLike, *, derivatives: bool = False) -> None:
        """Write CSV with `t`, the positions, any `qw, qx, qy, qz`, and if asked the derivatives."""
        columns = {"t": self.time, **dict(zip(self.names, self.position.T, strict=True))}
        blocks: list[tuple[str, Sequence[str], Array]] = []
        if self.orientation is not None:
            blocks.append(("q{}", "wxyz", turning.unbroken(self.orientation)))
        if derivatives:
            blocks += [
                ("{}_velocity", self.names, self.velocity),
                ("{}_acceleration", self.names, self.acceleration),
            ]
        if derivatives and self.orientation is not None:
            blocks += [
                ("angular_velocity_{}", "xyz", self.angular_velocity),
                ("angular_acceleration_{}", "xyz", self.angular_acceleration),
            ]
        for pattern, labels, values in blocks:
            columns.update(zip(map(pattern.format, labels), values.T, strict=True))
        write_csv(path, columns)

    @property
    def duration(self) -> float:
        """The time of the last step, in seconds."""
        return float(self.time[-1])

    @cached_property
    def velocity(self) -> Array:
        """Steps × dimensions, in the position's units a second."""
        return self._slope(self.position)

    @cached_property
    def acceleration(self) -> Array:
        """Steps × dimensions, in the position's units a second squared."""
        return self._slope(self.velocity)

    @cached_property
    def angular_velocity(self) -> Array:
        """Steps × 3, in radians a second about the fixed axes."""
        if self.orientation is None:
            raise InputError("this trajectory has no orientation, and so no angular velocity")
        quaternions = turning.unbroken(self.orientation)
        return turning.rate(quaternions, self._slope(quaternions))

    @cached_property
    def angular_acceleration(self) -> Array:
        """Steps × 3, in radians a second squared about the fixed axes."""
        return self._slope(self.angular_velocity)

    def _slope(self, values: Array) -> Array:
        return np.gradient(values, self.time, axis=0, edge_order=2 if len(self) > 2 else 1)

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        turns = "" if self.orientation is None else " and orientation"
        return f"<Trajectory of {list(self.names)}{turns}: {len(self)} steps, {self.duration:g} s>"


class Rollouts:
    """A batch of rollouts. Each array has a leading axis for them, and `rollouts[i]` is one."""

    def __init__(
        self, time: Array, paths: Array, quaternions: Array | None, names: tuple[str, ...]
    ) -> None:
        self.time = time
        self.position, self.velocity, self.acceleration = paths
        self._paths, self._quaternions, self._names = paths, quaternions, names

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, index: int) -> Trajectory:
        time = self.time[operator.index(index)]
        spin = turning.sample(self._quaternions, len(time), time[-1])
        return exact(time, self._paths[:, index], spin, self._names)

    def __iter__(self) -> Iterator[Trajectory]:
        return map(self.__getitem__, range(len(self)))


def exact(
    time: Array, path: Array, spin: turning.Spin | None, names: tuple[str, ...]
) -> Trajectory:
    """Return a rollout: a trajectory that needs no checks, and whose derivatives are known."""
    rollout = object.__new__(Trajectory)
    rollout.time, rollout.names, rollout.orientation = time, names, None
    rollout.position, rollout.velocity, rollout.acceleration = path
    if spin is not None:
        rollout.orientation = turning.rotation(spin.quaternion)
        rollout.angular_velocity, rollout.angular_acceleration = spin.velocity, spin.acceleration
    return rollout


def checked_names(names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    """Return a name for each of `count` dimensions, by default p0, p1 and so on."""
    if names is None:
        return tuple(f"p{index}" for index in range(count))
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else ()
    if len({name for name in listed if isinstance(name, str)}) != count or len(listed) != count:
        raise InputError(f"names is {show(names)}; give {count} different names")
    for taken in sorted({"t", "qw", "qx", "qy", "qz"}.intersection(listed)):
        raise InputError(f"the name {taken!r} is kept for time or orientation; use another")
    return listed


def _checked_time(given: Any) -> Array:
    time = floats(given, "time")
    if time.ndim != 1 or len(time) < 2:
        raise InputError(f"time has shape {time.shape}; give one time a step, for 2 steps or more")
    for bad in np.flatnonzero(~np.isfinite(time)):
        raise InputError(f"time[{bad}] is {time[bad]}; give finite times")
    for bad in np.flatnonzero(np.diff(time) <= 0) + 1:
        raise InputError(f"time[{bad}] is {time[bad]}, after {time[bad - 1]}; times must rise")
    return time - time[0]


def _checked_position(given: Any, steps: int) -> Array:
    position = np.empty((steps, 0)) if given is None else floats(given, "position")
    if position.ndim not in (1, 2) or len(position) != steps:
        raise InputError(f"position has shape {position.shape}, but needs {steps} rows, one a time")
    position = position[:, None] if position.ndim == 1 else position
    for step, dimension in np.argwhere(~np.isfinite(position)):
        value = position[step, dimension]
        raise InputError(f"position[{step}, {dimension}] is {value}; drop that step, or fill it in")
    return position


def _checked_orientation(given: Any, steps: int) -> Rotation | None:
    if given is not None and turning.checked(given, "orientation").shape != (steps, 4):
        raise InputError(f"orientation needs {steps} rotations, one a time")
    return given
