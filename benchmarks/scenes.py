"""Contextual tasks with known answers, in shapes that differ from the throw's and the arm's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

import manyways as mw
from manyways.core.values import Array


def _cube(n_params: int, n_context: int, **more: object) -> mw.Problem:
    return mw.Problem({"p": mw.Range(0, 1, n_params)}, {"c": mw.Range(0, 1, n_context)}, **more)


@dataclass
class Scene:
    """A reward that is seen with noise, and its local optima in each context, best first."""

    problem: mw.Problem
    reward: Callable[[Array, Array], float]
    solutions: Callable[[Array], Array]
    noise: float

    def __call__(self, trial: mw.Trial) -> float:
        error = np.random.default_rng(trial.seed).normal(0, self.noise)
        return self.reward(trial.params, trial.context) + error

    def regret(self, policy: Callable[[Array], Array]) -> float:
        """Return the mean loss over uniformly drawn contexts."""
        contexts = np.random.default_rng(0).random((32, self.problem.context_box.size))
        losses = [
            self.reward(self.solutions(c)[0], c) - self.reward(policy(c), c) for c in contexts
        ]
        return float(np.mean(losses))


def _moving_top(n_params: int, n_context: int, shape: Callable[[Array], float]) -> Scene:
    """Return one peak with tilted axes, whose top moves along a curve as the context changes."""
    rng = np.random.default_rng(n_params)
    centre, pulls = rng.uniform(0.35, 0.65, n_params), rng.normal(size=(n_params, n_context))
    axes = np.linalg.qr(rng.normal(size=(n_params, n_params)))[0] * np.geomspace(1, 2, n_params)

    def top(context: Array) -> Array:
        return centre + 0.25 * np.sin(pulls @ (2 * context - 1) / np.sqrt(n_context))

    def reward(params: Array, context: Array) -> float:
        return float(shape((params - top(context)) @ axes))

    return Scene(_cube(n_params, n_context), reward, lambda context: top(context)[None], 0.01)


def bell() -> Scene:
    """4 parameters and 2 context entries. The reward is a chance of success: flat far away."""
    return _moving_top(4, 2, lambda miss: np.exp(-3 * miss @ miss))


def cone() -> Scene:
    """6 parameters and 3 context entries. The reward is a sum of rounded absolute errors."""
    return _moving_top(6, 3, lambda miss: -np.sum(np.hypot(miss, 0.1) - 0.1))


def wide() -> Scene:
    """20 parameters and 4 context entries. The reward falls with the logarithm of the miss."""
    return _moving_top(20, 4, lambda miss: -np.log1p(miss @ miss))


def hills(fading: bool) -> Scene:
    """Three bells that move with the context; or two, of which one sinks away below c = 0.3."""

    def layout(context: Array) -> tuple[Array, Array]:
        (c,) = context
        tops = np.array([[0.15 + 0.2 * c, 0.2], [0.8, 0.15 + 0.25 * c], [0.6 - 0.3 * c, 0.8]])
        rising = 0.8 * np.clip((c - 0.3) / 0.2, 0, 1)
        return tops, np.array([1.0, 0.0, rising] if fading else [1.0, 0.85, 0.7])

    def reward(params: Array, context: Array) -> float:
        tops, heights = layout(context)
        return float(heights @ np.exp(-np.square(params - tops).sum(axis=1) / (2 * 0.12**2)))

    def solutions(context: Array) -> Array:
        tops, heights = layout(context)
        return tops[heights > 0]

    return Scene(_cube(2, 1), reward, solutions, 0.01)


class Linkage:
    """The first parameter sweeps the tip to and fro, so a target is reached on several strokes.

    With three strokes each reaches every target. With 1.5, the second reaches only the far half.
    """

    def __init__(self, strokes: float, targets: bool) -> None:
        self.strokes = strokes
        self.problem = _cube(2, 2, targets=["c"] if targets else ())

    def tip(self, params: Array) -> Array:
        x = 0.5 - 0.7 * np.cos(np.pi * self.strokes * params[0])
        return np.array([x, 1.8 * params[1] - 0.6 + 0.4 * params[0]])

    def __call__(self, trial: mw.Trial) -> float | mw.Result:
        seen = self.tip(trial.params) + np.random.default_rng(trial.seed).normal(0, 0.01, 2)
        cost = 0.1 * trial.params[0]
        if self.problem.targets:
            return mw.Result(reached=seen, cost=cost)
        return -float(np.square(seen - trial.context).sum()) - cost

    def solutions(self, target: Array) -> Array:
        """Return the best parameters on each stroke that reaches the target."""
        turn = np.arccos((0.5 - target[0]) / 0.7) / np.pi
        exact = np.array([turn, 2 - turn, 2 + turn]) / self.strokes

        def loss(sweep: float) -> float:
            return (self.tip(np.array([sweep, 0]))[0] - target[0]) ** 2 + 0.1 * sweep

        near = [(sweep - 0.05, sweep + 0.05) for sweep in exact[exact <= 1]]
        sweeps = np.array([minimize_scalar(loss, bounds=span).x for span in near])
        return np.column_stack([sweeps, (target[1] + 0.6 - 0.4 * sweeps) / 1.8])
