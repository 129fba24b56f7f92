"""Named ranges, and the map between users' values and the unit cube."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from manyways.core.errors import InputError
from manyways.core.limits import MAX_PARAMS
from manyways.core.values import Array, flag, floats, number, positive, show, whole

# The share of a range by which a value may overshoot a bound through rounding alone.
ROUNDING = 1e-7


@dataclass(frozen=True)
class Range:
    """One setting, or a block of `size` settings with the same bounds.

    With `log`, equal ratios count as equal distances. With `step`, only `low`, `low + step` and
    so on are proposed. Equal bounds fix the value.
    """

    low: float
    high: float
    size: int = 1
    log: bool = False
    step: float | None = None

    def __post_init__(self) -> None:
        low, high = number(self.low, "low"), number(self.high, "high")
        step = None if self.step is None else positive(self.step, "step")
        size, log = whole(self.size, "size", most=MAX_PARAMS), flag(self.log, "log")
        if low > high:
            raise InputError(f"low is {low}, above high at {high}; swap the bounds")
        if not math.isfinite(high - low):
            raise InputError(f"the range [{low}, {high}] is too wide to compute with; narrow it")
        if log and low <= 0:
            raise InputError(f"low is {low}, but a log range needs bounds above 0")
        if step is not None and 0 < (high - low) * (1 + ROUNDING) < step:
            raise InputError(f"step is {step}, wider than [{low}, {high}]; give a smaller step")
        vars(self).update(low=low, high=high, size=size, log=log, step=step)


class Box:
    """Named ranges laid end to end: the parameters of a problem, or its context.

    Users' values are flat arrays of `size` entries. The unit cube has only the `free` entries,
    those whose bounds differ.
    """

    def __init__(self, ranges: Mapping[str, Range], noun: str) -> None:
        self.noun = noun
        self.names: list[str] = []
        self.places: dict[str, int | slice] = {}
        for name, span in ranges.items():
            first = len(self.names)
            self.names += [name] if span.size == 1 else [f"{name}[{i}]" for i in range(span.size)]
            self.places[name] = first if span.size == 1 else slice(first, len(self.names))
        self.places.update({name: i for i, name in enumerate(self.names)})
        self.size = len(self.names)

        entries = [span for span in ranges.values() for _ in range(span.size)]
        self.low = np.array([span.low for span in entries])
        self.high = np.array([span.high for span in entries])
        self.log = np.array([span.log for span in entries], dtype=bool)
        self.step = np.array([span.step or 0.0 for span in entries])
        self.free = np.flatnonzero(self.low < self.high)
        self.stepped = bool(self.step.any())
        self._grids = [(self.places[name], span) for name, span in ranges.items() if span.step]
        self._logs = self.log[self.free]
        self._origin = self._straighten(self.low)
        self._width = self._straighten(self.high) - self._origin
        # Where `origin + unit * width` is all there is to do, and cannot round past a bound.
        self._linear = len(self.free) == self.size and not (self.stepped or self.log.any())
        if self._linear:
            over = self._origin + self._width > self.high
            self._width[over] = np.nextafter(self._width[over], 0)
        # NumPy is several times quicker on small arrays of the same shape than on broadcast ones.
        self._line = (self._origin, self._width), (self._origin[None], self._width[None])

    def _straighten(self, values: Array) -> Array:
        free = values[..., self.free]
        return np.log(free, out=free, where=self._logs)

    def to_unit(self, values: Array) -> Array:
        """Map users' values, one row or many, into the unit cube."""
        return ((self._straighten(values) - self._origin) / self._width).clip(0.0, 1.0)

    def from_unit(self, points: Array) -> Array:
        """Map points of the unit cube to users' values, on their steps and within bounds."""
        origin, width = self._line[points.ndim > 1]
        free = points * width
        free += origin
        if self._linear:
            return free
        values = np.empty((*points.shape[:-1], self.size))
        values[:] = self.low
        values[..., self.free] = np.exp(free, out=free, where=self._logs)
        for place, span in self._grids:
            values[..., place] = _nearest_step(values[..., place], span)
        return values.clip(self.low, self.high)

    def slopes(self, values: Array) -> Array:
        """Return users' units per unit-cube unit at `values`, for each free entry."""
        return self._width * np.where(self._logs, values[self.free], 1.0)

    def flatten(self, given: Any, what: str) -> Array:
        """Return a sequence, or a mapping by name, as one finite value for each entry."""
        values = self._by_name(given, what) if hasattr(given, "keys") else floats(given, what)
        if values.ndim == 0:
            values = values.reshape(1)
        if values.shape != (self.size,):
            raise InputError(
                f"{what} has shape {values.shape}, but needs {self.size} values: {show(self.names)}"
            )
        if not np.isfinite(values).all():
            bad = int(np.argmin(np.isfinite(values)))
            raise InputError(f"{what} {self.names[bad]!r} is {values[bad]}; give a finite number")
        return values

    def read(self, given: Any, what: str | None = None) -> Array:
        """Return `given` as flat values, which must lie within their ranges."""
        what = what or self.noun
        values = self.flatten(given, what)
        inside = np.minimum(np.maximum(values, self.low), self.high)
        if (inside != values).any():
            width = np.where(self.log, self.low, self.high - self.low)
            for bad in np.flatnonzero(np.abs(values - inside) > ROUNDING * width):
                raise InputError(
                    f"{what} {self.names[bad]!r} is {values[bad]}, "
                    f"outside its range [{self.low[bad]}, {self.high[bad]}]"
                )
        return inside

    def read_or_middle(self, given: Any) -> Array:
        """Return what `read` does, or for None the values at the centre of the unit cube."""
        return self.from_unit(np.full(len(self.free), 0.5)) if given is None else self.read(given)

    def read_deviations(self, given: Any, what: str) -> Array:
        """Return standard deviations, given as one for all entries or one for each."""
        if hasattr(given, "keys"):
            given = {name: self._repeat(value, name, what) for name, value in dict(given).items()}
        elif floats(given, what).ndim == 0:
            given = [given] * self.size
        values = self.flatten(given, what)
        for bad in np.flatnonzero(values < 0):
            raise InputError(f"{what} {self.names[bad]!r} is {values[bad]}; give 0 or more")
        return values

    def pick(self, values: Array, name: str) -> Any:
        """Return the entry of `values` with this name: a float, or an array for a block."""
        place = self.places[name]
        return values.item(place) if isinstance(place, int) else values[place]

    def by_name(self, values: Array) -> dict[str, Any]:
        """Return `values` as JSON data by declared name, with a list for each block."""
        declared = (name for name in self.places if "[" not in name)
        return {name: values[self.places[name]].tolist() for name in declared}

    def describe(self, values: Array, most: int = 6) -> str:
        """Return the first few values as `name=value` text."""
        pairs = [f"{n}={value:.5g}" for n, value in zip(self.names[:most], values, strict=False)]
        return ", ".join(pairs + ["…"] * (self.size > most))

    def _repeat(self, value: Any, name: str, what: str) -> Any:
        if name in self.places and floats(value, what).ndim == 0:
            return np.full(np.shape(self.low[self.places[name]]), value)
        return value

    def _by_name(self, given: Any, what: str) -> Array:
        values, seen = np.zeros(self.size), np.zeros(self.size, dtype=bool)
        for name, value in dict(given).items():
            if name not in self.places:
                raise InputError(f"{what} has no entry {show(name)}; use {show(self.names)}")
            place, entry = self.places[name], floats(value, f"{what} {name!r}")
            if entry.size != np.size(values[place]):
                raise InputError(
                    f"{what} {name!r} has {entry.size} values, but needs {np.size(values[place])}"
                )
            values[place], seen[place] = entry.reshape(np.shape(values[place])), True
        if not seen.all():
            missing = [self.names[i] for i in np.flatnonzero(~seen)]
            raise InputError(f"{what} lacks {show(missing)}; give a value for every name")
        return values


def _nearest_step(values: Array, span: Range) -> Array:
    step = span.step or 1.0
    last = math.floor((span.high - span.low) / step + ROUNDING)
    on_grid = span.low + np.rint((values - span.low) / step).clip(0, last) * step
    # Three steps of 0.1 are 0.3 on the machine's dial, not 0.30000000000000004.
    digits = max(-int(Decimal(repr(x)).as_tuple().exponent) for x in (span.low, step))
    return np.round(on_grid, digits) if 0 < digits < 13 else on_grid
