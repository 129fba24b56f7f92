"""How far each parameter of a way may stray."""

import math

import numpy as np
from matplotlib.axes import Axes

from manyways.core.ranges import Box
from manyways.core.values import Array, Indices
from manyways.plot import style
from manyways.policies.optimum import Optimum

MOST_ROWS, FEW_ROWS = 12, 6  # few rows are not stretched to fill the axes
AT_BOUND, BOUND_MARGIN = "at its bound", 1e-3  # the margin is a share of the range


def tolerances(optimum: Optimum, loss: float, *, ax: Axes | None = None) -> Axes:
    """Draw how far each parameter may stray before the reward worsens by `loss`, tightest first.

    Each row is one parameter's range, with the way's value and its tolerance on it.
    """
    style.require(optimum, Optimum, "an Optimum, such as policy.optima()[0]")
    box, texts = optimum.box, leeway(optimum, loss)
    order = tightest(optimum)[:MOST_ROWS]
    places, rows = box.free[order], np.arange(len(order))
    centres = box.to_unit(optimum.params)[order]
    reach = optimum.tolerance(loss)[places] / box.slopes(optimum.params)[order]
    measured = np.array([texts[place].startswith("±") for place in places])
    starts, ends = (centres - reach).clip(0, 1), (centres + reach).clip(0, 1)

    ax, look = style.axes(ax), style.way_styles([optimum.label])[optimum.label]
    ax.barh(rows, 1.0, 0.5, color=style.FAINT, alpha=0.2)
    ax.barh(rows, (ends - starts) * measured, 0.5, starts, color=look["color"], alpha=0.4)
    ax.plot(centres, rows, ls="", ms=5, clip_on=False, **look)
    ax.set_yticks(rows, [style.plain(box.names[place]) for place in places])
    values = settings(box, optimum.params, digits=3)
    beside = ax.secondary_yaxis("right")
    notes = [f"{values[place]}, {texts[place]}".replace(", ±", " ±") for place in places]
    beside.set_ticks(rows, notes)
    for side in (ax, beside):
        side.tick_params(length=0, pad=6, labelsize="small")
        side.spines[:].set_visible(False)
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))
    if len(rows) <= FEW_ROWS:
        ax.set_box_aspect(0.14 * len(rows))
    ax.set_xticks([0, 1], ["low", "high"])
    more = f"; the tightest {len(rows)} of {len(box.free):,}" * (len(box.free) > len(rows))
    ax.set_xlabel(f"for a loss of {style.rough(loss, 3)}{more}", size="small")
    return ax


def leeway(optimum: Optimum, loss: float) -> list[str]:
    """Say for each parameter how far it may stray for `loss`, or why that has no number."""
    box, reach = optimum.box, optimum.tolerance(loss)
    texts = ["fixed"] * box.size
    for place, share in zip(box.free, box.to_unit(optimum.params), strict=True):
        if reach[place] < box.step[place]:
            texts[place] = "this step only"
        elif min(share, 1 - share) < BOUND_MARGIN:  # the slope counts there, and a way gives none
            texts[place] = AT_BOUND
        elif reach[place] >= box.high[place] - box.low[place]:
            texts[place] = "no limit seen"
        else:
            texts[place] = f"±{style.rough(reach[place])}"
    return texts


def losses(optimum: Optimum, points: Array) -> Array:
    """Return the loss on a way's quadratic at points of the unit cube, where it was measured."""
    box = optimum.box
    steps = (points - box.to_unit(optimum.params)) * box.slopes(optimum.params)
    return ((steps @ optimum.curvature[np.ix_(box.free, box.free)]) * steps).sum(axis=-1) / 2


def tightest(optimum: Optimum) -> Indices:
    """Order the free parameters by how sharply the reward bends across their range."""
    box = optimum.box
    bends = optimum.curvature.diagonal()[box.free] * box.slopes(optimum.params) ** 2
    return np.argsort(-bends, kind="stable")


def settings(box: Box, values: Array, digits: int = 5) -> list[str]:
    """Return values to `digits`, or to more where a range is narrow, and steps exactly."""
    texts = []
    for value, width, step in zip(values, box.high - box.low, box.step, strict=True):
        extra = math.ceil(math.log10(abs(value) / width)) if abs(value) > width > 0 else 0
        rounded = value if step or not width else float(f"{value:.{digits + extra}g}")
        texts.append(f"{rounded:.15g}")
    return texts
