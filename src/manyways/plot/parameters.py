"""Figures over the parameters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from manyways.core.errors import InputError
from manyways.core.problem import Problem
from manyways.core.values import Array
from manyways.plot import style
from manyways.plot.entries import Entry, context_or_middle, pick_entries
from manyways.plot.surface import Sample, smoothed
from manyways.policies.optimum import Optimum
from manyways.study.study import Study

GRID = 61
MOST_MARKED = 30  # ways; those past the first few are grey
MOST_BARS = 12


def landscape(
    study: Study,
    x: str | None = None,
    y: str | None = None,
    context: Any = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the estimated reward over two parameters, with trials and each way's ellipse.

    With more parameters this is a slice through the best way, by default along the two that it
    is most sensitive to. With one it is a curve. The context is by default the middle of its
    range. Ellipses are two deviations of each way's `covariance`.
    """
    problem, box = study.problem, study.problem.param_box
    context = context_or_middle(problem.context_box, context)
    try:
        optima = study.policy().optima(context)[:MOST_MARKED]
    except InputError:  # nothing is learned yet, or the study's search is not at hand
        optima = []
    order = np.sort(_tightest(optima[0])[:2]) if optima else None
    plane = pick_entries(box, [x, y], order)
    sample = Sample.of(problem, study.table())
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, GRID)] * len(plane)), axis=-1)
    flat = grid.reshape(-1, len(plane))
    if optima:
        sample = sample.near(problem, plane, optima[0].params, context)
    rewards = smoothed(sample, plane, flat, problem.minimize).reshape(grid.shape[:-1])

    ax = style.axes(ax)
    for entry, axis in zip(plane, "xy", strict=False):
        entry.label(ax, axis)
    (_relief if len(plane) == 2 else _profile)(ax, problem, plane, sample, rewards)
    looks = style.way_styles(optimum.label for optimum in optima[: style.MOST_WAYS])
    for rank, optimum in enumerate(optima):
        look = looks.get(optimum.label, {"color": style.FAINT, "marker": "o"})
        _mark(ax, plane, optimum, look | {"zorder": 4 - rank / MOST_MARKED})
    style.legend(ax)
    return ax


def _relief(ax: Axes, problem: Problem, plane: list[Entry], sample: Sample, rewards: Array) -> None:
    known = rewards[~np.isnan(rewards)]
    if len(known):
        low, high = style.reward_limits(known, problem.minimize)
        levels = np.linspace(low, high, 15)
        shades = style.shades(problem.minimize)
        values = [entry.grid(GRID) for entry in plane]
        filled = ax.contourf(*values, rewards.clip(low, high), levels, cmap=shades)
        label = style.reward_label(problem, "estimated")
        ax.figure.colorbar(filled, ax=ax, label=label, ticks=MaxNLocator(5), aspect=28, pad=0.03)
    failed, spots = np.isnan(sample.rewards), sample.params[:, [entry.place for entry in plane]]
    style.dots(ax, *spots[~failed].T)
    style.failures(ax, *spots[failed].T)


def _profile(ax: Axes, problem: Problem, line: list[Entry], sample: Sample, rewards: Array) -> None:
    failed, spots = np.isnan(sample.rewards), sample.params[:, line[0].place]
    ax.set_ylabel(style.reward_label(problem))
    if not failed.all():
        low, high = style.reward_limits(sample.rewards[~failed], problem.minimize)
        ax.set_ylim(low, high)
        style.dots(ax, spots[~failed], sample.rewards[~failed].clip(low, high))
        ax.plot(line[0].grid(GRID), rewards, color=style.FAINT, lw=1.2, zorder=0)
    foot = np.full(failed.sum(), 0.03)
    style.failures(ax, spots[failed], foot, transform=ax.get_xaxis_transform())


def _mark(ax: Axes, plane: list[Entry], optimum: Optimum, look: dict[str, Any]) -> None:
    """Draw a way and its ellipse, which is traced in the unit cube to suit log axes too."""
    box, places, free = optimum.box, [e.place for e in plane], [e.free for e in plane]
    slopes = box.slopes(optimum.params)[free]
    variances, axes = np.linalg.eigh(
        optimum.covariance[np.ix_(places, places)] / np.outer(slopes, slopes)
    )
    angles = np.linspace(0, 2 * np.pi, 61)
    circle = np.array([np.cos(angles), np.sin(angles)])[: len(plane)]
    ring = box.to_unit(optimum.params)[free, None] + 2 * axes * variances.clip(0) ** 0.5 @ circle
    outline = [entry.from_unit(shares) for entry, shares in zip(plane, ring, strict=True)]
    centre = optimum.params[places].tolist()
    if len(plane) == 1:
        outline, centre = (
            [*outline, np.full(len(angles), optimum.reward)],
            [*centre, optimum.reward],
        )
    ax.plot(*outline, color=look["color"], lw=1.5, zorder=look["zorder"])
    is_off = len(plane) == 1 and not ax.get_ylim()[0] <= optimum.reward <= ax.get_ylim()[1]
    ax.plot(*centre, ls="", ms=7, mec="white", mew=0.9, clip_on=is_off, **look)


def tolerances(optimum: Optimum, loss: float, *, ax: Axes | None = None) -> Axes:
    """Draw how far each parameter may stray before the reward worsens by `loss`, tightest first.

    Bars are shares of each range, and their labels are in the user's units.
    """
    box, reach = optimum.box, optimum.tolerance(loss)
    order = _tightest(optimum)[:MOST_BARS]
    places = box.free[order]
    is_open = reach[places] >= (box.high - box.low)[places]
    shares = np.where(is_open, 1.0, reach[places] / box.slopes(optimum.params)[order]).clip(max=1)

    ax = style.axes(ax)
    colour = style.way_styles([optimum.label])[optimum.label]["color"]
    colours = [style.FAINT if flat else colour for flat in is_open]
    bars = ax.barh(np.arange(len(places)), shares, height=0.6, color=colours)
    texts = np.where(is_open, "no limit seen", [f"±{value:.2g}" for value in reach[places]])
    ax.bar_label(bars, texts.tolist(), padding=3, fontsize="small")
    ax.set_yticks(np.arange(len(places)), [style.plain(box.names[place]) for place in places])
    ax.set_ylim(max(len(places), 3) - 0.4, -0.6)
    ax.margins(x=0.35)
    ax.xaxis.set_major_locator(MaxNLocator(4, prune="upper"))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.set_xlabel(f"share of the range, for a loss of {loss:.3g}")
    if len(box.free) > MOST_BARS:
        ax.set_ylabel(f"the tightest {MOST_BARS} of {len(box.free):,}")
    return ax


def _tightest(optimum: Optimum) -> Any:
    """Order the free parameters by how sharply the reward bends across their range."""
    box = optimum.box
    bends = optimum.curvature.diagonal()[box.free] * box.slopes(optimum.params) ** 2
    return np.argsort(-bends, kind="stable")
