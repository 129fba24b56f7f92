"""A dynamic movement primitive for joints, positions and orientations."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.values import Array, floats, positive, show, whole
from manyways.primitives import basis, fitting, limits, saved, turning
from manyways.primitives.limits import Limits
from manyways.primitives.sizes import MAX_SAMPLES, MAX_WEIGHTS, batch_size, finite, time_grid
from manyways.primitives.trajectory import Rollouts, Trajectory, checked_names, exact

DEFAULT_STEPS = 101


class DMP:
    """A movement that can be replayed from another start, to another goal, or in another time.

    With zero weights it is a critically damped spring from `start` to `goal`. Weights bend the
    path in its own units. A DMP never changes: `replace` and `with_limits` return new ones.

    The path's coefficients (see `basis`) are start + progress·(goal − start) + offsets.
    """

    names: tuple[str, ...]
    start: Array
    goal: Array
    duration: float
    steps: int
    progress: Array
    offsets: Array
    quaternions: Array | None
    limits: Limits
    scatter: fitting.Scatter | None

    def __init__(
        self,
        start: Any,
        goal: Any,
        duration: float,
        n_weights: int = 20,
        *,
        start_orientation: Rotation | None = None,
        goal_orientation: Rotation | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        count = whole(n_weights, "n_weights", most=MAX_WEIGHTS) + basis.END_ROWS
        size, quaternions = floats(start, "start").size, None
        if start_orientation is not None:
            still = np.tile(turning.single(start_orientation, "start_orientation"), (count, 1))
            quaternions = turning.moved(still, None, goal_orientation)
        elif size == 0 or goal_orientation is not None:
            raise InputError("the start is missing; give it for position, orientation or both")
        progress = np.zeros((count + 1, size))
        progress[-1] = 1.0
        self._set(
            names=checked_names(names, size),
            start=finite(start, "start", (size,)),
            goal=finite(goal, "goal", (size,)),
            duration=positive(duration, "duration"),
            steps=DEFAULT_STEPS,
            progress=progress,
            offsets=np.zeros_like(progress),
            quaternions=quaternions,
            limits={},
            scatter=None,
        )

    @classmethod
    def fit(cls, trajectory: Trajectory | Iterable[Trajectory], n_weights: int = 20) -> "DMP":
        """Fit one demonstration, or the mean of several, each stretched to the mean duration."""
        demos = _demonstrations(trajectory)
        found = fitting.fit(demos, whole(n_weights, "n_weights", most=MAX_WEIGHTS))
        start, goal = found.controls[[0, -1]]
        offsets = found.controls - start - found.progress * (goal - start)
        no_step_response = ((0, 1), (0, 0))
        return object.__new__(cls)._set(
            names=demos[0].names,
            start=start,
            goal=goal,
            duration=float(np.mean([demo.duration for demo in demos])),
            steps=round(np.mean([len(demo) for demo in demos])),
            progress=np.pad(found.progress, no_step_response),
            offsets=np.pad(offsets, no_step_response),
            quaternions=found.quaternions,
            limits={},
            scatter=found.scatter,
        )

    @classmethod
    def load(cls, path: PathLike) -> "DMP":
        """Read a DMP that `save` wrote."""
        return object.__new__(cls)._set(**saved.read(path))

    def save(self, path: PathLike) -> None:
        """Write the DMP, with its limits, as JSON."""
        saved.write(path, vars(self))

    @property
    def n_weights(self) -> int:
        """The number of weights in each dimension."""
        return len(self.offsets) - basis.END_ROWS - 1

    @property
    def weights(self) -> Array:
        """Dimensions × `n_weights`: how far the path bends, in its own units, as time goes on."""
        return self.offsets[basis.WEIGHT_ROWS].T

    @property
    def coefficients(self) -> Array:
        """The path as a row for each response of `basis`."""
        return _coefficients(self.start, self.goal, self.progress, self.offsets)

    def replace(
        self,
        *,
        start: Any = None,
        goal: Any = None,
        duration: float | None = None,
        weights: Any = None,
        start_orientation: Rotation | None = None,
        goal_orientation: Rotation | None = None,
        turns: Any = None,
    ) -> "DMP":
        """Return this DMP with other values.

        `turns` is to the orientation what weights are to the position: 3 × `n_weights` radians
        about the fixed axes, added to the turning that is already there.
        """
        changes: dict[str, Any] = {}
        for name, value in (("start", start), ("goal", goal)):
            if value is not None:
                changes[name] = finite(value, name, self.start.shape)
        if duration is not None:
            changes["duration"] = positive(duration, "duration")
        if weights is not None:
            changes["offsets"] = self._with_weights(finite(weights, "weights", self.weights.shape))
        if any(given is not None for given in (start_orientation, goal_orientation, turns)):
            quaternions = turning.moved(self._turning(), start_orientation, goal_orientation)
            if turns is not None:
                inner = finite(turns, "turns", (3, self.n_weights)).T
                quaternions = turning.turned(quaternions, np.pad(inner, ((2, 2), (0, 0))))
            changes["quaternions"] = quaternions
        return self._copy(**changes) if changes else self

    def with_limits(
        self,
        *,
        position: Any = None,
        velocity: Any = None,
        acceleration: Any = None,
        angular_velocity: float | None = None,
        angular_acceleration: float | None = None,
    ) -> "DMP":
        """Return this DMP with these limits set, and any others kept.

        `position` is (lows, highs). The rest are greatest magnitudes. Each is one number for all
        dimensions, or one for each. A rollout that would break a limit raises `LimitError`.
        """
        given = position, velocity, acceleration, angular_velocity, angular_acceleration
        bounds = dict(self.limits)
        for kind, limit in zip(limits.LINEAR + limits.ANGULAR, given, strict=True):
            if limit is not None:
                bounds[kind] = limits.read_bounds(kind, limit, len(self.names))
                if kind in limits.ANGULAR:
                    self._turning()
        return self._copy(limits=bounds)

    def check(self) -> None:
        """Raise `LimitError` if the movement breaks one of its limits."""
        limits.enforce(self.limits, self.names, self.coefficients, self.quaternions, self.duration)

    def rollout(
        self,
        start: Any = None,
        goal: Any = None,
        duration: float | None = None,
        steps: int | None = None,
        dt: float | None = None,
        **changes: Any,
    ) -> Trajectory:
        """Play the movement, with any changes that `replace` takes.

        It has `steps` even steps, by default as many as the demonstration. With `dt` instead,
        the duration is rounded up to whole steps of that length.
        """
        duration, steps = time_grid(duration, steps, dt, self.duration, self.steps)
        _refuse_too_many(steps * (len(self.names) + 1))
        dmp = self.replace(start=start, goal=goal, duration=duration, **changes)
        dmp.check()
        path = basis.in_seconds(basis.sample(dmp.coefficients, steps), duration)
        spin = turning.sample(dmp.quaternions, steps, duration)
        return exact(basis.grid(steps) * duration, path, spin, self.names)

    def rollout_many(
        self,
        *,
        start: Any = None,
        goal: Any = None,
        duration: Any = None,
        weights: Any = None,
        steps: int | None = None,
    ) -> Rollouts:
        """Play many variations at once. Each argument holds one value for all, or one for each."""
        given = {"start": start, "goal": goal, "duration": duration, "weights": weights}
        own = {name: np.asarray(getattr(self, name)) for name in given}
        batch = {
            name: own[name] if value is None else floats(value, name)
            for name, value in given.items()
        }
        count = batch_size(batch, own)
        steps = time_grid(None, steps, None, self.duration, self.steps)[1]
        _refuse_too_many(count * max(steps, len(self.offsets)) * (len(self.names) + 1))
        durations = np.broadcast_to(batch["duration"], count)
        positive(durations.min(), "duration")

        starts, goals = batch["start"][..., None, :], batch["goal"][..., None, :]
        paths = _coefficients(starts, goals, self.progress, self._with_weights(batch["weights"]))
        paths = np.broadcast_to(paths, (count, *self.offsets.shape))
        for index, (path, seconds) in enumerate(zip(paths, durations, strict=True)):
            try:
                limits.enforce(self.limits, self.names, path, self.quaternions, seconds)
            except limits.LimitError as error:
                raise limits.LimitError(f"in rollout {index}, {error}") from None
        sampled = basis.sample(np.hstack(list(paths)), steps).reshape(3, steps, count, -1)
        sampled = basis.in_seconds(sampled, durations[:, None]).swapaxes(1, 2)
        return Rollouts(
            np.outer(durations, basis.grid(steps)), sampled, self.quaternions, self.names
        )

    def _with_weights(self, weights: Array) -> Array:
        offsets = np.tile(self.offsets, (*weights.shape[:-2], 1, 1))
        offsets[..., basis.WEIGHT_ROWS, :] = weights.swapaxes(-1, -2)
        return offsets

    def _turning(self) -> Array:
        if self.quaternions is None:
            raise InputError("this DMP has no orientation; fit it to a trajectory that has one")
        return self.quaternions

    def _set(self, **fields: Any) -> "DMP":
        for value in fields.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(fields)
        return self

    def _copy(self, **changes: Any) -> "DMP":
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy._set(**changes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a DMP cannot be changed; use replace or with_limits for {name!r}")

    def __repr__(self) -> str:
        turns = "" if self.quaternions is None else " and orientation"
        return f"<DMP of {list(self.names)}{turns}: {self.n_weights} weights, {self.duration:g} s>"


def _coefficients(start: Array, goal: Array, progress: Array, offsets: Array) -> Array:
    coefficients = progress * (goal - start) + offsets
    coefficients[..., :-1, :] += start  # the B-splines sum to one
    return coefficients


def _refuse_too_many(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(
            f"that is {samples:,} values, over the limit of {MAX_SAMPLES:,}; ask for fewer steps"
        )


def _demonstrations(given: Any) -> list[Trajectory]:
    demos = list(given) if isinstance(given, Iterable) else [given]
    if not demos or not all(isinstance(demo, Trajectory) for demo in demos):
        raise InputError(f"cannot fit {show(given)}; give a Trajectory, or a list of them")
    first = demos[0]
    for index, demo in enumerate(demos):
        if demo.names != first.names or (demo.orientation is None) != (first.orientation is None):
            raise InputError(
                f"demonstration {index} is {demo!r}, but the first is {first!r}; "
                "give all the same columns in the same order"
            )
    return demos
