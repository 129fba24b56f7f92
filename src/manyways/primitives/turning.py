"""Orientations as splines of quaternions, scalar first, which are normalised when sampled.

Unlike a spline of rotation vectors, this has no singularity, however far the movement turns.
Its *controls* are the coefficients of the B-splines, with four columns.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from manyways.core.errors import InputError
from manyways.core.values import Array, show
from manyways.primitives import basis

STILL = 0.05  # radians; a smaller turn may be mere noise, which says nothing about timing
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


class Spin(NamedTuple):
    """Orientations with their angular velocity and acceleration about the fixed axes."""

    quaternion: Array
    velocity: Array
    acceleration: Array


def rotation(quaternions: Array) -> Rotation:
    """Return quaternions of any length as a `Rotation`."""
    return Rotation.from_quat(quaternions, scalar_first=True)


def checked(given: Any, what: str) -> Array:
    """Return the quaternions of a user's `Rotation`."""
    if not isinstance(given, Rotation):
        raise InputError(f"{what} is {show(given)}; give a scipy.spatial.transform.Rotation")
    quaternions = given.as_quat(scalar_first=True)
    if not np.isfinite(quaternions).all():
        raise InputError(f"{what} is not finite; give valid rotations")
    return quaternions


def single(given: Any, what: str) -> Array:
    """Return the quaternion of a user's `Rotation`, which must hold just one."""
    quaternions = checked(given, what)
    if quaternions.size != 4:
        raise InputError(f"{what} holds {quaternions.size // 4} rotations; give one")
    return quaternions.reshape(4)


def unbroken(orientations: Rotation) -> Array:
    """Return quaternions whose signs never flip from one to the next."""
    quaternions = orientations.as_quat(scalar_first=True)
    flipped = np.einsum("ij,ij->i", quaternions[1:], quaternions[:-1]) < 0
    quaternions[1:][np.cumsum(flipped) % 2 == 1] *= -1
    return quaternions


def product(left: Array, right: Array) -> Array:
    """Multiply quaternions. Unlike `Rotation`, this keeps their lengths and signs."""
    (a, b, c, d), (e, f, g, h) = left.T, right.T
    return np.array(
        [
            a * e - b * f - c * g - d * h,
            a * f + b * e + c * h - d * g,
            a * g - b * h + c * e + d * f,
            a * h + b * g - c * f + d * e,
        ]
    ).T


def rate(quaternions: Array, slopes: Array) -> Array:
    """Return the angular velocity 2·q′·q⁻¹, which holds for quaternions of any length."""
    squares = np.sum(quaternions**2, axis=1, keepdims=True)
    return 2 * product(slopes, quaternions * _CONJUGATE)[:, 1:] / squares


def sample(
    controls: Array | None, steps: int, duration: float, *, crowded: bool = False
) -> Spin | None:
    """Return the orientations on a grid of phases, if there are any controls."""
    if controls is None:
        return None
    path = basis.sample(coefficients(controls), steps, crowded=crowded)
    return spin(basis.in_seconds(path, duration))


def spin(path: Array) -> Spin:
    """Return the orientations along a path of quaternions and its two derivatives in time."""
    values, slopes, bends = path
    velocity = rate(values, slopes)
    stretch = np.sum(values * slopes, axis=1) / np.sum(values**2, axis=1)
    return Spin(values, velocity, rate(values, bends) - 2 * stretch[:, None] * velocity)


def coefficients(controls: Array) -> Array:
    """Return the coefficients of a path with these controls and no step response."""
    return np.vstack([controls, np.zeros(4)])


def turned(controls: Array, turns: Array) -> Array:
    """Turn each control about the fixed axes by its own rotation vector."""
    return product(Rotation.from_rotvec(turns).as_quat(scalar_first=True), controls)


def between(old: Array, new: Array) -> Array:
    """Return the rotation vectors of the shortest turns from `old` to `new`."""
    return rotation(product(new, old * _CONJUGATE)).as_rotvec()


def moved(controls: Array, start: Rotation | None, goal: Rotation | None) -> Array:
    """Give a path a new start or goal. The change blends in as the path's own turning goes on."""
    angles = np.linalg.norm(between(controls[:-1], controls[1:]), axis=1)
    progress = basis.resting_progress(len(controls) - basis.END_ROWS)
    if angles.sum() > STILL:
        progress = np.r_[0.0, np.cumsum(angles)] / angles.sum()
    for name, end, row, share in (("start", start, 0, 1 - progress), ("goal", goal, -1, progress)):
        if end is not None:
            turn = between(controls[row], single(end, f"{name}_orientation"))
            controls = turned(controls, np.outer(share, turn))
    return controls
