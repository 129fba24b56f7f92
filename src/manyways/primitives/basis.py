"""The closed-form solution of the DMP's equation, on which every rollout rests.

In the phase s = t / duration, each dimension is a critically damped spring with a forcing term:

    y″ = 25·(6.25·(goal − y) − y′) + f(s)

The forcing term is a weighted sum of the functions B″ + 25·B′ + 156.25·B, where each B is a
B-spline. The spring's response to such a function is B itself. A path is therefore a spline plus
the spring's own step response, and its weights are in the units of the movement.

The *coefficients* of a path have a row for each of those responses: the start, the departure,
the weights, the arrival, the goal, and last the step response.
"""

from functools import lru_cache

import numpy as np
from scipy.interpolate import BSpline

from manyways.core.values import Array

FREQUENCY = 12.5  # of the spring, for each unit of phase: half of the damping of 25
DEGREE = 5  # the lowest that holds a minimum-jerk reach exactly
END_ROWS = 4  # the start, the departure, the arrival and the goal
WEIGHT_ROWS = slice(2, -3)
KEPT_ENTRIES = 2**18  # responses up to this size are kept; larger ones would hoard memory


@lru_cache(maxsize=16)
def splines(n_weights: int) -> BSpline:
    """Return all the B-splines of a DMP, as one function of the phase with a column for each."""
    count = n_weights + END_ROWS
    degree = min(DEGREE, count - 1)
    knots = np.pad(np.linspace(0.0, 1.0, count - degree + 1), degree, mode="edge")
    return BSpline(knots, np.eye(count), degree)


def centres(n_weights: int) -> Array:
    """Return the phase at which each B-spline acts. As coefficients, these give a steady motion."""
    basis = splines(n_weights)
    return np.convolve(basis.t[1:-1], np.ones(basis.k), "valid") / basis.k


def relax(offset: Array | float, rate: Array | float, phase: Array | float) -> Array:
    """Return the free spring's offset and its two derivatives, `phase` after it is let go."""
    growth = rate + FREQUENCY * offset
    linear = offset + growth * phase
    terms = linear, growth - FREQUENCY * linear, FREQUENCY * (FREQUENCY * linear - 2 * growth)
    return np.array(terms) * np.exp(-FREQUENCY * phase)


def evaluate(coefficients: Array, phases: Array) -> Array:
    """Return a path and its two derivatives in the phase, as 3 × phases × dimensions."""
    basis = splines(len(coefficients) - END_ROWS - 1)
    spline = BSpline.construct_fast(basis.t, np.ascontiguousarray(coefficients[:-1]), basis.k)
    step = relax(-1.0, 0.0, phases)
    step[0] += 1.0
    path = step[:, :, None] * coefficients[-1]
    for order in range(3):
        path[order] += spline(phases, order)
    return path


def sample(coefficients: Array, steps: int, *, crowded: bool = False) -> Array:
    """Return `evaluate` on a grid of phases. For most grids this is one matrix product."""
    if steps * len(coefficients) > KEPT_ENTRIES:
        return evaluate(coefficients, grid(steps, crowded))
    return responses(len(coefficients), steps, crowded) @ coefficients


@lru_cache(maxsize=16)
def responses(rows: int, steps: int, crowded: bool = False) -> Array:
    """Return the response to each coefficient on a grid of phases, as 3 × steps × rows."""
    return evaluate(np.eye(rows), grid(steps, crowded))


def grid(steps: int, crowded: bool = False) -> Array:
    """Return phases from 0 to 1, evenly spaced or `crowded` towards both ends."""
    even = np.arange(steps) / (steps - 1)
    return np.sin(np.pi / 2 * even) ** 2 if crowded else even


def in_seconds(path: Array, duration: Array | float) -> Array:
    """Turn derivatives in the phase into derivatives in time, in place."""
    path[1] /= duration
    path[2] /= duration * duration
    return path


def resting_progress(n_weights: int) -> Array:
    """Return the B-splines' coefficients for a smooth rise from rest at 0 to rest at 1."""
    phases = centres(n_weights)
    share = ((phases - phases[1]) / (phases[-2] - phases[1])).clip(0.0, 1.0)
    return share**3 * (10 - 15 * share + 6 * share**2)
