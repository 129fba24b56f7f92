"""A DMP played one step at a time, for a control loop."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from manyways.core.values import Array
from manyways.primitives import basis, limits, turning
from manyways.primitives.dmp import DMP
from manyways.primitives.sizes import finite, time_grid

SETTLING = 1.0  # durations after which the spring has removed all but 1/20,000 of an offset


class Setpoint(NamedTuple):
    """Where the movement is at one time. The last three are None without an orientation."""

    time: float
    position: Array
    velocity: Array
    acceleration: Array
    orientation: Rotation | None = None
    angular_velocity: Array | None = None
    angular_acceleration: Array | None = None


class Player:
    """Gives the rows of `dmp.rollout(dt=dt)` one by one, and after the last holds still.

    The goal may move, and the robot may be pushed, on the way. The DMP's spring then leads
    smoothly from where the movement was to where it now belongs.
    """

    def __init__(self, dmp: DMP, dt: float) -> None:
        duration, steps = time_grid(None, None, dt, dmp.duration, dmp.steps)
        self._dmp = dmp.replace(duration=duration)
        self._dmp.check()
        self._intervals = self._last_step = steps - 1
        self._step = 0
        self._offset = np.zeros((2, len(dmp.names)))  # from the plan, with its rate in the phase

    @property
    def done(self) -> bool:
        """Whether the movement has ended, and any change of course has settled."""
        return self._step > self._last_step

    def step(self, *, goal: Any = None, position: Any = None) -> Setpoint:
        """Return the next setpoint, first taking note of a new `goal` or a measured `position`.

        A setpoint that would break a limit raises `LimitError`, and the player stays as it was.
        """
        dmp, offset, before = self._dmp, self._offset, max(self._step - 1, 0)
        if goal is not None or position is not None:
            dmp = dmp.replace(goal=goal)
            dmp.check()
            planned = self._plan(dmp.coefficients, before)[:2, 0]
            offset = offset + (self._plan(self._dmp.coefficients, before)[:2, 0] - planned)
            if position is not None:
                offset[0] = finite(position, "position", dmp.start.shape) - planned[0]

        relaxed = basis.relax(offset[0], offset[1], (self._step - before) / self._intervals)
        path = self._plan(dmp.coefficients, self._step) + relaxed[:, None]
        path, spin = basis.in_seconds(path, dmp.duration), None
        if dmp.quaternions is not None:
            turns = self._plan(turning.coefficients(dmp.quaternions), self._step)
            spin = turning.spin(basis.in_seconds(turns, dmp.duration))
        time = self._step / self._intervals * dmp.duration
        limits.enforce_samples(dmp.limits, dmp.names, np.array([time]), path, spin)

        if not np.array_equal(offset, self._offset):
            self._last_step = max(self._last_step, before + round(SETTLING * self._intervals))
        self._dmp, self._offset, self._step = dmp, relaxed[:2], self._step + 1
        setpoint = Setpoint(time, *path[:, 0])
        if spin is None:
            return setpoint
        return setpoint._replace(
            orientation=turning.rotation(spin.quaternion[0]),
            angular_velocity=spin.velocity[0],
            angular_acceleration=spin.acceleration[0],
        )

    def _plan(self, coefficients: Array, step: int) -> Array:
        path = basis.evaluate(coefficients, np.array([min(step / self._intervals, 1.0)]))
        if step > self._intervals:
            path[1:] = 0.0
        return path
