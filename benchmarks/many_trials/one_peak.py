"""BBOB functions with one peak: the trials until one comes within 1e-6 of the optimum."""

import functools
import itertools

import numpy as np
from scipy.stats import gmean

import manyways as mw
from benchmarks import harness

FUNCTIONS, SIZES = (1, 2, 8, 10, 11, 14), (5, 10)
PRECISION, MOST_TRIALS = 1e-6, 100_000


def load(number: int, size: int, seed: int):
    """Return one of the function's instances, and a test of whether it has been solved."""
    import ioh

    loss = ioh.get_problem(number, 1 + seed % 100, size, ioh.ProblemClass.BBOB)
    return loss, loss.optimum.y + PRECISION


def trials_needed(number: int, size: int, seed: int) -> int:
    """Return how many trials `Mixture` takes."""
    loss, goal = load(number, size, seed)
    problem = mw.Problem({"x": mw.Range(-5.0, 5.0, size=size)}, drift=False, minimize=True)
    study = mw.Study(problem, mw.Mixture(), seed=seed)
    for count in range(1, MOST_TRIALS):
        trial = study.ask()
        if (value := loss(trial.params)) <= goal:
            return count
        study.tell(trial, value)
    return MOST_TRIALS


def pycma_trials_needed(number: int, size: int, seed: int) -> int:
    """Return how many trials pycma takes, doubling its population at each restart."""
    import cma

    loss, goal = load(number, size, seed)
    restart = 0
    while True:
        options = {"seed": 1 + seed + 10_000 * restart, "verbose": -9, "popsize_factor": 2**restart}
        strategy = cma.CMAEvolutionStrategy(np.zeros(size), 2.0, options)
        while not strategy.stop():
            points, values = strategy.ask(), []
            for point in points:
                values.append(loss(point))
                if values[-1] <= goal or loss.state.evaluations >= MOST_TRIALS:
                    return loss.state.evaluations
            strategy.tell(points, values)
        restart += 1


def report(seeds: range) -> None:
    """Print the geometric mean of the trials needed, for each function and overall."""

    def typical(needed, number: int, size: int) -> float:
        return float(gmean([needed(number, size, seed) for seed in seeds]))

    def rows():
        counts = []
        for size, number in itertools.product(SIZES, FUNCTIONS):
            peer = functools.partial(typical, pycma_trials_needed, number, size)
            ours = typical(trials_needed, number, size)
            counts.append((ours, theirs := harness.cached(f"bbob {number} {size} {seeds}", peer)))
            yield [f"f{number}", size, ours, theirs, ours / theirs]
        ours, theirs = gmean(counts).tolist()
        yield ["Geometric mean", "", ours, theirs, ours / theirs]

    harness.show(["BBOB, trials to 1e-6", "Parameters", "Mixture", "pycma", "Ratio"], rows())
