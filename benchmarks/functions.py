"""Four standard functions to minimise, on their usual ranges, and the noise added to each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.harness import cached
from manyways.core.values import Array


class Function(NamedTuple):
    value: Callable[[Array], float]
    bounds: list[tuple[float, float]]
    least: float
    noise: float  # the standard deviation in the noisy variant

    def observer(self, noisy: bool, seed: int) -> Callable[[Array], float]:
        """Return the function as a search sees it."""
        rng = np.random.default_rng(seed)
        return lambda x: self.value(np.asarray(x)) + noisy * self.noise * rng.standard_normal()

    def regret(self, x: Array) -> float:
        return self.value(np.asarray(x)) - self.least


def branin(x: Array) -> float:
    valley = x[1] - 5.1 * x[0] ** 2 / (4 * np.pi**2) + 5 * x[0] / np.pi - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
SHARPNESS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(x: Array) -> float:
    return float(-DEPTHS @ np.exp(-(SHARPNESS * (x - CENTRES) ** 2).sum(axis=1)))


def ackley(x: Array) -> float:
    funnel, ripple = np.sqrt(np.mean(x**2)), np.mean(np.cos(2 * np.pi * x))
    return float(20 + np.e - 20 * np.exp(-0.2 * funnel) - np.exp(ripple))


def rosenbrock(x: Array) -> float:
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


FUNCTIONS = {
    "Branin": Function(branin, [(-5.0, 10.0), (0.0, 15.0)], 5 / (4 * np.pi), 1.0),
    "Hartmann-6": Function(hartmann, [(0.0, 1.0)] * 6, -3.322368011415515, 0.1),
    "Ackley-5": Function(ackley, [(-32.768, 32.768)] * 5, 0.0, 0.5),
    "Rosenbrock-4": Function(rosenbrock, [(-5.0, 10.0)] * 4, 0.0, 5.0),
}
STOPS = (50, 100)


def peer_regrets(peer: str, name: str, noisy: bool, seed: int) -> list[float]:
    """Return a peer's regret at each stop. A run takes up to half a minute, so it is cached."""

    def run() -> list[float]:
        from benchmarks.peers_gp import PEERS

        function = FUNCTIONS[name]
        low, span = np.array(function.bounds)[:, 0], np.ptp(function.bounds, axis=1)
        observe = function.observer(noisy, seed)
        found = PEERS[peer](lambda unit: observe(low + span * unit), len(low), noisy, seed, STOPS)
        return [function.regret(low + span * unit) for unit in found]

    return cached(f"{peer}-{name}-{'noisy' if noisy else 'exact'}-{seed}", run)
