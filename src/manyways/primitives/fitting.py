"""Fit a DMP's coefficients to demonstrations, by least squares on the positions themselves."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import eigh

from manyways.core.values import Array
from manyways.primitives import basis, turning
from manyways.primitives.trajectory import Trajectory

# A dimension is still if it moves within its noise, or less than this share of the widest one.
STILL_NOISES, STILL_SHARE = 6.0, 0.02
# However narrow (radians beside millimetres), it moves if this share of its travel is one way.
STEADY_SHARE = 0.9
# Start to goal, as a share of the range, below which a dimension is a detour and above which it is
# a reach. Lower values would mirror a taught lift; higher ones would keep an overshoot's size.
DETOUR_SHARE, REACH_SHARE = 0.7, 0.9
_POINTS_IN_A_SPAN = 4
_SMOOTHINGS = np.r_[0.0, np.logspace(-6, 4, 21)]  # 1 halves a wiggle as short as two spans
_PRICE_OF_A_MODE = 1.4  # in samples; at the textbook's 1, noise is too often taken for movement
_RIDGE = 1e-14  # keeps two samples solvable, and is too small to bend any other fit
_CHUNK_ROWS = 100_000


class Scatter(NamedTuple):
    """Standard deviations among demonstrations. `path` and `turn` have a row for each weight."""

    path: Array
    turn: Array | None
    goal: Array
    duration: float


class Fit(NamedTuple):
    """The mean of the demonstrations: `controls` for the position, and `quaternions`."""

    controls: Array
    progress: Array
    quaternions: Array | None
    scatter: Scatter | None


def fit(demos: list[Trajectory], n_weights: int) -> Fit:
    """Fit each demonstration over its own duration, and average them."""
    fits = [_spline(demo, demo.position, n_weights) for demo in demos]
    paths = np.array([controls for controls, _ in fits])
    controls, noise = paths.mean(axis=0), np.mean([error for _, error in fits], axis=0)
    at_weights = basis.splines(n_weights)(basis.centres(n_weights)[2:-2])

    quaternions = turn_scatter = None
    if demos[0].orientation is not None:
        turns = np.array([_spline(d, turning.unbroken(d.orientation), n_weights)[0] for d in demos])
        turns[np.sum(turns * turns[0], axis=(1, 2)) < 0] *= -1
        quaternions = turns.mean(axis=0)
        offsets = [turning.between(at_weights @ quaternions, at_weights @ turn) for turn in turns]
        turn_scatter = np.std(offsets, axis=0, ddof=1) if len(demos) > 1 else None

    scatter = None
    if len(demos) > 1:
        scatter = Scatter(
            np.std(at_weights @ paths, axis=0, ddof=1),
            turn_scatter,
            np.std(paths[:, -1], axis=0, ddof=1),
            float(np.std([demo.duration for demo in demos], ddof=1)),
        )
    return Fit(controls, _progress(controls, noise), quaternions, scatter)


def _spline(demo: Trajectory, values: Array, n_weights: int) -> tuple[Array, Array]:
    """Return the closest spline from the first value to the last, and its error by column."""
    splines, phases = basis.splines(n_weights), demo.time / demo.duration
    shares = np.gradient(phases)[:, None]  # so that a burst of samples counts no more than one
    travel = values[-1] - values[0]
    gram, jerk = _roughness(phases, splines)
    moments, squares = np.zeros((len(gram), len(travel))), np.zeros(len(travel))
    for first in range(0, len(phases), _CHUNK_ROWS):
        rows = slice(first, first + _CHUNK_ROWS)
        design = BSpline.design_matrix(phases[rows], splines.t, splines.k)
        detour = values[rows] - values[0] - np.outer(phases[rows], travel)
        gram += (design.T @ (design * shares[rows])).toarray()
        moments += design.T @ (shares[rows] * detour)
        squares += np.sum(shares[rows] * detour**2, axis=0)

    bends = np.zeros_like(moments)
    bends[1:-1], errors = _smoothed(
        gram[1:-1, 1:-1], jerk[1:-1, 1:-1], moments[1:-1], squares, len(phases)
    )
    controls = values[0] + np.outer(basis.centres(n_weights), travel) + bends
    controls[-1] = values[-1]
    return controls, errors


def _roughness(phases: Array, splines: BSpline) -> tuple[Array, Array]:
    """Return two penalties on jerk: on just the wiggles that hide between samples, and on all."""
    spans = len(splines.c) - splines.k
    points = basis.grid(2 * _POINTS_IN_A_SPAN * spans + 1)[1::2]
    spacing = np.minimum(np.diff(phases)[np.searchsorted(phases, points) - 1], 1 / spans)
    jerk = splines(points, 3) / (np.pi * spans) ** 3 / np.sqrt(len(points))
    hidden = jerk * (spans * spacing[:, None]) ** 3
    return hidden.T @ hidden, jerk.T @ jerk


def _smoothed(
    gram: Array, jerk: Array, moments: Array, squares: Array, samples: int
) -> tuple[Array, Array]:
    """Solve each column's least squares with as much smoothing as its noise calls for.

    The strength is chosen by generalised cross-validation. Without it, a millimetre of noise on the
    first sample makes a replay start with a jolt. Also returns each column's error.
    """
    roughness, modes = eigh(jerk, gram + _RIDGE * np.eye(len(gram)))
    sizes = modes.T @ moments
    can_tell_noise = samples > 2 * len(gram)
    kept = 1 / (1 + np.outer(_SMOOTHINGS * can_tell_noise, roughness.clip(0.0)))
    errors = np.maximum(squares - kept * (2 - kept) @ sizes**2, 0.0)
    spare = np.maximum(samples - _PRICE_OF_A_MODE * kept.sum(axis=1, keepdims=True), 1.0)
    best = np.argmin(errors / spare**2, axis=0)
    return modes @ (kept[best].T * sizes), np.sqrt(errors[best, np.arange(len(best))])


def _progress(controls: Array, noise: Array) -> Array:
    """Return, for each dimension, the spline from 0 to 1 along which a moved goal blends in.

    A reach follows its own signed steps, so that it merely scales. A detour or a round trip
    follows the distance covered, so that it keeps its shape and nothing is divided by goal minus
    start. A dimension that stands still follows the others.
    """
    n_weights, steps = len(controls) - basis.END_ROWS, np.diff(controls, axis=0)
    phases = basis.grid(_POINTS_IN_A_SPAN * len(controls))
    path = basis.splines(n_weights)(phases) @ (controls - controls[0])
    widths, travel = np.ptp(path, axis=0), np.abs(np.diff(path, axis=0)).sum(axis=0)
    wide = widths > STILL_SHARE * widths.max(initial=0.0)
    steady = np.abs(path[-1]) > STEADY_SHARE * travel
    moving = (wide | steady) & (widths > STILL_NOISES * noise)
    shared = np.diff(basis.resting_progress(n_weights))
    if moving.any():
        shared = np.linalg.norm(steps[:, moving], axis=1)

    rises = np.where(moving, np.abs(steps), shared[:, None])
    risen = np.cumsum(np.pad(rises, ((1, 0), (0, 0))), axis=0)
    progress = risen / risen[-1]
    for column in np.flatnonzero(moving & (np.abs(path[-1]) > DETOUR_SHARE * widths)):
        direct = abs(path[-1, column]) / widths[column]
        reach = np.interp(direct, [DETOUR_SHARE, REACH_SHARE], [0.0, 1.0])
        own = controls[:, column] - controls[0, column]
        progress[:, column] += reach * (own / own[-1] - progress[:, column])
    return progress
