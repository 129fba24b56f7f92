"""Figures with trials along the bottom."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from manyways.core.values import Array
from manyways.plot import style
from manyways.plot.scale import RewardScale
from manyways.plot.trials import Finished
from manyways.policies.policy import Policy
from manyways.study.study import Study

MOST_LEAD_MARKS = 4
LEAST_HALF_WINDOW = 5  # trials on each side of a running median
MOMENTS = 20


def learning_curve(study: Study, *, ax: Axes | None = None) -> Axes:
    """Draw each trial's reward, their running median and quartiles, and the failures."""
    style.require(study, Study, "a Study")
    ax, table, minimize = _over_trials(ax, "trial"), study.table(), study.problem.minimize
    states = np.array(table["state"], dtype=str)
    ids, rewards = table["id"][states == "told"], table["reward"][states == "told"]
    ax.set_ylabel(style.reward_label(study.problem))
    if len(ids):
        scale = RewardScale.of(rewards, minimize)
        scale.apply(ax)
        shown = scale.clip(rewards)
        off = np.abs(shown - rewards) > abs(scale.best - scale.worst)
        style.dots(ax, ids[~off], shown[~off], color=style.FAINT)
        arrow = "^" if minimize else "v"
        style.dots(ax, ids[off], shown[off], label=f"{off.sum():,} off the scale", marker=arrow)
        _running_quartiles(ax, ids, shown)
    else:
        style.remark(ax, "no trial has succeeded yet")
        ax.set_yticks([])
    style.failures_at_edge(ax, table["id"][states == "failed"], minimize)
    last = max(len(states) - 1, 1)
    ax.set_xlim(-0.03 * last, 1.03 * last)
    style.legend(ax)
    return ax


def _running_quartiles(ax: Axes, ids: Array, rewards: Array) -> None:
    if len(ids) <= 2 * LEAST_HALF_WINDOW:
        return
    # Learning is quickest at first, so there the windows are shorter and closer together.
    centres = np.unique((np.linspace(0, 1, 150) ** 2 * (len(ids) - 1)).astype(int))
    halves = np.minimum(centres // 3, len(ids) // 30).clip(min=LEAST_HALF_WINDOW)
    windows = (rewards[max(c - h, 0) : c + h + 1] for c, h in zip(centres, halves, strict=True))
    lower, median, upper = np.transpose([np.quantile(w, [0.25, 0.5, 0.75]) for w in windows])
    ax.fill_between(ids[centres], lower, upper, color=style.INK, alpha=0.12, lw=0)
    ax.plot(ids[centres], median, color=style.INK, lw=1.3, label="median")


def ways_over_time(
    study: Study | list[tuple[int, Policy]], context: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw each way's predicted reward as it stood over time, and mark where the lead changed.

    In place of a study it takes the list from `study.policies(count)`. Bands are two standard
    errors wide each way. The context is by default a typical one, or for a list the middle.
    """
    if isinstance(study, Study):
        context = Finished.of(study.problem, study.table()).context_or_typical(context)
    moments = study.policies(MOMENTS) if isinstance(study, Study) else study
    style.require(moments, list, "a Study, or the list from study.policies()")
    problem = moments[-1][1].problem
    context = problem.context_box.read_or_middle(context)
    times = np.array([time for time, _ in moments])
    listed = [{o.label: o for o in policy.optima(context)} for _, policy in moments]
    leaders = np.array([next(iter(optima)) for optima in listed])
    by_lead = [label for label, _ in Counter(leaders.tolist()).most_common(style.MOST_WAYS // 2)]
    labels = list(dict.fromkeys([leaders[-1], *by_lead, *listed[-1]]))[: style.MOST_WAYS]

    ax, drawn = _over_trials(ax, "results"), []
    for label, look in style.way_styles(labels).items():
        known = (optima.get(label) for optima in listed)
        reward, error = np.array([(o.reward, o.reward_std) if o else [np.nan] * 2 for o in known]).T
        band = reward - 2 * error, reward + 2 * error
        ax.fill_between(times, *band, color=look["color"], alpha=0.15, lw=0)
        ax.plot(times, reward, lw=1.2, ms=3, mfc="white", **look)
        leading = np.where(leaders == label, reward, np.nan)
        ax.plot(times, leading, lw=2.4, ms=4, color=look["color"], marker=look["marker"])
        # The view takes in every estimate, and the latest doubt, so that noise looks like noise.
        drawn += [*reward, band[0][-1], band[1][-1]]
    changes = np.flatnonzero(leaders[1:] != leaders[:-1])[-MOST_LEAD_MARKS:]
    if len(changes):
        between = (times[changes] + times[changes + 1]) / 2
        line: dict[str, Any] = {"color": style.INK, "linestyles": ":", "label": "new lead", "lw": 1}
        ax.vlines(between, 0, 1, transform=ax.get_xaxis_transform(), **line)
    RewardScale.of(np.array(drawn)[~np.isnan(drawn)], problem.minimize).apply(ax)
    ax.set_ylabel(style.reward_label(problem, "predicted"))
    style.legend(ax)
    return ax


def _over_trials(ax: Axes | None, name: str) -> Axes:
    ax = style.axes(ax)
    ax.set_xlabel(name)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax
