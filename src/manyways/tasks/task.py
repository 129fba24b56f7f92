"""What the built-in tasks have in common."""

from typing import Protocol

from manyways.core.problem import Problem
from manyways.core.result import Result
from manyways.core.trial import Trial


class Task(Protocol):
    """A problem with its rollout: `Study(task.problem).run(task, task.trials)`."""

    problem: Problem
    trials: int  # how many trials a demonstration of it takes

    def __call__(self, trial: Trial) -> float | Result:
        """Run one trial. Any noise comes from `trial.seed`."""
