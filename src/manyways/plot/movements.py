"""Demonstrations beside their rollouts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial.transform import Rotation

from manyways.core.errors import InputError
from manyways.core.values import Array, show
from manyways.plot import style
from manyways.primitives.trajectory import Trajectory

Movements = Trajectory | Iterable[Trajectory]
Labelled = Movements | Mapping[str, Movements]
_Line = tuple[Trajectory, dict[str, Any]]

_UNITS = {"position": "", "velocity": "/s", "acceleration": "/s²"}
_PANEL_INCHES = 3.4, 1.3
_MOST_IN_A_COLUMN = 4


def movement_lines(
    demonstrations: Movements,
    rollouts: Labelled = (),
    quantity: str = "position",
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Draw each dimension against time, with three more panels for any orientation.

    `rollouts` is one movement, several, or a mapping from labels to them. `quantity` is
    "position", "velocity" or "acceleration". Orientation is drawn as the turn from the first start.
    """
    if quantity not in tuple(_UNITS):
        raise InputError(f"quantity is {show(quantity)}; use one of {', '.join(_UNITS)}")
    lines = _lines(demonstrations, rollouts)
    first = lines[0][0]
    unit = _UNITS[quantity]
    labels = [f"{style.plain(name)} {unit}".strip() for name in first.names]
    start = None
    if first.orientation is not None and all(m.orientation is not None for m, _ in lines):
        start = first.orientation[0]
        labels += [f"turn {axis} (rad{unit})" for axis in "xyz"]
    panels = _panels(len(labels)) if axes is None else [style.axes(ax) for ax in axes]
    if len(panels) != len(labels):
        raise InputError(f"there are {len(panels)} axes; give one for each of {show(labels)}")

    for movement, look in lines:
        for ax, values in zip(panels, _signals(movement, quantity, start).T, strict=True):
            ax.plot(movement.time, values, **look)
    for ax, label in zip(panels, labels, strict=True):
        ax.set_ylabel(label)
    panels[-1].set_xlabel("time (s)")
    style.legend(panels[0])
    if legend := panels[0].get_legend():
        legend.set_in_layout(axes is not None)  # a wide one would push our own columns apart
    return panels


def movement_paths(
    demonstrations: Movements,
    rollouts: Labelled = (),
    dimensions: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw paths to scale in the plane of two named `dimensions`, with a dot at each goal."""
    lines = _lines(demonstrations, rollouts)
    names = lines[0][0].names
    pair = list(names[:2] if dimensions is None else dimensions)
    if len(pair) != 2 or not set(pair) <= set(names):
        raise InputError(f"cannot draw the plane of {show(pair)}; name two of {show(names)}")
    ax = style.axes(ax)
    for movement, look in lines:
        x, y = movement.position[:, [names.index(name) for name in pair]].T
        ax.plot(x, y, marker="o", markevery=[-1], markersize=2 + look["linewidth"], **look)
    ax.set(xlabel=style.plain(pair[0]), ylabel=style.plain(pair[1]))
    ax.set_aspect("equal", adjustable="datalim")
    style.legend(ax)
    return ax


def _lines(demonstrations: Movements, rollouts: Labelled) -> list[_Line]:
    """Return each movement with its look: demonstrations broad and pale, rollouts fine."""
    lines = list(_group(demonstrations, "demonstration", style.FAINT, 4.0, 0.55))
    if isinstance(rollouts, Mapping):
        for index, (label, given) in enumerate(rollouts.items()):
            colour = style.COLOURS[index % len(style.COLOURS)]
            lines += _group(given, style.plain(str(label)), colour, 1.5, 1.0)
    else:
        lines += _group(rollouts, "rollout", style.COLOURS[1], 1.5, 1.0)
    if not lines:
        raise InputError("there is nothing to draw; give a Trajectory")
    for movement, _ in lines:
        if len(movement.names) != len(lines[0][0].names):
            raise InputError(f"cannot draw {movement!r} with {lines[0][0]!r}; give the same sizes")
    return lines


def _group(given: Any, label: str, colour: str, width: float, alpha: float) -> Iterator[_Line]:
    movements = list(given) if isinstance(given, Iterable) else [given]
    for index, movement in enumerate(movements):
        if not isinstance(movement, Trajectory):
            raise InputError(f"cannot draw {show(given)}; give a Trajectory, as from dmp.rollout()")
        look = {"color": colour, "linewidth": width, "alpha": alpha / len(movements) ** 0.3}
        yield movement, look | {"label": None if index else label}


def _signals(movement: Trajectory, quantity: str, start: Rotation | None) -> Array:
    values = getattr(movement, quantity)
    if start is None or movement.orientation is None:
        return values
    if quantity == "position":
        return np.c_[values, (movement.orientation * start.inv()).as_rotvec()]
    return np.c_[values, getattr(movement, f"angular_{quantity}")]


def _panels(count: int) -> list[Axes]:
    """Return axes that share their time, in as few columns as will fit."""
    from matplotlib import pyplot

    columns = -(-count // _MOST_IN_A_COLUMN)
    rows = -(-count // columns)
    width, height = _PANEL_INCHES
    figure = pyplot.figure(
        figsize=(max(columns, 2) * width, rows * height + 1), layout="constrained"
    )
    figure.suptitle(" ")  # keeps room for the legend
    grid = figure.add_gridspec(rows, columns)
    panels: list[Axes] = []
    for index in range(count):
        shared = panels[0] if panels else None
        ax = figure.add_subplot(grid[index % rows, index // rows], sharex=shared)
        if (index + 1) % rows == 0:
            ax.set_xlabel("time (s)")
        panels.append(style.axes(ax))
    return panels
