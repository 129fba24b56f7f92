"""A problem as a search sees it: the unit cube, with no names, always maximised."""

from collections.abc import Callable
from typing import Any

import numpy as np

from manyways.core.problem import Problem
from manyways.core.values import Array, Mask

DEFAULT_SPREAD = 0.2  # a fifth of each range
Check = Callable[[Array], Any]


class Space:
    """Sizes and prior knowledge in unit-cube terms. Fixed entries are left out.

    With targets, `reward = -|reached - context @ goal_map|² - cost`, where `reached` is as
    `Rows.reached` gives it. A search's state may hold its space; copies and snapshots share it.
    """

    def __init__(self, problem: Problem, check: Check | None = None) -> None:
        box, context, targets = problem.param_box, problem.context_box, problem.target_box
        self._box, self._check = box, check
        self.n_params, self.n_context = len(box.free), len(context.free)
        self.n_targets = targets.size
        self.drift = problem.drift
        self.has_start, self.has_spread = problem.start is not None, problem.spread is not None
        self.has_check = check is not None

        centre = np.full(self.n_params, 0.5)
        self.start = centre if problem.start is None else box.to_unit(problem.start)
        slopes = box.slopes(box.from_unit(self.start))
        self.spread = np.full(self.n_params, DEFAULT_SPREAD)
        if problem.spread is not None:
            self.spread = np.minimum(problem.spread[box.free] / slopes, 1.0)
        # Zero where continuous. On a log range the steps are uneven, and this is the one at start.
        self.steps = box.step[box.free] / slopes

        self.target_entries = [context.names.index(name) for name in targets.names]
        sizes = [problem.context[name].size for name in problem.targets]
        self.target_roots = np.sqrt(np.repeat(list(problem.targets.values()), sizes))
        is_goal = context.free[:, None] == np.array(self.target_entries, dtype=int)
        self.goal_map = is_goal * self.target_roots * (targets.high - targets.low)
        self.is_target: Mask = self.goal_map.any(axis=1)

    def snap(self, points: Array) -> Array:
        """Return the nearest points that a machine with stepped settings can run."""
        return self._box.to_unit(self._box.from_unit(points)) if self._box.stepped else points

    def permits(self, points: Array) -> Mask:
        """Say which rows pass the user's check. Each costs a call of the user's own code."""
        if self._check is None:
            return np.ones(len(points), dtype=bool)
        return np.array([bool(self._check(row)) for row in self._box.from_unit(points)], dtype=bool)

    def __deepcopy__(self, memo: Any) -> "Space":
        return self
