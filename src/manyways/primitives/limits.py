"""Limits on a movement, and the check that it keeps them between its steps too."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from manyways.core.errors import InputError
from manyways.core.values import Array, floats, show
from manyways.primitives import basis, turning

LINEAR = ("position", "velocity", "acceleration")
ANGULAR = ("angular_velocity", "angular_acceleration")
# More points make the check slower, and shrink the margin that it keeps for peaks between them.
_POINTS_FOR_A_WEIGHT, _LEAST_POINTS = 24, 240
_ROUNDING = 1e-9


class LimitError(InputError):
    """A movement would break a limit."""


class Bounds(NamedTuple):
    """The lowest and highest value for each dimension. An open side is infinite."""

    low: Array
    high: Array


Limits = Mapping[str, Bounds]


def read_bounds(kind: str, given: Any, dimensions: int) -> Bounds:
    """Return a user's limit: (low, high) for position, and otherwise the greatest magnitude."""
    what = f"the {kind} limit"
    if kind == "position":
        if not isinstance(given, tuple | list | np.ndarray) or len(given) != 2:
            raise InputError(f"{what} is {show(given)}; give (lows, highs)")
        return read_sides(kind, given[0], given[1], dimensions)
    greatest = floats(given, what)
    if (greatest <= 0).any():
        raise InputError(f"{what} is {show(given)}; give the greatest magnitude, above 0")
    return read_sides(kind, -greatest, greatest, dimensions)


def read_sides(kind: str, low: Any, high: Any, dimensions: int) -> Bounds:
    """Return bounds, each side given as one number for all dimensions or one for each."""
    what, count = f"the {kind} limit", 1 if kind in ANGULAR else dimensions
    high, low = _side(high, what, count), _side(low, what, count)
    if (low > high).any():
        raise InputError(f"{what} has lows {show(low)} above highs {show(high)}; swap them")
    return Bounds(low, high)


def _side(given: Any, what: str, count: int) -> Array:
    values = floats(given, what)
    if values.shape not in ((), (count,)) or np.isnan(values).any():
        raise InputError(f"{what} is {show(given)}; give one number or {count}, with inf for none")
    return np.broadcast_to(values, count)


def enforce(
    limits: Limits,
    names: tuple[str, ...],
    coefficients: Array,
    quaternions: Array | None,
    duration: float,
) -> None:
    """Raise if a path breaks a limit at any time, whichever steps it is later sampled at."""
    if not limits:
        return
    points = max(_LEAST_POINTS, _POINTS_FOR_A_WEIGHT * len(coefficients))
    path = basis.in_seconds(basis.sample(coefficients, points, crowded=True), duration)
    watched = None if limits.keys().isdisjoint(ANGULAR) else quaternions
    spin = turning.sample(watched, points, duration, crowded=True)
    enforce_samples(limits, names, basis.grid(points, crowded=True) * duration, path, spin)


def enforce_samples(
    limits: Limits, names: tuple[str, ...], time: Array, path: Array, spin: turning.Spin | None
) -> None:
    """Raise if one sample, or the smooth curve through many, breaks a limit."""
    for kind, signal in _signals(limits, path, spin):
        rows = np.ascontiguousarray(signal.T)  # NumPy is several times quicker along rows
        # A parabola's peak passes its nearest sample by at most an eighth of the second difference.
        peaks = rows.copy()
        peaks[:, 1:-1] += (2 * rows[:, 1:-1] - rows[:, :-2] - rows[:, 2:]) / 6
        lowest, highest = np.minimum(rows, peaks), np.maximum(rows, peaks)
        least, most, (low, high) = lowest.min(axis=1), highest.max(axis=1), limits[kind]
        rounding = _ROUNDING * np.maximum(most, -least)
        excess = np.array([low - least, most - high]) - rounding
        if (excess <= 0).all():
            continue
        side, column = np.unravel_index(np.argmax(excess), excess.shape)
        step = highest[column].argmax() if side else lowest[column].argmin()
        whose = f" of {names[column]!r}" if kind in LINEAR else ""
        cure = "change the movement" if kind == "position" else "give a longer duration"
        raise LimitError(
            f"the {kind}{whose} reaches {(least, most)[side][column]:.6g} at {time[step]:.3g} s, "
            f"past its limit of {limits[kind][side][column]:.6g}; {cure}"
        )


def _signals(limits: Limits, path: Array, spin: turning.Spin | None) -> Iterator[tuple[str, Array]]:
    signals = dict(zip(LINEAR, path, strict=True))
    if spin is not None:
        signals.update(zip(ANGULAR, np.linalg.norm(spin[1:], axis=2, keepdims=True), strict=True))
    return ((kind, signals[kind]) for kind in limits)
