"""Figures with trials along the bottom."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from manyways.core.history import LARGEST
from manyways.plot import style
from manyways.plot.entries import context_or_middle
from manyways.policies.policy import Policy
from manyways.study.study import Study

MOST_LEAD_MARKS = 4


def learning_curve(study: Study, *, ax: Axes | None = None) -> Axes:
    """Draw each trial's reward, their running median and quartiles, and failures along the foot."""
    ax, table = _over_trials(ax, "trial"), study.table()
    states = np.array(table["state"], dtype=str)
    ids, rewards = table["id"][states == "told"], table["reward"][states == "told"]
    ax.set_ylabel(style.reward_label(study.problem))
    if len(ids):
        low, high = style.reward_limits(rewards, study.problem.minimize)
        shown = rewards.clip(low, high)
        off = shown != rewards
        style.dots(ax, ids[~off], shown[~off], color=style.FAINT)
        arrow = {"marker": "^" if study.problem.minimize else "v", "clip_on": False}
        style.dots(ax, ids[off], shown[off], label=f"{off.sum():,} off the scale", **arrow)
        half = max(len(ids) // 30, 4)
        centres = np.unique(np.linspace(0, len(ids) - 1, 150).astype(int))
        windows = (rewards[max(centre - half, 0) : centre + half + 1] for centre in centres)
        quartiles = [np.quantile(w.clip(-LARGEST, LARGEST), [0.25, 0.5, 0.75]) for w in windows]
        lower, median, upper = np.clip(quartiles, 2 * low - high, 2 * high - low).T
        ax.fill_between(ids[centres], lower, upper, color=style.COLOURS[1], alpha=0.18, lw=0)
        ax.plot(ids[centres], median, color=style.COLOURS[1], label="median")
        ax.set_ylim(low, high)
    else:
        style.remark(ax, "no trial has succeeded yet")
        ax.set_yticks([])
    failed = table["id"][states == "failed"]
    style.failures(ax, failed, np.full(len(failed), 0.03), transform=ax.get_xaxis_transform())
    last = max(len(states) - 1, 1)
    ax.set_xlim(-0.03 * last, 1.03 * last)
    style.legend(ax)
    return ax


def ways_over_time(
    study: Study | list[tuple[int, Policy]], context: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw each way's predicted reward as it stood over time, and mark where the lead changed.

    In place of a study it takes the list from `study.policies(count)`. Bands are two standard
    errors wide each way. The context is by default the middle of its range.
    """
    moments = study.policies(30) if isinstance(study, Study) else study
    problem = moments[-1][1].problem
    context = context_or_middle(problem.context_box, context)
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
        drawn += reward[~np.isnan(reward)].tolist()
    changes = np.flatnonzero(leaders[1:] != leaders[:-1])[-MOST_LEAD_MARKS:]
    if len(changes):
        between = (times[changes] + times[changes + 1]) / 2
        line: dict[str, Any] = {"color": style.INK, "linestyles": ":", "label": "new lead", "lw": 1}
        ax.vlines(between, 0, 1, transform=ax.get_xaxis_transform(), **line)
    ax.set_ylim(style.reward_limits(np.array(drawn), problem.minimize))
    ax.set_ylabel(style.reward_label(problem, "predicted"))
    style.legend(ax)
    return ax


def _over_trials(ax: Axes | None, name: str) -> Axes:
    ax = style.axes(ax)
    ax.set_xlabel(name)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax
