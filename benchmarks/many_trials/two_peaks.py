"""A tall narrow peak beside a lower broad one: which comes first, and how wide each is."""

import math

import numpy as np

import manyways as mw
from benchmarks import harness

TRIALS = 5000
HEIGHTS, WIDTHS = np.array([1.0, 0.8]), np.array([0.03, 0.15])
EXECUTION_NOISE, LOSS = 0.06, 0.05


def judge(seed: int, noise: float) -> list[float]:
    """Return whether each of three rankings is right, and the worst error of a tolerance."""
    generator = np.random.default_rng(seed)
    tops = np.full((2, 2), 0.5)
    while np.linalg.norm(tops[0] - tops[1]) < 0.4:
        tops = generator.uniform(0.1, 0.9, (2, 2))

    def reward(trial: mw.Trial) -> float:
        distances = np.linalg.norm(trial.params - tops, axis=1) / WIDTHS
        return np.max(HEIGHTS * np.exp(-0.5 * distances**2)) + noise * generator.normal()

    def is_on(peak: int, params: np.ndarray) -> bool:
        return bool(np.linalg.norm(params - tops[peak]) < WIDTHS[peak])

    study = mw.Study(mw.Problem({"x": (0, 1), "y": (0, 1)}), mw.Mixture(), seed=seed)
    study.run(reward, TRIALS)
    policy = study.policy()
    optima, others = policy.optima(), policy.optima(allowed=lambda params: not is_on(0, params))
    exact = WIDTHS * np.sqrt(-2 * np.log1p(-LOSS / HEIGHTS))
    errors = [
        np.abs(optimum.tolerance(LOSS) / exact[peak] - 1).max()
        for optimum in optima
        for peak in range(2)
        if is_on(peak, optimum.params)
    ]
    return [
        is_on(0, optima[0].params),
        is_on(1, policy.optima(noise=EXECUTION_NOISE)[0].params),
        bool(others) and is_on(1, others[0].params),
        len(optima) == 2,
        max(errors, default=math.inf),
    ]


def report(seeds: range) -> None:
    """Print the share of seeds on which each answer is right."""

    def row(noise: float) -> list[float]:
        results = np.array([judge(seed, noise) for seed in seeds])
        errors = results[:, -1]
        return [noise, *results[:, :-1].mean(axis=0), np.median(errors), errors.max()]

    header = ["Two peaks, noise in the reward", "Tall first", "Broad under `noise`"]
    header += ["Broad if tall is not allowed", "Exactly two", "`tolerance` error", "(worst seed)"]
    harness.show(header, map(row, (0.0, 0.01, 0.05)))
