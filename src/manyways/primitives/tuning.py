"""The bridge between a DMP and a study."""

import math
from typing import Any

import numpy as np
from scipy.interpolate import BSpline

from manyways.core.errors import InputError
from manyways.core.problem import Problem
from manyways.core.ranges import Range
from manyways.core.values import Array, positive, show, whole
from manyways.primitives import basis
from manyways.primitives.dmp import DMP
from manyways.primitives.limits import LimitError
from manyways.primitives.sizes import magnitudes
from manyways.primitives.trajectory import Trajectory

DEFAULT_BENDS = 5  # more allow finer changes, but need more trials and larger accelerations
DEFAULT_SPAN = 4.0
LEAST_SCATTER = 0.1  # of the greatest along the path: a few demonstrations can agree by chance
MOST_STRETCH = 4.0  # the greatest factor by which a tuned duration may differ


class Tuning:
    """What to tune about a DMP: a `problem` that starts at it, and the way back to a movement.

    `weights`, `goal`, `duration` and `orientation` each take a spread in the movement's own
    units (radians for orientation), or True for the scatter of the fitted demonstrations. A
    spread may be given for each dimension, with 0 to leave one alone. What is left out stays fixed.

    Weights and orientation are tuned as `bends` smooth bumps in each dimension, whose sizes are
    the parameters. Bounds lie `span` spreads from the start. Other arguments, such as `context`,
    go to the `Problem`.
    """

    def __init__(
        self,
        dmp: DMP,
        *,
        weights: Any = None,
        goal: Any = None,
        duration: Any = None,
        orientation: Any = None,
        bends: int | None = None,
        span: float = DEFAULT_SPAN,
        **problem: Any,
    ) -> None:
        if not isinstance(dmp, DMP):
            raise InputError(f"cannot tune {show(dmp)}; give a DMP, as from DMP.fit")
        dmp.check()
        self._dmp, self._span = dmp, positive(span, "span")
        bends = min(DEFAULT_BENDS, dmp.n_weights) if bends is None else bends
        self._bumps = _bumps(whole(bends, "bends", most=dmp.n_weights), dmp.n_weights)
        self._ranges: dict[str, Range] = {}
        self._start: list[float] = []
        self._spread: list[float] = []
        self._places: dict[str, slice] = {}

        asked = {"weights": weights, "goal": goal, "duration": duration, "orientation": orientation}
        for kind, given in asked.items():
            if given is not None and given is not False:
                first = len(self._start)
                self._add(kind, self._scatter(kind) if given is True else given, given is True)
                self._places[kind] = slice(first, len(self._start))
        if not any(self._spread):
            raise InputError("nothing is tuned; give a spread above 0, as in weights=0.05")
        self.problem = Problem(self._ranges, start=self._start, spread=self._spread, **problem)

    def dmp(self, params: Any) -> DMP:
        """Return the DMP for a trial, an optimum, or a policy's answer."""
        dmp = self._unchecked(params)
        dmp.check()
        return dmp

    def movement(self, params: Any, **options: Any) -> Trajectory:
        """Return the rollout for a trial, an optimum or a policy's answer.

        `options` go to `DMP.rollout`. A movement that breaks a limit raises `LimitError`.
        """
        return self._unchecked(params).rollout(**options)

    def check(self, params: Any) -> bool:
        """Say whether these parameters keep the limits. Give this to `Study(check=)`."""
        try:
            self.dmp(params)
        except LimitError:
            return False
        return True

    def _unchecked(self, params: Any) -> DMP:
        values = self.problem.param_box.flatten(getattr(params, "params", params), "params")
        changes: dict[str, Any] = {kind: values[place] for kind, place in self._places.items()}
        if "weights" in changes:
            changes["weights"] = self._dmp.weights + self._bent(changes["weights"])
        if "orientation" in changes:
            changes["turns"] = self._bent(changes.pop("orientation"))
        return self._dmp.replace(**changes)

    def _bent(self, sizes: Array) -> Array:
        return sizes.reshape(-1, len(self._bumps)) @ self._bumps

    def _scatter(self, kind: str) -> Any:
        """Return the demonstrations' scatter, with a row for each bump where there are bumps."""
        field = {"weights": "path", "orientation": "turn"}.get(kind, kind)
        if (scatter := getattr(self._dmp.scatter, field, None)) is None:
            raise InputError(
                f"{kind}=True needs several demonstrations that show it; give a spread instead"
            )
        if field == kind:
            return scatter
        local = np.sqrt(self._bumps @ scatter**2 / self._bumps.sum(axis=1, keepdims=True))
        return np.maximum(local, LEAST_SCATTER * local.max(axis=0))

    def _add(self, kind: str, given: Any, by_bump: bool) -> None:
        dmp = self._dmp
        if kind == "duration":
            spread = positive(given, "the spread of duration", or_zero=True)
            stretch = math.exp(min(self._span * spread / dmp.duration, math.log(MOST_STRETCH)))
            bounds = Range(dmp.duration / stretch, dmp.duration * stretch, log=True)
            self._declare("duration", bounds, dmp.duration, [spread])
            return
        if kind == "orientation":
            dmp.replace(turns=np.zeros((3, dmp.n_weights)))  # refuses a DMP that does not turn
        labels = ("x", "y", "z") if kind == "orientation" else dmp.names
        spreads = given if by_bump else magnitudes(given, f"the spread of {kind}", len(labels))
        for index, label in enumerate(labels):
            name = label.replace("[", "(").replace("]", ")")  # brackets index a block
            reach = self._span * spreads[..., index].max()
            if kind == "goal":
                goal = dmp.goal[index]
                bounds = Range(goal - reach, goal + reach)
                self._declare(f"goal_{name}", bounds, goal, spreads[index])
            else:
                bounds = Range(-reach, reach, size=len(self._bumps))
                noun = "bend" if kind == "weights" else "turn"
                self._declare(f"{noun}_{name}", bounds, 0.0, spreads[..., index])

    def _declare(self, name: str, bounds: Range, start: float, spread: Any) -> None:
        self._ranges[name] = bounds
        self._start += [start] * bounds.size
        self._spread += np.broadcast_to(spread, bounds.size).tolist()


def _bumps(count: int, n_weights: int) -> Array:
    """Return the weights of evenly spaced bumps that leave both ends alone.

    They are so high that sizes drawn with a spread of 1 scatter the path by 1.
    """
    edges, phases = basis.grid(count + 4), basis.centres(n_weights)[2:-2]
    shapes = (BSpline.basis_element(edges[i : i + 5], extrapolate=False) for i in range(count))
    weights = np.nan_to_num([shape(phases) for shape in shapes])
    paths = basis.splines(n_weights)(basis.grid(8 * n_weights + 1))[:, 2:-2] @ weights.T
    return weights / np.linalg.norm(paths, axis=1).max()
