"""Checks on the shapes and time grids that users give to a DMP."""

import math
from typing import Any

import numpy as np

from manyways.core.errors import InputError
from manyways.core.values import Array, floats, positive, show, whole

MAX_WEIGHTS = 500  # for each dimension
MAX_SAMPLES = 100_000_000  # steps × dimensions, in a rollout or a batch
_ROUNDING = 1e-6  # of a step: 0.07 / 0.01 is 7.000000000000001, and means 7


def finite(given: Any, what: str, shape: tuple[int, ...]) -> Array:
    """Return finite values of this shape. They may also come flat."""
    values = floats(given, what)
    if values.shape != shape and (values.ndim > 1 or values.size != math.prod(shape)):
        raise InputError(f"{what} has shape {values.shape}, but needs {shape}")
    if not np.isfinite(values).all():
        raise InputError(f"{what} is {show(values)}; give finite numbers")
    return values.reshape(shape)


def magnitudes(given: Any, what: str, count: int) -> Array:
    """Return `count` values of 0 or more, given as one for all or one for each."""
    values = floats(given, what)
    if values.shape not in ((), (count,)) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{what} is {show(given)}; give one number or {count}, each 0 or more")
    return np.broadcast_to(values, count)


def batch_size(batch: dict[str, Array], single: dict[str, Array]) -> int:
    """Check that each value has its `single` shape, or a stack of such, and count the stack."""
    stacks = {name: values for name, values in batch.items() if values.ndim > single[name].ndim}
    count = max([1, *map(len, stacks.values())])
    for name, values in batch.items():
        shape = single[name].shape
        if values.shape not in (shape, (count, *shape)):
            raise InputError(
                f"{name} has shape {values.shape}, but needs {shape}, or that for each rollout"
            )
        finite(values, name, values.shape)
    return count


def time_grid(
    duration: Any, steps: Any, dt: Any, usual_duration: float, usual_steps: int
) -> tuple[float, int]:
    """Return the duration and the number of steps, from whichever of the three are given."""
    seconds = usual_duration if duration is None else positive(duration, "duration")
    count = usual_steps if steps is None else whole(steps, "steps", 2, MAX_SAMPLES)
    if dt is None:
        return seconds, count
    dt = positive(dt, "dt")
    if steps is not None and duration is None:
        return (count - 1) * dt, count
    if seconds / dt > MAX_SAMPLES:
        raise InputError(f"dt is {dt}, which gives over {MAX_SAMPLES:,} steps; give a longer one")
    intervals = max(1, math.ceil(seconds / dt - _ROUNDING))
    if steps is not None and count != intervals + 1:
        raise InputError(f"{seconds} s at a dt of {dt} is not {count} steps; give two of the three")
    return (
        seconds if abs(seconds / dt - intervals) <= _ROUNDING else intervals * dt
    ), intervals + 1
