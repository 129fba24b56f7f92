"""The look that all figures share."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, LinearSegmentedColormap

from manyways.core.errors import InputError
from manyways.core.problem import Problem
from manyways.core.values import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers repeat the message.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "osD^vPX"
INK, FAINT, FAILURE = "#20262e", "#8a94a0", "#b3261e"
SHADES = ("#f7f4e6", "#d3e2dc", "#93b5c0", "#50719b")
MOST_WAYS = len(COLOURS)
MOST_DOTS = 3000
LONGEST_NAME = 36
_LEGEND: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "ncols": 5,
    "frameon": False,
    "fontsize": "small",
    "handlelength": 1.1,
    "handletextpad": 0.4,
    "columnspacing": 0.8,
    "borderaxespad": 0.1,
}


def axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure, without the top and right frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(name: str) -> str:
    """Return a user's name short enough to fit, and in a form that is not read as maths."""
    short = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 9]}…{name[-8:]}"
    return short.replace("$", r"\$")


def reward_label(problem: Problem, kind: str = "") -> str:
    """Return the title of a reward axis."""
    return f"{kind} reward{' (lower is better)' * problem.minimize}".strip()


def shades(minimize: bool) -> Colormap:
    """Return colours that darken steadily towards better values."""
    return LinearSegmentedColormap.from_list("manyways", SHADES[:: -1 if minimize else 1])


def way_styles(labels: Iterable[int]) -> dict[int, dict[str, Any]]:
    """Give each way a colour and a marker by its label. Of two that clash, the first keeps it."""
    labels = list(labels)
    owners = {COLOURS[label % len(COLOURS)]: label for label in reversed(labels)}
    colours = {label: colour for colour, label in owners.items()}
    spare = itertools.cycle([colour for colour in COLOURS if colour not in owners] or COLOURS)
    return {
        label: {
            "color": colours.get(label) or next(spare),
            "marker": MARKERS[label % len(MARKERS)],
            "label": f"way {label}",
        }
        for label in sorted(labels)
    }


def colour_bar(ax: Axes, image: Any, label: str) -> Colorbar:
    """Put a slim colour bar beside the axes."""
    bar = ax.figure.colorbar(image, ax=ax, label=label, aspect=28, pad=0.03)
    bar.ax.spines[:].set_visible(False)
    return bar


def legend(ax: Axes, *entries: Any) -> None:
    """Put the legend above the axes, where it hides nothing."""
    if entries or ax.get_legend_handles_labels()[0]:
        ax.legend(*entries, **_LEGEND)


def remark(ax: Axes, text: str) -> None:
    """Say in the middle of the axes why they are empty."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=INK)


def dots(ax: Axes, x: Array, y: Array, **options: Any) -> None:
    """Scatter trials: an even sample if they are many, smaller and paler the more there are."""
    if len(x):
        kept = np.linspace(0, len(x) - 1, min(len(x), MOST_DOTS)).astype(int)
        size, alpha = np.interp(np.log10(len(kept)), [1.5, 3.5], [24, 4]), 0.8 / len(kept) ** 0.1
        look = {"s": size, "alpha": alpha, "color": INK, "linewidths": 0} | options
        ax.scatter(x[kept], y[kept], rasterized=len(kept) > 300, **look)


def failures(ax: Axes, x: Array, y: Array, **options: Any) -> None:
    """Mark failed trials."""
    cross = {"marker": "x", "color": FAILURE, "linewidths": 1.0, "alpha": 0.85}
    dots(ax, x, y, label=f"{len(x):,} failed", **cross, **options)


def failures_at_edge(ax: Axes, x: Array, minimize: bool) -> None:
    """Mark failed trials along the bad end of a reward axis."""
    edge = np.full(len(x), 0.97 if minimize else 0.03)
    failures(ax, x, edge, transform=ax.get_xaxis_transform())


def tick_text(value: float, _: Any = None) -> str:
    """Return a round number as a tick label."""
    return f"{value + 0.0:,.13g}".replace("-", "\N{MINUS SIGN}")


def rough(value: float, digits: int = 2) -> str:
    """Return a number to a few digits, with an exponent only if it is very large or small."""
    return f"{float(f'{value:.{digits}g}'):,g}"


def require(value: Any, kind: type, cure: str) -> None:
    """Raise unless a figure was given the right kind of thing to draw."""
    if not isinstance(value, kind):
        raise InputError(f"a {type(value).__name__} cannot be drawn here; give {cure}")
