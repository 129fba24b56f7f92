"""Figures of a policy over its context."""

import functools
import itertools
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from manyways.core.errors import InputError
from manyways.core.values import Array, show
from manyways.plot import style
from manyways.plot.entries import Entry, pick_entries
from manyways.policies.policy import Policy
from manyways.study.study import Study

LINE_POINTS, MAP_POINTS = 25, 13
NOTABLE_DOUBT = 0.1  # deviations that vary by less than this share of a map's span get no lines
LEAST_SHOWN = 0.1  # of a parameter's range, so that a steady parameter looks steady


class Reading(NamedTuple):
    """One way in one context: its parameters and then its reward, with their deviations."""

    values: Array
    deviations: Array


def policy_lines(
    policy: Policy | Study,
    y: str | None = None,
    x: str | None = None,
    context: Any = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the parameter `y`, or "reward", against the context entry `x`, a line for each way.

    A line is bold where its way is best, and ends where the way does. Bands are two deviations
    wide each way. Other entries are held at `context`, by default the middle of their ranges.
    """
    policy = _policy_of(policy)
    shown = _shown(policy, y)
    [along] = _context_entries(policy, [x])
    sweep = _sweep_along(policy, [along], context, LINE_POINTS)
    ranks: Counter[int] = Counter()
    for ways in sweep:
        ranks.update({label: len(ways) ** 2 // (rank + 1) ** 2 for rank, label in enumerate(ways)})
    labels = [label for label, _ in ranks.most_common(style.MOST_WAYS)]

    ax, grid, drawn = style.axes(ax), along.grid(LINE_POINTS), []
    for label, look in style.way_styles(labels).items():
        values, deviations = _series(sweep, label, shown)
        band = np.array([values - 2 * deviations, values + 2 * deviations])
        band = band.clip(*shown.grid(2)) if shown else band
        ax.fill_between(grid, *band, color=look["color"], alpha=0.15, lw=0)
        seen = np.flatnonzero(~np.isnan(values))
        marked = seen[np.linspace(0, len(seen) - 1, 7).astype(int)].tolist()
        ax.plot(grid, values, lw=1.2, ms=4, markevery=marked, clip_on=False, **look)
        is_best = [next(iter(ways)) == label for ways in sweep]
        ax.plot(grid, np.where(is_best, values, np.nan), lw=2.8, color=look["color"])
        drawn.append(band[:, ~np.isnan(values)])
    along.label(ax, "x")
    if shown:
        shares = shown.to_unit(np.hstack(drawn))
        margin = max(0.06 * np.ptp(shares), (LEAST_SHOWN - np.ptp(shares)) / 2)
        shown.part(shares.min() - margin, shares.max() + margin).label(ax, "y")
    else:
        ax.set_ylabel(style.reward_label(policy.problem, "predicted"))
    style.legend(ax)
    return ax


def policy_map(
    policy: Policy | Study,
    value: str | None = None,
    way: int | None = None,
    x: str | None = None,
    y: str | None = None,
    context: Any = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Colour two context entries by the parameter `value`, or "reward", of one way.

    `way` is a label, by default whichever is best. The panel is blank where that way does not
    exist, and the title or contour lines give two deviations of the value.
    """
    policy = _policy_of(policy)
    shown, plane = _shown(policy, value), _context_entries(policy, [x, y])
    sweep = _sweep_along(policy, plane, context, MAP_POINTS)
    values, deviations = _series(sweep, way, shown).reshape(2, MAP_POINTS, MAP_POINTS).mT
    if np.isnan(values).all():
        labels = sorted({label for ways in sweep for label in ways})
        raise InputError(f"way {show(way)} exists nowhere on this map; use one of {show(labels)}")

    ax, grids = style.axes(ax), [entry.grid(MAP_POINTS) for entry in plane]
    is_cost = shown is None and policy.problem.minimize
    mesh = ax.pcolormesh(*grids, values, cmap=style.shades(is_cost), rasterized=True)
    name = style.plain(shown.name) if shown else style.reward_label(policy.problem, "predicted")
    style.colour_bar(ax, mesh, name)
    doubts = 2 * deviations
    least, most = np.nanmin(doubts), np.nanmax(doubts)
    title = "the best way" if way is None else f"way {way}"
    if most - least > NOTABLE_DOUBT * (np.nanmax(values) - np.nanmin(values) + most):
        levels = np.unique(np.nanquantile(doubts, [0.3, 0.8]))
        lines = ax.contour(*grids, doubts, levels, colors=style.INK, linewidths=0.7)
        ax.clabel(lines, fmt=lambda level: f"±{style.rough(level)}", fontsize="x-small")
    else:
        title += f", to within ±{style.rough(most)}"
    ax.set_title(title, loc="left", fontsize="medium")
    for entry, axis in zip(plane, "xy", strict=True):
        entry.label(ax, axis)
    return ax


def _policy_of(source: Policy | Study) -> Policy:
    policy = source.policy() if isinstance(source, Study) else source
    style.require(policy, Policy, "a Policy or a Study")
    return policy


def _shown(policy: Policy, name: str | None) -> Entry | None:
    """Return the parameter with this name, by default the first, or None for the reward."""
    return None if name == "reward" else pick_entries(policy.problem.param_box, [name])[0]


def _context_entries(policy: Policy, names: list[str | None]) -> list[Entry]:
    box = policy.problem.context_box
    if len(box.free) < len(names):
        other = "policy_lines" if len(box.free) else "landscape"
        raise InputError(
            f"this figure needs {len(names)} context entries that vary, and the problem has "
            f"{len(box.free)}; use plot.{other}"
        )
    return pick_entries(box, names)


def _sweep_along(
    policy: Policy, entries: list[Entry], context: Any, count: int
) -> list[dict[int, Reading]]:
    held = policy.problem.context_box.read_or_middle(context)
    contexts = np.tile(held, (count ** len(entries), 1))
    grids = (entry.grid(count) for entry in entries)
    contexts[:, [entry.place for entry in entries]] = list(itertools.product(*grids))
    return _sweep(policy, tuple(map(tuple, contexts)))


@functools.lru_cache(maxsize=4)  # the panels of one page ask for the same contexts
def _sweep(policy: Policy, contexts: tuple[tuple[float, ...], ...]) -> list[dict[int, Reading]]:
    """Return the ways in each context by label, best first."""
    return [
        {
            o.label: Reading(
                np.append(o.params, o.reward),
                np.append(o.covariance.diagonal().clip(0) ** 0.5, o.reward_std),
            )
            for o in policy.optima(context)
        }
        for context in contexts
    ]


def _series(sweep: list[dict[int, Reading]], label: int | None, shown: Entry | None) -> Array:
    """Return a row of values and one of deviations, which are NaN where the way is missing."""
    series = np.full((2, len(sweep)), np.nan)
    for column, ways in enumerate(sweep):
        if reading := ways.get(next(iter(ways)) if label is None else label):
            series[:, column] = np.array(reading)[:, shown.place if shown else -1]
    return series
