"""What is to be learned: parameters, context, and what is known beforehand."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from types import MappingProxyType
from typing import Any

import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike, read_bytes
from manyways.core.limits import MAX_CONTEXT, MAX_PARAMS, MAX_PROBLEM_BYTES
from manyways.core.ranges import Box, Range
from manyways.core.values import Array, flag, positive, show

TABLE_COLUMNS = ("id", "state", "reward", "reason", "asked_at", "told_at", "info")
_FIELDS = ("params", "context", "targets", "start", "spread", "drift", "minimize")


class Problem:
    """The parameters to tune and the context to tune them for. Plain, unchanging data.

    `targets` names the context entries that are goals to hit; a mapping weights each squared
    miss. `start` is a known good point and `spread` the standard deviation with which to look
    around it at first. `drift` is True or False if known, and None to watch for it.
    """

    params: Mapping[str, Range]
    context: Mapping[str, Range]
    targets: Mapping[str, float]
    start: Array | None
    spread: Array | None
    drift: bool | None
    minimize: bool
    param_box: Box
    context_box: Box
    target_box: Box

    def __init__(
        self,
        params: Mapping[str, Any],
        context: Mapping[str, Any] | None = None,
        targets: Iterable[str] | Mapping[str, float] = (),
        start: Any = None,
        spread: Any = None,
        drift: bool | None = None,
        minimize: bool = False,
    ) -> None:
        params = _ranges(params, "parameter", MAX_PARAMS)
        context = _ranges({} if context is None else context, "context", MAX_CONTEXT)
        weights = _weights(targets, context)
        box = Box(params, "parameter")
        vars(self).update(
            params=MappingProxyType(params),
            context=MappingProxyType(context),
            targets=MappingProxyType(weights),
            start=None if start is None else _frozen(box.read(start, "start")),
            spread=None if spread is None else _frozen(box.read_deviations(spread, "spread")),
            drift=None if drift is None else flag(drift, "drift"),
            minimize=flag(minimize, "minimize"),
            param_box=box,
            context_box=Box(context, "context"),
            target_box=Box({name: context[name] for name in weights}, "reached"),
        )
        self._check()

    def _check(self) -> None:
        if not len(self.param_box.free):
            raise InputError("no parameter can vary; give at least one with low below high")
        if self.targets and self.minimize:
            raise InputError("targets define the reward, which is maximised; leave out minimize")
        if self.spread is not None:
            for bad in self.param_box.free[self.spread[self.param_box.free] == 0]:
                name = self.param_box.names[bad]
                raise InputError(f"spread {name!r} is 0; to fix a value, give it equal bounds")
        taken = {*TABLE_COLUMNS, *self.outcome_columns}
        for name in (*self.params, *self.context):
            if name in taken:
                raise InputError(f"the name {name!r} is already a column of the table; rename it")
            taken.add(name)

    @property
    def outcome_columns(self) -> list[str]:
        """The columns that `targets` add to a table: what was reached, then the cost."""
        reached = [f"reached_{name}" for name in self.target_box.names]
        return [*reached, "cost"] if reached else []

    @classmethod
    def read(cls, path: PathLike) -> "Problem":
        """Read a TOML file whose keys are this class's arguments."""
        data = read_bytes(path, MAX_PROBLEM_BYTES)
        try:
            return cls.from_dict(tomllib.loads(data.decode("utf-8-sig")))
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text, as TOML must be; save it so") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Problem":
        """Build a problem from what `to_dict` gives, or from parsed TOML."""
        for key in sorted(data.keys() - set(_FIELDS)):
            close = difflib.get_close_matches(key.lower(), _FIELDS, n=1)
            raise InputError(f"unknown key {key!r}; use {' or '.join(close or _FIELDS)}")
        if "params" not in data:
            raise InputError("there is no [params] table; add one, with lines like x = [0, 1]")
        return cls(**data)

    def to_dict(self) -> dict[str, Any]:
        """Return the problem as JSON data."""
        return {
            "params": {name: asdict(span) for name, span in self.params.items()},
            "context": {name: asdict(span) for name, span in self.context.items()},
            "targets": dict(self.targets),
            "start": None if self.start is None else self.start.tolist(),
            "spread": None if self.spread is None else self.spread.tolist(),
            "drift": self.drift,
            "minimize": self.minimize,
        }

    def differences(self, other: "Problem") -> list[str]:
        """Say how `other` differs from this problem, one line for each difference."""
        lines = []
        mine, theirs = self.to_dict(), other.to_dict()
        for key in _FIELDS:
            old, new = mine[key], theirs[key]
            if not isinstance(old, dict):
                lines += [f"{key} was {show(old)}, now {show(new)}"] * (old != new)
            elif list(old) != list(new):
                lines.append(f"{key} were {list(old)}, now {list(new)}")
            else:
                old, new = getattr(self, key), getattr(other, key)
                lines += [f"{n!r} was {old[n]}, now {new[n]}" for n in old if old[n] != new[n]]
        return lines

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and not self.differences(other)

    def __hash__(self) -> int:
        return hash((*self.params.items(), *self.context.items()))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a Problem cannot be changed; make a new one to set {name!r}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        given = {**self.to_dict(), "params": dict(self.params), "context": dict(self.context)}
        given["minimize"] = self.minimize or None
        shown = (f"{key}={value}" for key, value in given.items() if value not in (None, {}))
        return f"Problem({', '.join(shown)})"


def _frozen(values: Array) -> Array:
    values.flags.writeable = False
    return values


def _ranges(given: Any, noun: str, most: int) -> dict[str, Range]:
    if not isinstance(given, Mapping):
        raise InputError(f"the {noun} ranges are {show(given)}; give a mapping of name to range")
    ranges, size = {}, 0
    for name, span in given.items():
        usable = isinstance(name, str) and name.isprintable() and name == name.strip()
        if not usable or not name or "[" in name:
            raise InputError(f"{show(name)} cannot name a {noun}; use plain text with no '['")
        try:
            ranges[name] = _range(span)
        except InputError as error:
            misplaced = f". In TOML, {name} goes above the first [table]" * (name in _FIELDS)
            raise InputError(f"{noun} {name!r}: {error}{misplaced}") from None
        if (size := size + ranges[name].size) > most:
            raise InputError(f"{noun} {name!r} brings the count past the limit of {most:,}")
    return ranges


def _range(span: Any) -> Range:
    if isinstance(span, Range):
        return span
    if isinstance(span, Mapping):
        if not {"low", "high"} <= span.keys() <= {"low", "high", "size", "log", "step"}:
            raise InputError(
                f"has keys {list(span)}; give low and high, and any of size, log, step"
            )
        return Range(**span)
    if isinstance(span, list | tuple | np.ndarray) and np.shape(np.array(span, object)) == (2,):
        return Range(*span)
    raise InputError(f"{show(span)} is not a range; give (low, high) or a Range")


def _weights(targets: Any, context: Mapping[str, Range]) -> dict[str, float]:
    """Return each target's weight, in the order in which `targets` names them."""
    if isinstance(targets, str) or not isinstance(targets, Iterable):
        raise InputError(f"targets is {show(targets)}; give a list of context names")
    weights = {}
    for name in targets:
        if not isinstance(name, str) or name not in context:
            raise InputError(f"target {show(name)} is not in the context; use {list(context)}")
        if context[name].log:
            raise InputError(f"target {name!r} has a log range, but a miss is linear; drop log")
        weight = targets[name] if isinstance(targets, Mapping) else 1.0
        weights[name] = positive(weight, f"the weight of target {name!r}")
    return weights
