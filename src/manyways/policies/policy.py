"""What a study has learned, as plain data that answers in the user's own terms."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyways.core.display import Table
from manyways.core.errors import InputError
from manyways.core.files import PathLike, write_bytes
from manyways.core.problem import Problem
from manyways.core.values import Array, show, whole
from manyways.policies.model import Model, Way
from manyways.policies.optimum import Optimum


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """Maps a context to parameters. `trials` is how many results it was learned from."""

    problem: Problem
    model: Model
    trials: int

    def __call__(self, context: Any = None, way: int | None = None) -> Array:
        """Return the best parameters for `context`, or those of the way labelled `way`."""
        unit = self._unit(context)
        point = self.model.point(unit, None if way is None else whole(way, "way", least=0))
        if point is None:
            labels = [known.label for known in self.model.ways(unit)]
            raise InputError(f"way {way} does not exist in this context; use one of {labels}")
        return self.problem.param_box.from_unit(point.clip(0.0, 1.0))

    def optima(
        self,
        context: Any = None,
        allowed: Callable[[Array], Any] | None = None,
        noise: Any = None,
    ) -> list[Optimum]:
        """Return every way known for `context`, best first.

        `allowed` is a predicate on parameters, and only ways that pass it are listed. `noise` is
        the standard deviation with which parameters are executed, one for all or one each; each
        `reward` is then the one expected under it, and the order follows that.
        """
        box = self.problem.param_box
        if allowed is not None and not callable(allowed):
            raise InputError(f"allowed is {show(allowed)}; give a function of the parameters")
        noise = None if noise is None else box.read_deviations(noise, "noise")
        ways = self.model.ways(self._unit(context))
        attention = sum(way.weight for way in ways) or 1.0
        distinct: dict[bytes, Optimum] = {}  # on stepped ranges two ways can round to one
        for way in ways:
            optimum = self._optimum(way._replace(weight=way.weight / attention), noise)
            distinct.setdefault(optimum.params.tobytes(), optimum)
        optima = [o for o in distinct.values() if allowed is None or allowed(o.params.copy())]
        if noise is not None:
            optima.sort(key=lambda optimum: optimum.reward, reverse=not self.problem.minimize)
        return optima

    def save(self, path: PathLike) -> None:
        """Write the policy as JSON."""
        from manyways.policies.file import encode_policy

        write_bytes(path, encode_policy(self.problem, self.model, self.trials))

    @classmethod
    def load(cls, path: PathLike) -> "Policy":
        """Read a policy that `save` wrote. This runs no code from the file."""
        from manyways.policies.file import read_policy

        return cls(*read_policy(path))

    def _unit(self, context: Any) -> Array:
        box = self.problem.context_box
        if context is not None:
            return box.to_unit(box.read(context))
        if len(box.free):
            raise InputError(f"this policy depends on the context; give {show(box.names)}")
        return np.empty(0)

    def _optimum(self, way: Way, noise: Array | None) -> Optimum:
        box = self.problem.param_box
        params = box.from_unit(way.point.clip(0.0, 1.0))
        slopes = box.slopes(params)
        covariance, curvature = np.zeros((2, box.size, box.size))
        free = np.ix_(box.free, box.free)
        covariance[free] = way.covariance * np.outer(slopes, slopes)
        curvature[free] = way.curvature / np.outer(slopes, slopes)
        reward = float(way.reward)
        if noise is not None:
            reward -= expected_loss(curvature * np.outer(noise, noise), way.depth)
        return Optimum(
            label=int(way.label),
            params=params,
            reward=-reward if self.problem.minimize else reward,
            reward_std=float(way.reward_std),
            weight=float(way.weight),
            covariance=covariance,
            curvature=curvature,
            box=box,
        )

    def summary(self, context: Any = None, most: int = 10) -> Table:
        """Return the best ways as a table. The context is by default the middle of its range."""
        box = self.problem.context_box
        values = box.read_or_middle(context)
        optima = self.optima(values)
        title = f"{len(optima)} way{'s' * (len(optima) != 1)} from {self.trials:,} trials"
        title += f", at {box.describe(values)}" * bool(box.size)
        title += f"; the best {most}" * (len(optima) > most)
        names = self.problem.param_box.names
        shown = len(names) if len(names) <= 8 else 6
        more = ["…"] * (len(names) > shown)
        rows = [
            [o.label, o.reward, f"{o.reward_std:.2g}", *o.params[:shown].tolist(), *more]
            for o in optima[:most]
        ]
        return Table(title, ["way", "reward", "±", *names[:shown], *more], rows)

    def __repr__(self) -> str:
        return f"Policy: {self.summary()}"

    def _repr_html_(self) -> str:
        return self.summary().html()


def expected_loss(curvature: Array, depth: float) -> float:
    """Return the mean loss on a Gaussian peak `depth` high, under noise of unit variance.

    A quadratic alone would let a narrow peak lose more than its whole height.
    """
    bends = np.linalg.eigvalsh(curvature).clip(min=0)
    if not 0 < depth < math.inf:
        return float(bends.sum() / 2)
    return -depth * math.expm1(-np.log1p(bends / depth).sum() / 2)
