"""Every optimum of a function, in one call."""

from collections.abc import Callable, Iterable
from typing import Any

from manyways.core.errors import InputError
from manyways.core.problem import Problem
from manyways.core.values import Array, show, whole
from manyways.policies.optimum import Optimum
from manyways.study.study import Study


def find_optima(
    f: Callable[[Array], float], bounds: Iterable[Any], budget: int, seed: int | None = None
) -> list[Optimum]:
    """Return the local maxima of `f` within `bounds`, best first, from `budget` calls of it.

    `bounds` has a `(low, high)` for each entry of the array that `f` takes. `f` may be noisy but
    must not drift. Where it gives NaN or raises `TrialFailed`, the search keeps away.
    """
    if isinstance(bounds, str) or not isinstance(bounds, Iterable):
        raise InputError(f"bounds is {show(bounds)}; give a list of (low, high)")
    problem = Problem({f"x{i}": span for i, span in enumerate(bounds)}, drift=False)
    study = Study(problem, seed=seed, budget=whole(budget, "budget"))
    study.run(lambda trial: f(trial.params), until=budget)
    return study.policy().optima()
