"""Controllers, which turn a trial's parameters into an environment's actions."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from manyways.core.errors import InputError
from manyways.core.ranges import Range
from manyways.core.values import Array, flag, positive, show
from manyways.primitives.sizes import magnitudes
from manyways.primitives.tuning import Tuning

Act = Callable[[int, Array], Any]  # from the step's number and the flat observation to an action
Joints = Callable[[Array], tuple[Any, Any]]  # from an observation to positions and velocities


class Controller(Protocol):
    """What a `GymTask` needs of a controller. `env` is the Gymnasium environment."""

    def problem(self, env: Any) -> dict[str, Any]:
        """Return arguments for the `Problem`: `params`, and any others, such as `start`."""

    def begin(self, env: Any, params: Array) -> Act:
        """Return the function that acts in one episode, just after the reset."""


class Linear:
    """Linear feedback: action = gains · observation, plus an offset if `bias` is set.

    Every gain lies within ±`bound`. Gains are listed action by action.
    """

    def __init__(self, bound: float = 1.0, *, bias: bool = False) -> None:
        self._bound, self._bias = positive(bound, "bound"), flag(bias, "bias")

    def problem(self, env: Any) -> dict[str, Any]:
        """Return a block of gains, and one of offsets within the actions' range."""
        (observations,), actions = env.observation_space.shape, env.action_space
        params = {"gain": Range(-self._bound, self._bound, size=actions.low.size * observations)}
        if self._bias:
            reach = np.abs([actions.low, actions.high]).max()
            reach = reach if np.isfinite(reach) else self._bound
            params["bias"] = Range(-reach, reach, size=actions.low.size)
        return {"params": params}

    def begin(self, env: Any, params: Array) -> Act:
        """Return the feedback law for these gains."""
        count = env.action_space.low.size
        if not self._bias:
            feedback = params.reshape(count, -1).dot
            return lambda step, observation: feedback(observation)
        gains, bias = params[:-count].reshape(count, -1), params[-count:]
        return lambda step, observation: gains.dot(observation) + bias


class _Servo:
    """PD control: action = stiffness · position error + damping · velocity error."""

    def __init__(self, stiffness: Any, damping: Any, joints: Joints | None) -> None:
        if joints is not None and not callable(joints):
            raise InputError(f"joints is {show(joints)}; give a function of the observation")
        self._gains, self._joints = {"stiffness": stiffness, "damping": damping}, joints

    def _follow(self, env: Any, positions: Array, velocities: Array) -> Act:
        """Track a row a step, and after the last row hold its position."""
        count, last = env.action_space.low.size, len(positions) - 1
        if positions.shape[1] != count:
            raise InputError(
                f"the environment takes {count} actions, but {positions.shape[1]} joints are "
                "controlled; give one position for each action"
            )
        stiffness, damping = (magnitudes(gain, name, count) for name, gain in self._gains.items())
        joints = self._joints or _driven_joints(env.unwrapped)

        def act(step: int, observation: Array) -> Array:
            position, velocity = joints(observation)
            wanted = velocities[step] if step <= last else 0.0
            error = positions[min(step, last)] - position
            return stiffness * error + damping * (wanted - velocity)

        return act


class Hold(_Servo):
    """Holds a pose under PD control. The parameters, named in `pose`, are the joints' positions.

    `stiffness` and `damping` are one number, or one for each joint. `joints` gives the positions
    and velocities from an observation; for MuJoCo they default to those of the driven joints.
    """

    def __init__(
        self, pose: Mapping[str, Any], stiffness: Any, damping: Any, joints: Joints | None = None
    ) -> None:
        super().__init__(stiffness, damping, joints)
        self._pose = pose

    def problem(self, env: Any) -> dict[str, Any]:
        """Return the ranges of the pose."""
        return {"params": self._pose}

    def begin(self, env: Any, params: Array) -> Act:
        """Return the PD law for this pose."""
        return self._follow(env, params[None], np.zeros((1, len(params))))


class Track(_Servo):
    """Tracks a tuned DMP under PD control, and then holds its end. Gains are as for `Hold`.

    `dt` is the seconds in a step, and defaults to the environment's own. A movement that breaks
    a limit raises before the first step, so give `tuning.check` to the study.
    """

    def __init__(
        self,
        tuning: Tuning,
        stiffness: Any,
        damping: Any,
        joints: Joints | None = None,
        dt: float | None = None,
    ) -> None:
        if not isinstance(tuning, Tuning):
            raise InputError(f"cannot track {show(tuning)}; give Tuning(dmp, weights=...)")
        super().__init__(stiffness, damping, joints)
        self._tuning, self._dt = tuning, dt

    def problem(self, env: Any) -> dict[str, Any]:
        """Return the tuning's own problem."""
        return self._tuning.problem.to_dict()

    def begin(self, env: Any, params: Array) -> Act:
        """Return the PD law for this movement."""
        dt = getattr(env.unwrapped, "dt", None) if self._dt is None else self._dt
        if dt is None:
            raise InputError("the environment does not say how long a step is; give Track a dt")
        movement = self._tuning.movement(params, dt=dt)
        return self._follow(env, movement.position, movement.velocity)


def _driven_joints(simulation: Any) -> Joints:
    """Read the joints that a MuJoCo model's actuators drive, in the order of the actions."""
    on_joints = getattr(getattr(simulation, "model", None), "actuator_trntype", None)
    if on_joints is None or on_joints.any():  # 0 is MuJoCo's code for a joint
        raise InputError(
            "the environment's actions are not known to drive MuJoCo joints; give joints=, "
            "a function from an observation to positions and velocities"
        )
    model, data = simulation.model, simulation.data
    driven = model.actuator_trnid[:, 0]
    places, rates = model.jnt_qposadr[driven], model.jnt_dofadr[driven]
    return lambda observation: (data.qpos[places], data.qvel[rates])
