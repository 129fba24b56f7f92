"""A six-joint arm throws a ball at a target, after Metzen, Fabisch and Hansen (2015)."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize

from manyways.core.problem import Problem
from manyways.core.ranges import Range
from manyways.core.result import Result
from manyways.core.trial import Trial
from manyways.core.values import Array, flag, positive
from manyways.primitives import basis

AXES = "zyyzyz"
LINKS = (0.158, 0.28, 0.0, 0.34, 0.346, 0.05)  # metres, each along its joint's own z axis
START = (0.0, -1.0, -1.0, 0.0, -1.0, 0.0)  # radians; the goal is (g0, 0, 0, 0, 0, 0)
GRAVITY = 9.81
STEPS, RELEASE_STEP = 100, 25
EFFORT_PRICE = 0.01
N_WEIGHTS = 10
WEIGHT_UNIT = 0.02  # radians, so that the paper's spread of 10 bends a joint's path by about 0.1
WEIGHT_BOUND = 50.0  # enough to land on every target
AREA = {"x": (1.0, 2.5), "y": (-1.0, 1.0)}
GRID = np.array([(x, y) for x in np.linspace(*AREA["x"], 4) for y in np.linspace(*AREA["y"], 4)])


class Throw:
    """The ball throw. The reward is −‖target − landing‖² − 0.01·∫‖joint velocity‖² dt.

    The parameters are the first joint's goal `g0` and the duration `tau`, or with `all_weights`
    ten DMP weights for each joint. `noise` is the standard deviation of each landing coordinate,
    in metres. With `targets`, a trial tells where the ball landed and at what cost. With
    `paper_start`, the problem has the start and spread that the paper gives to C-REPS.
    """

    trials = 100

    def __init__(
        self,
        *,
        all_weights: bool = False,
        noise: float = 0.0,
        targets: bool = False,
        paper_start: bool = False,
    ) -> None:
        self.all_weights = flag(all_weights, "all_weights")
        self.noise = positive(noise, "noise", or_zero=True)
        params: dict[str, Any] = {"g0": (-math.pi / 2, math.pi / 2), "tau": (0.2, 5.0)}
        known: dict[str, Any] = {"start": [0.0, 1.0], "spread": [0.1 * math.pi, 1.0]}
        if all_weights:
            params = {"w": Range(-WEIGHT_BOUND, WEIGHT_BOUND, size=len(AXES) * N_WEIGHTS)}
            known = {"start": np.zeros(params["w"].size), "spread": 10.0}
        self.problem = Problem(
            params,
            AREA,
            targets=list(AREA) if flag(targets, "targets") else (),
            **(known if flag(paper_start, "paper_start") else {}),
        )
        responses = basis.responses(N_WEIGHTS + basis.END_ROWS + 1, STEPS + 1)
        self._at_release = responses[:2, RELEASE_STEP].copy()
        self._effort = EFFORT_PRICE / STEPS * responses[1].T @ responses[1]
        self._unforced = np.tile(START, (len(self._effort), 1))
        self._unforced[-1] *= -1  # the step from the start to a goal of zero
        self._best: dict[tuple[float, ...], Array] = {}

    def __call__(self, trial: Trial) -> float | Result:
        """Throw once."""
        x, y, cost = self.outcome(trial.params)
        if self.noise:
            error = np.random.default_rng(trial.seed).normal(0.0, self.noise, 2).tolist()
            x, y = x + error[0], y + error[1]
        if self.problem.targets:
            return Result(reached=(x, y), cost=cost)
        return _reward(x, y, cost, *trial.context.tolist())

    def outcome(self, params: Any) -> tuple[float, float, float]:
        """Return the landing point's x and y, without noise, and the cost of the effort."""
        coefficients, duration = self._unforced.copy(), 1.0
        if self.all_weights:
            coefficients[basis.WEIGHT_ROWS] += WEIGHT_UNIT * np.reshape(params, (-1, N_WEIGHTS)).T
        else:
            coefficients[-1, 0], duration = params[0], float(params[1])
        angles, rates = self._at_release.dot(coefficients).tolist()
        x, y, z, vx, vy, vz = _tool(angles, [rate / duration for rate in rates])
        flight = (vz + math.sqrt(vz * vz + 2 * GRAVITY * max(z, 0.0))) / GRAVITY
        effort = float(np.vdot(coefficients, self._effort.dot(coefficients))) / duration
        return x + vx * flight, y + vy * flight, effort

    def reward(self, params: Any, target: Any) -> float:
        """Return the reward without noise."""
        return _reward(*self.outcome(params), float(target[0]), float(target[1]))

    def best_params(self, target: Any) -> Array:
        """Return the best parameters for a target. With all weights it is a local optimum."""
        key = tuple(self.problem.context_box.read(target).tolist())
        if key not in self._best:
            box = self.problem.param_box
            found = minimize(
                lambda params: -self.reward(params, key),
                max(self._guesses, key=lambda params: self.reward(params, key)),
                method="L-BFGS-B",
                bounds=list(zip(box.low, box.high, strict=True)),
                options={"ftol": 1e-11, "gtol": 1e-7, "maxfun": 100_000, "maxcor": 30},
            )
            self._best[key] = found.x
        return self._best[key].copy()

    def best_reward(self, target: Any) -> float:
        """Return the reward of `best_params`."""
        return self.reward(self.best_params(target), target)

    def regret(self, policy: Callable[[Array], Any], targets: Any = None) -> float:
        """Return the policy's mean loss against the best reward, by default on a 4 × 4 grid."""
        targets = GRID if targets is None else targets
        losses = [self.best_reward(aim) - self.reward(policy(aim), aim) for aim in targets]
        return float(np.mean(losses))

    @cached_property
    def _guesses(self) -> list[Any]:
        if self.all_weights:
            return [np.zeros(self.problem.param_box.size)]
        return [(g0, tau) for g0 in np.linspace(-1.2, 1.2, 7) for tau in (0.7, 1.0, 1.4, 2.0)]


def _reward(x: float, y: float, cost: float, target_x: float, target_y: float) -> float:
    return -((x - target_x) ** 2) - (y - target_y) ** 2 - cost


def _tool(angles: list[float], rates: list[float]) -> tuple[float, ...]:
    """Return the tool's position and velocity, carried from the last joint down to the base."""
    x = y = z = vx = vy = vz = 0.0
    for joint in reversed(range(len(AXES))):
        cos, sin, rate = math.cos(angles[joint]), math.sin(angles[joint]), rates[joint]
        z += LINKS[joint]
        if AXES[joint] == "z":
            x, y = cos * x - sin * y, sin * x + cos * y
            vx, vy = cos * vx - sin * vy - rate * y, sin * vx + cos * vy + rate * x
        else:
            z, x = cos * z - sin * x, sin * z + cos * x
            vz, vx = cos * vz - sin * vx - rate * x, sin * vz + cos * vx + rate * z
    return x, y, z, vx, vy, vz
