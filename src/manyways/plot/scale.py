"""A scale for rewards that shows the first trials and the last digits of the best in one view."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from manyways.core.history import LARGEST
from manyways.core.values import Array
from manyways.plot.style import tick_text

LOPSIDED = 25.0  # typical gaps between the best and the worst, past which a line hides the best
MOST_DECADES = 4  # more would show finer differences, under longer tick labels
PENALTY_JUMP = 1e3  # rewards this many times further from the best than the rest are left off
MARGIN = 0.06
TICKS = 6


class RewardScale(NamedTuple):
    """Linear within `unit` of the best reward, and logarithmic beyond."""

    best: float
    worst: float
    unit: float

    @classmethod
    def of(cls, rewards: Array, minimize: bool, focus: float = 0.5) -> "RewardScale":
        """Fit a scale to finite rewards, with room for the best share `focus` of them."""
        rewards, sign = rewards.clip(-LARGEST, LARGEST), 1.0 if minimize else -1.0
        best = float(rewards.min() if minimize else rewards.max())
        gaps = np.sort(np.abs(rewards - best))
        gaps = gaps[gaps > 1e-13 * abs(best)]
        if not len(gaps):
            gaps = np.array([abs(best) or 1.0])
        jumps = np.flatnonzero(gaps[1:] > PENALTY_JUMP * gaps[:-1]) + 1
        gaps = gaps[: min(jumps[jumps > len(gaps) / 3], default=None)]
        span, typical = float(gaps[-1]), float(np.quantile(gaps, focus))
        unit = max(typical, span / 10**MOST_DECADES) if span > LOPSIDED * typical else 1e3 * span
        return cls(best, best + sign * span, unit)

    @property
    def is_linear(self) -> bool:
        return self.unit > abs(self.worst - self.best)

    def position(self, rewards: Any) -> Array:
        """Return where rewards lie along the scale, which rises with them."""
        return np.arcsinh((np.asarray(rewards) - self.best) / self.unit)

    def reward(self, positions: Any) -> Array:
        """Undo `position`."""
        return self.best + self.unit * np.sinh(np.clip(positions, -100, 100))

    def clip(self, rewards: Array) -> Array:
        """Bring penalties on to the scale."""
        return rewards.clip(min(self.best, self.worst), max(self.best, self.worst))

    def ticks(self, margin: float) -> Array:
        """Return round rewards that are about evenly spaced, up to `margin` past either end."""
        length = self.position(self.worst)
        if self.is_linear:
            locator = MaxNLocator(TICKS + 2, steps=[1, 2, 5, 10])
            ticks = np.array(locator.tick_values(self.best, self.worst))
            ticks[np.abs(ticks) < 1e-9 * np.ptp(ticks)] = 0.0  # not the rounding error of a sum
            return ticks[np.abs(self.position(ticks) / length - 0.5) <= 0.5 + margin]
        shares = np.linspace(0, 1, TICKS)[:, None] + np.array([-0.35, 0.35]) / (TICKS - 1)
        windows = self.reward(length * shares.clip(-margin, 1 + margin))
        return np.unique([_roundest(*sorted(window)) for window in windows])

    def apply(self, ax: Axes) -> None:
        """Put the scale on the vertical axis, with a wider margin at the bad end for failures."""
        if not self.is_linear:
            ax.set_yscale("function", functions=(self.position, self.reward))
        ticks = self.ticks(MARGIN)
        ax.set_yticks(ticks, list(map(tick_text, ticks)))
        ends = self.position(self.worst) * np.array([-MARGIN, 1 + 1.5 * MARGIN])
        ax.set_ylim(*np.sort(self.reward(ends)))


def _roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits between two others."""
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    steps = (digit * 10.0**power for power in range(top, top - 17, -1) for digit in (1, 0.5, 0.2))
    rounded = (step * round((low + high) / 2 / step) for step in steps)
    return next((value for value in rounded if low <= value <= high), low)
