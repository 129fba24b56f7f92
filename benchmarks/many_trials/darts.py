"""Darts: the mean regret of the recommended aim, at every 50th trial."""

import functools
from collections.abc import Callable

import numpy as np

import manyways as mw
from benchmarks import harness
from manyways.tasks.darts import OFFICIAL, RADIUS, Darts

EVERY = 50
PEER_SEEDS = 8  # pycma is slow, and runs once for each floor
FLOORS = (0.0, 1.0, 3.0, 10.0)  # millimetres: pycma's least step size


def shuffled(seed: int) -> Darts:
    """Return a board with its sectors in random order."""
    return Darts(sectors=np.random.default_rng(seed).permutation(OFFICIAL))


def from_anywhere(seed: int) -> Darts:
    """Return the official board with a random start."""
    return Darts(start=np.random.default_rng(seed).uniform(-RADIUS, RADIUS, 2))


VARIANTS: dict[str, Callable[[int], Darts]] = {
    "Official board": lambda _: Darts(),
    "Shuffled sectors": shuffled,
    "Random start": from_anywhere,
    "`drift` not given": lambda _: Darts(drift=None),
    "One thrown dart": lambda _: Darts(thrown=True),
}


def regrets(task: Darts, seed: int) -> list[float]:
    """Return `Mixture`'s regret at every 50th trial."""
    study, seen = mw.Study(task.problem, mw.Mixture(), seed=seed), []
    for until in range(EVERY, task.trials + 1, EVERY):
        study.run(task, until)
        seen.append(task.regret(study.policy()(), until - 1))
    return seen


def pycma_regret(task: Darts, seed: int, floor: float) -> float:
    """Return the mean regret of pycma's mean, when it never stops."""
    import cma

    start = [0.0, 0.0] if task.problem.start is None else task.problem.start
    options = {"seed": seed + 1, "verbose": -9, "minstd": floor, "bounds": [-RADIUS, RADIUS]}
    strategy = cma.CMAEvolutionStrategy(start, 0.4 * RADIUS, options)
    generator, seen, time = np.random.default_rng(seed), [], 0
    while time < task.trials:
        aims, losses = strategy.ask(), []
        for aim in aims:
            landing = generator.normal(aim, task.spread(time))
            losses.append(-(task.score(*landing) if task.thrown else task.expected(aim, time)))
            time += 1
            if time % EVERY == 0:
                seen.append(task.regret(strategy.result.xfavorite, time - 1))
        strategy.tell(aims, losses)
    return float(np.mean(seen))


def report(seeds: range) -> None:
    """Print the mean regret on each variant. pycma's floor is the best for that variant."""

    def row(name: str, make: Callable[[int], Darts]) -> list[object]:
        def peer(floor: float) -> float:
            return float(
                np.mean([pycma_regret(make(seed), seed, floor) for seed in seeds[:PEER_SEEDS]])
            )

        ours = [np.mean(regrets(make(seed), seed)) for seed in seeds]
        theirs = [
            harness.cached(
                f"darts {name} {seeds[:PEER_SEEDS]} {floor}", functools.partial(peer, floor)
            )
            for floor in FLOORS
        ]
        return [name, float(np.mean(ours)), float(np.median(ours)), theirs[0], min(theirs)]

    header = ["Darts, mean regret", "Mixture", "(median run)", "pycma", "pycma, best floor"]
    harness.show(header, (row(*variant) for variant in VARIANTS.items()))
