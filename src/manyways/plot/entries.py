"""The parameter or context entry that runs along an axis."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from manyways.core.errors import InputError
from manyways.core.ranges import ROUNDING, Box, Range
from manyways.core.values import Array, show
from manyways.plot.style import plain, tick_text

MOST_STEPS = 8


class Entry(NamedTuple):
    """One entry that can vary. `box` holds it alone, and without steps."""

    name: str
    place: int  # among all the entries
    free: int  # among those that can vary
    box: Box
    steps: Array  # the settings of a stepped range, if they are few enough to be its ticks

    @classmethod
    def of(cls, box: Box, name: str) -> "Entry":
        """Return the entry of `box` with this name."""
        names = [box.names[place] for place in box.free]
        if name not in names:
            raise InputError(f"{show(name)} is no {box.noun} that varies; use one of {show(names)}")
        place = box.names.index(name)
        span = Range(box.low[place], box.high[place], log=bool(box.log[place]))
        step = box.step[place]
        is_coarse = span.high - span.low < MOST_STEPS * step
        steps = np.arange(span.low, span.high + ROUNDING * step, step) if is_coarse else np.empty(0)
        return cls(name, place, names.index(name), Box({name: span}, box.noun), steps.round(12))

    def to_unit(self, values: Array) -> Array:
        """Map the user's values, of any shape, to [0, 1]."""
        return self.box.to_unit(values[..., None])[..., 0]

    def from_unit(self, shares: Array) -> Array:
        """Map shares of the range, of any shape, to the user's values."""
        return self.box.from_unit(shares.clip(0.0, 1.0)[..., None])[..., 0]

    def grid(self, count: int) -> Array:
        """Return values that are evenly spaced on this entry's scale."""
        return self.from_unit(np.linspace(0.0, 1.0, count))

    def part(self, low: float, high: float) -> "Entry":
        """Return the entry between two shares of its range."""
        low, high = self.from_unit(np.array([low, high]))
        span = Range(low, high, log=bool(self.box.log[0]))
        return self._replace(box=Box({self.name: span}, self.box.noun))

    def label(self, ax: Axes, side: str) -> None:
        """Give the axis "x" or "y" this entry's name, scale and range."""
        axis, (low, high) = ax.xaxis if side == "x" else ax.yaxis, self.grid(2)
        axis.set_label_text(plain(self.name))
        if self.box.log[0]:
            ax.set(**{f"{side}scale": "log"})
            marks = LogLocator(subs=[1] if high > 200 * low else [1, 2, 5])
            axis.set_major_locator(marks if high > 8 * low else MaxNLocator(5))
            axis.set_major_formatter(tick_text)
            axis.set_minor_formatter(NullFormatter())
        else:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if len(self.steps):
            axis.set_ticks(self.steps, list(map(tick_text, self.steps)))
        ax.set(**{f"{side}lim": (low, high)})


def pick_entries(box: Box, given: list[str | None], order: Any = None) -> list[Entry]:
    """Return the named entries, taking unnamed ones in `order` for as long as any are left."""
    named = [name for name in given if name is not None]
    if len(set(named)) < len(named):
        raise InputError(f"both axes are {show(named[0])}; give two different names")
    places = box.free if order is None else box.free[order]
    spare = (box.names[place] for place in places if box.names[place] not in named)
    names = [next(spare, None) if name is None else name for name in given]
    return [Entry.of(box, name) for name in names if name is not None]
