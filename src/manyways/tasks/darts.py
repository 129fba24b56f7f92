"""Darts with a player who improves, so that the best aim drifts and then jumps.

The task of Calinon, Pervez and Caldwell (2012). Lengths are millimetres from the bull, y up.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.optimize import minimize

from manyways.core.errors import InputError
from manyways.core.problem import Problem
from manyways.core.trial import Trial
from manyways.core.values import Array, flag, floats, show
from manyways.numerics.draws import normal
from manyways.numerics.jit import kernel

OFFICIAL = (20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5)
RADIUS = 170.0
SECTOR_ANGLE = math.pi / 10
FIRST_SPREAD, LAST_SPREAD, TRIALS = 75.0, 16.0, 3000
# From each of these radii outwards, a dart scores `bull + multiple * sector`.
RINGS = np.array([0.0, 6.35, 15.9, 99.0, 107.0, 162.0, RADIUS])
BULLS = np.array([50.0, 25.0, 0.0, 0.0, 0.0, 0.0, 0.0])
MULTIPLES = np.array([0.0, 0.0, 1.0, 3.0, 1.0, 2.0, 0.0])
_BULL_JUMPS, _MULTIPLE_JUMPS = np.diff(BULLS, prepend=0), np.diff(MULTIPLES, prepend=0)


class Darts:
    """Choose where to aim, while the throw's spread falls from 75 to 16 over 3,000 trials.

    The reward is the expected score, or with `thrown` the score of one dart. `sectors` are the
    twenty scores, clockwise from the top. `drift` and `start` are passed to the problem.
    """

    trials = TRIALS

    def __init__(
        self,
        thrown: bool = False,
        sectors: Sequence[float] = OFFICIAL,
        drift: bool | None = True,
        start: Any = None,
    ) -> None:
        scores = floats(sectors, "sectors")
        if scores.shape != (len(OFFICIAL),) or not np.isfinite(scores).all():
            raise InputError(f"sectors is {show(sectors)}; give 20 scores, clockwise from the top")
        self.thrown = flag(thrown, "thrown")
        self.sectors = tuple(scores.tolist())
        board = (-RADIUS, RADIUS)
        self.problem = Problem({"x": board, "y": board}, start=start, drift=drift)

    def __call__(self, trial: Trial) -> float:
        """Return the reward of a trial, whose id is the time."""
        if not self.thrown:
            return self.expected(trial.params, trial.id)
        x, y = trial.params.tolist()
        return self.score(*_land(x, y, self.spread(trial.id), trial.seed))

    @staticmethod
    def spread(time: float) -> float:
        """Return the throw's standard deviation at trial `time`. It stays at 16 after the last."""
        return FIRST_SPREAD + (LAST_SPREAD - FIRST_SPREAD) * min(time / (TRIALS - 1), 1.0)

    def score(self, x: float, y: float) -> float:
        """Return the score of a dart that lands here."""
        ring = RINGS.searchsorted(math.hypot(x, y), side="right") - 1
        sector = self.sectors[round(math.atan2(x, y) / SECTOR_ANGLE)]
        return BULLS.item(ring) + MULTIPLES.item(ring) * sector

    def expected(self, aim: Sequence[float] | Array, time: float) -> float:
        """Return the expected score of an aim at trial `time`."""
        return _expected(aim, self.sectors, self.spread(time))

    def best(self, time: float) -> tuple[tuple[float, float], float]:
        """Return the best aim at trial `time`, and its expected score."""
        return _best(self.sectors, self.spread(time))

    def regret(self, aim: Sequence[float] | Array, time: float) -> float:
        """Return the expected score that an aim gives away at trial `time`."""
        return self.best(time)[1] - self.expected(aim, time)


def _expected(aim: Sequence[float] | Array, sectors: tuple[float, ...], spread: float) -> float:
    # Enough rays in a sector for an error below 1e-5 points.
    rays = _rays(sectors, math.ceil(1.9 + 78 / spread))
    return _integrate(float(aim[0]), float(aim[1]), spread, rays)


@functools.lru_cache(maxsize=256)
def _rays(sectors: tuple[float, ...], count: int) -> Array:
    """Return Gauss-Legendre rays from the bull, as rows of (x, y, angle stood for, score)."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    angles = SECTOR_ANGLE * (np.arange(len(sectors))[:, None] + nodes / 2).ravel()
    widths = np.tile(weights * SECTOR_ANGLE / 2, len(sectors))
    return np.column_stack([np.sin(angles), np.cos(angles), widths, np.repeat(sectors, count)])


@kernel
def _integrate(x: float, y: float, spread: float, rays: Array) -> float:
    """Sum, over rays and ring edges, the step in score times the chance of landing beyond it."""
    total = 0.0
    for ray in range(len(rays)):
        along = (x * rays[ray, 0] + y * rays[ray, 1]) / spread
        across = (x * rays[ray, 1] - y * rays[ray, 0]) / spread
        on_ray = 0.0
        for ring in range(len(RINGS)):
            gap = (RINGS[ring] / spread - along) / math.sqrt(2)
            beyond = math.exp(-gap * gap) + along * math.sqrt(math.pi / 2) * math.erfc(gap)
            on_ray += beyond * (_BULL_JUMPS[ring] + _MULTIPLE_JUMPS[ring] * rays[ray, 3])
        total += rays[ray, 2] * math.exp(-across * across / 2) * on_ray
    return total / (2 * math.pi)


@kernel
def _land(x: float, y: float, spread: float, seed: int) -> tuple[float, float]:
    return x + spread * normal(seed, 0), y + spread * normal(seed, 1)


@functools.lru_cache(maxsize=2**14)
def _best(sectors: tuple[float, ...], spread: float) -> tuple[tuple[float, float], float]:
    """Climb from the highest peaks of a grid. No peak is narrower than the spread."""
    axis = np.linspace(-RADIUS, RADIUS, math.ceil(6 * RADIUS / spread))
    grid = np.array([[_expected((x, y), sectors, spread) for y in axis] for x in axis])
    high = grid >= grid.max() - 0.1 * np.ptp(grid)
    peaks = np.argwhere(high & (grid == maximum_filter(grid, 3)))
    climbs = (minimize(lambda aim: -_expected(aim, sectors, spread), axis[at]) for at in peaks)
    top = min(climbs, key=lambda climb: climb.fun)
    return (float(top.x[0]), float(top.x[1])), -float(top.fun)
