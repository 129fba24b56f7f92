"""The small problems on which a search is checked, and runs on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manyways.core.problem import Problem
from manyways.core.result import Result
from manyways.core.trial import Trial
from manyways.core.values import Array
from manyways.searches.base import Search
from manyways.study.study import Study

_SQUARE = {"x": (0.0, 1.0), "y": (0.0, 1.0)}
BOWL = Problem(_SQUARE)
SLIDING = Problem(_SQUARE, {"c": (0.0, 1.0)})
AIMING = Problem(_SQUARE, {"c": (0.0, 1.0)}, targets=["c"])
TOP = np.array([0.75, 0.3])
SEED = 7


def height(params: Array) -> float:
    """Return the reward on the bowl."""
    return -float(np.square(params - TOP).sum())


@dataclass(frozen=True)
class Bench:
    """A search on one of the problems."""

    search: Search[Any]
    problem: Problem
    trials: int

    def study(self, seed: int = SEED, **options: Any) -> Study:
        """Return a new study."""
        return Study(self.problem, self.search, seed=seed, **options)

    def result(self, trial: Trial) -> float | Result:
        """Return what a trial gives."""
        if self.problem.targets:
            return Result(reached=[trial["x"]], cost=(trial["y"] - TOP[1]) ** 2)
        return height(trial.params + 0.2 * trial.context.sum())

    def play(self, study: Study, n: int, result: Callable[[Trial], Any] | None = None) -> Array:
        """Ask and tell `n` trials, failing those whose result is None. Return what was asked."""
        asked = []
        for _ in range(n):
            trial = study.ask("choose")
            asked.append([*trial.params, *trial.context])
            if (outcome := (result or self.result)(trial)) is None:
                study.fail(trial)
            else:
                study.tell(trial, outcome)
        return np.array(asked)

    @cached_property
    def unbroken(self) -> tuple[Study, Array]:
        """A plain run to compare others with, and what it asked."""
        study = self.study()
        return study, self.play(study, self.trials)
