"""An estimate of the reward on a slice through the parameters."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from manyways.core.values import Array
from manyways.plot.entries import Entry
from manyways.plot.leeway import losses
from manyways.plot.scale import RewardScale
from manyways.plot.trials import Finished
from manyways.policies.landscape import Landscape
from manyways.policies.optimum import Optimum
from manyways.policies.policy import Policy

GRID = 61
CELLS = 28  # along each axis; trials in one cell are averaged
SMOOTHING = 0.05  # of the spline through the cells: more hides noise, and flattens narrow peaks
REACH = 0.18  # of the view: this far from every trial, the reward counts as unknown


def surface(
    trials: Finished, view: list[Entry], policy: Policy, optima: list[Optimum], context: Array
) -> Array:
    """Return the reward on a grid over `view`, through the best way. It is NaN where unknown.

    A search with a model of the whole reward shows that. For the others it is a spline through
    the trials, or where those lie off the slice, the peaks that the ways describe.
    """
    problem, box = trials.problem, trials.problem.param_box
    axes = np.meshgrid(*[np.linspace(0, 1, GRID)] * len(view))
    grid = np.column_stack([axis.ravel() for axis in axes])
    params = np.tile(optima[0].params, (len(grid), 1))
    for entry, shares in zip(view, grid.T, strict=True):
        params[:, entry.place] = entry.from_unit(shares)
    points, sign = box.to_unit(params), -1.0 if problem.minimize else 1.0
    if isinstance(policy.model, Landscape):
        means = sign * policy.model.rewards(points, problem.context_box.to_unit(context))
        return means.reshape(axes[0].shape)

    tried = np.column_stack([entry.to_unit(trials.params[:, entry.place]) for entry in view])
    distances, nearest = KDTree(tried).query(grid)
    is_known = distances < max(REACH, 1 / np.sqrt(len(tried)))
    if len(view) < len(box.free) + len(problem.context_box.free) or trials.failed.all():
        heights = [sign * o.reward - losses(o, points) for o in optima]
        rewards: Array = sign * np.array(heights).max(axis=0)
        # No quadratic is trusted below the worst reward that was seen.
        is_known &= sign * rewards >= np.nanmin(np.append(sign * trials.rewards, np.inf))
    else:
        told = ~trials.failed
        rewards = _spline(tried[told], trials.rewards[told], grid, problem.minimize)
        is_known &= told[nearest]
    return np.where(is_known, rewards, np.nan).reshape(axes[0].shape)


def _spline(points: Array, rewards: Array, grid: Array, minimize: bool) -> Array:
    keys = np.rint(points * CELLS) @ (CELLS + 1) ** np.arange(points.shape[1])
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    columns = *points.T, RewardScale.of(rewards, minimize).clip(rewards)
    *centres, means = (np.bincount(cells, column) / counts for column in columns)
    scale = RewardScale.of(means, minimize, focus=0.25)  # on it, no cliff makes the spline ring
    spline = RBFInterpolator(
        np.column_stack(centres),
        scale.position(scale.clip(means)),
        smoothing=SMOOTHING / counts,
        kernel="multiquadric",
        epsilon=CELLS / 2,
        degree=0,
    )
    return scale.clip(scale.reward(spline(grid)))
