"""The reward over the parameters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from manyways.core.errors import InputError
from manyways.core.values import Array, Mask
from manyways.plot import style
from manyways.plot.entries import Entry, pick_entries
from manyways.plot.leeway import tightest
from manyways.plot.scale import RewardScale
from manyways.plot.surface import GRID, surface
from manyways.plot.trials import LEAST_NEAR, Finished
from manyways.policies.optimum import Optimum
from manyways.study.study import Study

MOST_MARKED = 30  # ways; those past the first few are grey
ZOOM_BELOW = 0.3  # the view closes in on trials that span less than this share of a range
LEAST_VIEW = 1e-3
LEVELS = 16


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
    is most sensitive to, and trials far from the slice are pale. With one it is a curve. The
    context is by default a typical one. Ellipses are two deviations of each way's `covariance`.
    """
    style.require(study, Study, "a Study")
    try:
        policy = study.policy()
    except InputError:  # nothing is learned yet, or the study's search is not at hand
        policy = None
    trials = Finished.of(study.problem, study.table())
    context, trials = trials.context_or_typical(context), trials.current()
    optima = policy.optima(context)[:MOST_MARKED] if policy else []
    order = np.sort(tightest(optima[0])[:2]) if optima else None
    plane = view = pick_entries(study.problem.param_box, [x, y], order)
    near, rewards = np.ones(len(trials.rewards), dtype=bool), np.full((GRID,) * len(plane), np.nan)
    if policy:
        near = trials.near(optima[0].params, context, plane)
        shown = np.vstack([trials.params[near], *(optimum.params for optimum in optima)])
        view = [_close_in(entry, shown[:, entry.place]) for entry in plane]
        rewards = surface(trials.take(near), view, policy, optima, context)

    ax = style.axes(ax)
    for entry, side in zip(view, "xy", strict=False):
        entry.label(ax, side)
    if len(plane) == 2:
        _relief(ax, view, trials, near, rewards)
    else:
        _profile(ax, view[0], trials, near, rewards, optima)
    if not len(near):
        style.remark(ax, "no trial has finished yet")
    looks = style.way_styles(optimum.label for optimum in optima[: style.MOST_WAYS])
    for rank, optimum in enumerate(optima):
        look = looks.get(optimum.label, {"color": style.FAINT, "marker": "o"})
        _mark(ax, plane, optimum, look | {"zorder": 4 - rank / MOST_MARKED})
    style.legend(ax)
    return ax


def _close_in(entry: Entry, values: Array) -> Entry:
    shares = entry.to_unit(values)
    span = max(np.ptp(shares), LEAST_VIEW)
    if span > ZOOM_BELOW or len(entry.steps) or len(values) < LEAST_NEAR:
        return entry
    return entry.part(shares.min() - span / 4, shares.max() + span / 4)


def _relief(ax: Axes, view: list[Entry], trials: Finished, near: Mask, rewards: Array) -> None:
    problem, known = trials.problem, rewards[~np.isnan(rewards)]
    if len(known) and np.ptp(known) > 1e-12 * np.abs(known).max():
        scale = RewardScale.of(known, problem.minimize, focus=0.05)
        levels = np.sort(np.linspace(0, scale.position(scale.worst), LEVELS + 1))
        heights = scale.position(rewards).clip(levels[0], levels[-1])
        grids = [entry.grid(GRID) for entry in view]
        filled = ax.contourf(*grids, heights, levels, cmap=style.shades(problem.minimize))
        bar = style.colour_bar(ax, filled, style.reward_label(problem, "estimated"))
        ticks = scale.ticks(margin=0.0)
        bar.set_ticks(scale.position(ticks).tolist(), labels=list(map(style.tick_text, ticks)))
    spots = trials.params[:, [entry.place for entry in view]]
    _scatter(ax, spots[~trials.failed], near[~trials.failed])
    style.failures(ax, *spots[trials.failed].T)


def _profile(
    ax: Axes, line: Entry, trials: Finished, near: Mask, rewards: Array, optima: list[Optimum]
) -> None:
    problem, told, spots = trials.problem, ~trials.failed, trials.params[:, line.place]
    ax.set_ylabel(style.reward_label(problem))
    if optima:
        shown = np.append(trials.rewards[told & near], [optimum.reward for optimum in optima])
        shown = np.append(shown, rewards[~np.isnan(rewards)])
        RewardScale.of(shown, problem.minimize, focus=0.8).apply(ax)
        _scatter(ax, np.column_stack([spots, trials.rewards])[told], near[told])
        ax.plot(line.grid(GRID), rewards, color=style.FAINT, lw=1.5, zorder=0, label="estimate")
    else:
        ax.set_yticks([])
    style.failures_at_edge(ax, spots[~told], problem.minimize)


def _scatter(ax: Axes, spots: Array, near: Mask) -> None:
    style.dots(ax, *spots[~near].T, alpha=0.12)
    style.dots(ax, *spots[near].T)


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
        outline.append(np.full(len(angles), optimum.reward))
        centre.append(optimum.reward)
    ax.plot(*outline, color=look["color"], lw=1.5, zorder=look["zorder"])
    ax.plot(*centre, ls="", ms=7, mec="white", mew=0.9, clip_on=False, in_layout=False, **look)
