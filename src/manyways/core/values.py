"""Checks on single values, shared by everything that takes users' input."""

import math
import reprlib
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyways.core.errors import InputError

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


def show(value: Any) -> str:
    """Return a short form of `value` for a message."""
    return reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def number(value: Any, what: str, cure: str = "give a finite number") -> float:
    """Return `value` as a finite float. Text is refused, even text that spells a number."""
    scalar = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    try:
        if not isinstance(scalar, str | bytes | complex) and math.isfinite(scalar):
            return float(scalar)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} is {show(value)}; {cure}")


def positive(value: Any, what: str, *, or_zero: bool = False) -> float:
    """Return `value` as a float above zero."""
    result = number(value, what)
    if result < 0 or (result == 0 and not or_zero):
        least = "of 0 or more" if or_zero else "above 0"
        raise InputError(f"{what} is {show(value)}; give a number {least}")
    return result


def whole(value: Any, what: str, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an integer within the given limits."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        result = int(value)
        if result >= least and (most is None or result <= most):
            return result
    span = f"of {least} or more" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{what} is {show(value)}; give a whole number {span}")


def flag(value: Any, what: str) -> bool:
    """Return `value` as a bool, refusing anything that is merely truthy."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} is {show(value)}; give True or False")
    return bool(value)


def floats(values: Any, what: str) -> Array:
    """Return a new float array of any shape, refusing text and ragged lists."""
    try:
        array = np.asarray(values)
        has_text = array.dtype.kind == "O" and any(isinstance(v, str) for v in array.flat)
        if array.dtype.kind in "fiubO" and not has_text:
            return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} is {show(values)}; give numbers")
