"""The CEC 2013 niching suite (Li, Engelbrecht and Epitropakis): the share of optima found."""

from typing import NamedTuple

import numpy as np

import manyways as mw
from benchmarks import harness

ACCURACIES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)
SHARES = (0.05, 0.125, 1.0)  # of the budget, at which the policy is scored


class Function(NamedTuple):
    """A row of the suite's definition."""

    size: int
    optima: int
    budget: int
    radius: float  # listed points closer than this count once
    height: float


SUITE = {
    1: Function(1, 2, 50_000, 0.01, 200.0),
    2: Function(1, 5, 50_000, 0.01, 1.0),
    3: Function(1, 1, 50_000, 0.01, 1.0),
    4: Function(2, 4, 50_000, 0.01, 200.0),
    5: Function(2, 2, 50_000, 0.5, 1.031628453489877),
    6: Function(2, 18, 200_000, 0.5, 186.7309088310239),
    7: Function(2, 36, 200_000, 0.2, 1.0),
    8: Function(3, 81, 400_000, 0.5, 2709.09350557282),
    9: Function(3, 216, 400_000, 0.2, 1.0),
    10: Function(2, 12, 200_000, 0.01, -2.0),
    11: Function(2, 6, 200_000, 0.01, 0.0),
    12: Function(2, 8, 200_000, 0.01, 0.0),
    13: Function(2, 6, 200_000, 0.01, 0.0),
    14: Function(3, 6, 400_000, 0.01, 0.0),
    15: Function(3, 8, 400_000, 0.01, 0.0),
    16: Function(5, 6, 400_000, 0.01, 0.0),
    17: Function(5, 8, 400_000, 0.01, 0.0),
    18: Function(10, 6, 400_000, 0.01, 0.0),
    19: Function(10, 8, 400_000, 0.01, 0.0),
    20: Function(20, 8, 400_000, 0.01, 0.0),
}


def load(number: int):
    """Return a function of the suite, and its problem."""
    import ioh

    reward = ioh.get_problem(1100 + number, 1, SUITE[number].size, ioh.ProblemClass.CEC2013)
    bounds = list(zip(reward.bounds.lb, reward.bounds.ub, strict=True))
    if number == 5:
        bounds[1] = (-1.1, 1.1)  # as the suite's report has it
    return reward, mw.Problem({f"x{i}": span for i, span in enumerate(bounds)}, drift=False)


def peak_ratio(points: np.ndarray, rewards: np.ndarray, function: Function) -> float:
    """Return the share of global optima among the points, averaged over the accuracies."""
    kept: list[int] = []
    for index in np.argsort(-rewards):
        if function.height - rewards[index] > ACCURACIES[0]:
            break
        if (np.linalg.norm(points[kept] - points[index], axis=1) > function.radius).all():
            kept.append(index)
    found = [np.sum(function.height - rewards[kept] <= accuracy) for accuracy in ACCURACIES]
    return float(np.minimum(found, function.optima).mean() / function.optima)


def ratios(number: int, seed: int) -> list[float]:
    """Return the peak ratio of the listed optima at each share of the budget, in one run."""
    (reward, problem), function = load(number), SUITE[number]
    study, seen = mw.Study(problem, mw.Mixture(), seed=seed), []
    for share in SHARES:
        study.run(lambda trial: reward(trial.params), round(share * function.budget))
        points = np.array([optimum.params for optimum in study.policy().optima()])
        seen.append(peak_ratio(points, np.array([reward(point) for point in points]), function))
    return seen


def report(seeds: range) -> None:
    """Print the peak ratio on each function, and the mean. One seed takes a few minutes."""

    def rows():
        means = []
        for number, function in SUITE.items():
            means.append(np.mean([ratios(number, seed) for seed in seeds], axis=0))
            yield [f"F{number}", function.size, function.optima, *means[-1].tolist()]
        yield ["Mean", "", "", *(f"{mean:.4f}" for mean in np.mean(means, axis=0))]

    shares = (f"{share:.1%} of the budget" for share in SHARES)
    harness.show(["CEC 2013, peak ratio", "Parameters", "Optima", *shares], rows())
