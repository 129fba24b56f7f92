"""A DMP as a JSON file."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike, read_bytes, write_bytes
from manyways.core.values import Array, whole
from manyways.primitives import basis, limits
from manyways.primitives.fitting import Scatter
from manyways.primitives.sizes import MAX_WEIGHTS, finite
from manyways.primitives.trajectory import checked_names

MAX_BYTES = 2**26
_Matrix = list[list[float]]


class _Bounds(msgspec.Struct, forbid_unknown_fields=True):
    """JSON has no infinity, so an open side is null."""

    low: list[float | None]
    high: list[float | None]


class _Scatter(msgspec.Struct, forbid_unknown_fields=True):
    path: _Matrix
    turn: _Matrix | None
    goal: list[float]
    duration: float


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["manyways.dmp"]
    version: Literal[1]
    names: list[str]
    start: list[float]
    goal: list[float]
    duration: Annotated[float, msgspec.Meta(gt=0)]
    steps: Annotated[int, msgspec.Meta(ge=2)]
    progress: _Matrix
    offsets: _Matrix
    quaternions: _Matrix | None
    limits: dict[str, _Bounds]
    scatter: _Scatter | None


def write(path: PathLike, fields: dict[str, Any]) -> None:
    """Save the fields of a DMP."""
    data = {"format": "manyways.dmp", "version": 1, **fields}
    data["limits"] = {kind: bounds._asdict() for kind, bounds in fields["limits"].items()}
    data["scatter"] = fields["scatter"] and fields["scatter"]._asdict()
    text = msgspec.json.encode(data, enc_hook=np.ndarray.tolist)
    write_bytes(path, msgspec.json.format(text, indent=1) + b"\n")


def read(path: PathLike) -> dict[str, Any]:
    """Return the fields of a saved DMP."""
    data = read_bytes(path, MAX_BYTES)
    try:
        return _fields(msgspec.json.decode(data.decode("utf-8-sig"), type=_File))
    except (msgspec.DecodeError, UnicodeDecodeError, InputError) as error:
        raise InputError(f"{path} is not a DMP that this version can read: {error}") from None


def _fields(file: _File) -> dict[str, Any]:
    size, rows = len(file.names), len(file.offsets)
    n_weights = whole(rows - basis.END_ROWS - 1, "the number of weights", most=MAX_WEIGHTS)
    quaternions = _optional(file.quaternions, "quaternions", (rows - 1, 4))
    if quaternions is not None and not quaternions.any(axis=1).all():
        raise InputError("one of the quaternions is zero")
    kinds = limits.LINEAR + (() if quaternions is None else limits.ANGULAR)
    for kind in file.limits.keys() - kinds:
        raise InputError(f"there is a limit on {kind!r}; use {', '.join(kinds)}")
    scatter = None
    if file.scatter is not None:
        scatter = Scatter(
            finite(file.scatter.path, "the path's scatter", (n_weights, size)),
            _optional(file.scatter.turn, "the turn's scatter", (n_weights, 3)),
            finite(file.scatter.goal, "the goal's scatter", (size,)),
            file.scatter.duration,
        )
    return {
        "names": checked_names(file.names, size),
        "start": finite(file.start, "start", (size,)),
        "goal": finite(file.goal, "goal", (size,)),
        "duration": file.duration,
        "steps": file.steps,
        "progress": finite(file.progress, "progress", (rows, size)),
        "offsets": finite(file.offsets, "offsets", (rows, size)),
        "quaternions": quaternions,
        "limits": {kind: _bounds(kind, given, size) for kind, given in file.limits.items()},
        "scatter": scatter,
    }


def _optional(given: _Matrix | None, what: str, shape: tuple[int, int]) -> Array | None:
    return None if given is None else finite(given, what, shape)


def _bounds(kind: str, given: _Bounds, size: int) -> limits.Bounds:
    low = [-np.inf if value is None else value for value in given.low]
    high = [np.inf if value is None else value for value in given.high]
    return limits.read_sides(kind, low, high, size)
