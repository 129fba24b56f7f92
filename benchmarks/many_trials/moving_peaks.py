"""Moving Peaks (Branke), scenario 2: the offline error over 60 unannounced changes."""

import random

import numpy as np

import manyways as mw
from benchmarks import harness

SIZE, CHANGES = 5, 60


def offline_error(seed: int, drift: bool | None) -> float:
    """Return DEAP's own measure of one run."""
    from deap.benchmarks import movingpeaks

    scenario = {**movingpeaks.SCENARIO_2, "lambda_": 0.0}
    peaks = movingpeaks.MovingPeaks(SIZE, random.Random(seed), **scenario)
    problem = mw.Problem({"x": mw.Range(0.0, 100.0, size=SIZE)}, drift=drift)
    study = mw.Study(problem, mw.Mixture(), seed=seed)
    study.run(lambda trial: peaks(trial.params.tolist())[0], CHANGES * scenario["period"])
    return peaks.offlineError()


def report(seeds: range) -> None:
    """Print the mean offline error, and its standard error."""

    def row(drift: bool | None) -> list[object]:
        errors = [offline_error(seed, drift) for seed in seeds]
        return [f"`drift={drift}`", np.mean(errors), np.std(errors) / len(errors) ** 0.5]

    harness.show(["Moving Peaks", "Offline error", "±"], map(row, (True, None)))
