"""A planar arm with two links, which can reach each target with its elbow on either side."""

import math
from typing import Any

import numpy as np

from manyways.core.errors import InputError, TrialFailed
from manyways.core.problem import Problem
from manyways.core.result import Result
from manyways.core.trial import Trial
from manyways.core.values import Array, flag, floats, positive, show

UPPER, LOWER = 1.0, 0.8  # the links' lengths
JOINTS = {"shoulder": (-2.4, 2.4), "elbow": (-2.8, 2.8)}
AREA = {"x": (0.6, 1.4), "y": (-0.6, 0.6)}


class Arm:
    """Reach a target. The reward is −‖target − tip‖² − 0.1·(1 + tanh(3·elbow)).

    So a positive elbow is always second best. The tip is seen with `noise` on each coordinate.
    With `targets`, a trial tells where the tip was and what it cost. `obstacle` is None or a disc
    (x, y, radius), and may be moved at any time. A pose that touches it fails.
    """

    def __init__(self, *, targets: bool = True, noise: float = 0.01, obstacle: Any = None) -> None:
        self.problem = Problem(JOINTS, AREA, targets=list(AREA) if flag(targets, "targets") else ())
        self.trials = 50 if targets else 200
        self.noise = positive(noise, "noise", or_zero=True)
        self.obstacle = obstacle

    @property
    def obstacle(self) -> Array | None:
        """The disc's x, y and radius, if there is one."""
        return self._obstacle

    @obstacle.setter
    def obstacle(self, disc: Any) -> None:
        values = None if disc is None else floats(disc, "obstacle")
        if values is not None and not (
            values.shape == (3,) and np.isfinite(values).all() and values[2] > 0
        ):
            raise InputError(f"obstacle is {show(disc)}; give (x, y, radius above 0), or None")
        self._obstacle = values

    def __call__(self, trial: Trial) -> float | Result:
        """Reach once."""
        if not self.is_clear(trial.params):
            raise TrialFailed("the arm touched the obstacle")
        seen = self.joints(trial.params)[-1]
        seen += np.random.default_rng(trial.seed).normal(0.0, self.noise, 2)
        cost = 0.1 + 0.1 * math.tanh(3 * trial.params[1])
        if self.problem.targets:
            return Result(reached=seen, cost=cost)
        return -float(np.sum((seen - trial.context) ** 2)) - cost

    def joints(self, params: Any) -> Array:
        """Return the positions of the shoulder, the elbow and the tip, a row each."""
        headings = np.cumsum(self.problem.param_box.flatten(params, "params"))
        links = np.column_stack([np.cos(headings), np.sin(headings)]) * [[UPPER], [LOWER]]
        return np.vstack([[0.0, 0.0], links.cumsum(axis=0)])

    def is_clear(self, params: Any) -> bool:
        """Say whether both links miss the obstacle. This serves as `allowed` in `optima`."""
        if self._obstacle is None:
            return True
        joints = self.joints(params)
        links, to_centre = np.diff(joints, axis=0), self._obstacle[:2] - joints[:-1]
        along = (np.vecdot(to_centre, links) / np.vecdot(links, links)).clip(0, 1)
        gaps = np.linalg.norm(to_centre - along[:, None] * links, axis=1)
        return bool(gaps.min() > self._obstacle[2])

    def solutions(self, target: Any) -> Array:
        """Return the two poses that reach a target exactly, the cheaper one first."""
        x, y = self.problem.context_box.read(target)
        bend = math.acos((x * x + y * y - UPPER**2 - LOWER**2) / (2 * UPPER * LOWER))
        lead = math.atan2(LOWER * math.sin(bend), UPPER + LOWER * math.cos(bend))
        return np.array([[math.atan2(y, x) + lead, -bend], [math.atan2(y, x) - lead, bend]])
