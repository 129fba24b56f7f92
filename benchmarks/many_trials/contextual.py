"""With a context: the throw on all 60 DMP weights against `CREPS`, and both elbows of the arm."""

import functools
import itertools

import numpy as np

import manyways as mw
from benchmarks import harness
from manyways.tasks.arm import Arm
from manyways.tasks.throw import Throw

EPISODES = (500, 1000, 2500, 5000)
TUNING_SEEDS = range(2)
CREPS_GRID = [
    {"epsilon": epsilon, "interval": interval, "window": interval * rounds, "degree": degree}
    for epsilon, interval, rounds, degree in itertools.product(
        (0.6, 1.0, 2.0), (100, 250), (2, 4, 10), (1, 2)
    )
]
ARM_TRIALS = (1000, 2500, 5000)
ARM_TARGETS = list(itertools.product(np.linspace(0.7, 1.3, 4), np.linspace(-0.45, 0.45, 4)))


@functools.cache
def _throw(**options: bool) -> Throw:
    """Return a shared task, as each works out the best throws once."""
    return Throw(all_weights=True, **options)


def throw_regrets(search, seeds: range, **options: bool) -> list[float]:
    """Return the median regret after each number of episodes."""
    task, regrets = _throw(**options), []
    for seed in seeds:
        study = mw.Study(task.problem, search, seed=seed)
        for until in EPISODES:
            study.run(task, until)
            regrets.append(task.regret(study.policy()))
    return np.median(np.reshape(regrets, (len(seeds), -1)), axis=0).tolist()


def tuned_creps() -> dict[str, float]:
    """Return the settings of the grid that give the least regret at the end."""
    return min(
        CREPS_GRID,
        key=lambda given: throw_regrets(mw.CREPS(**given), TUNING_SEEDS, paper_start=True)[-1],
    )


def report_throw(seeds: range) -> None:
    """Print the median regret of each search."""
    settings = harness.cached("tuned creps", tuned_creps)
    runs = {
        "`CREPS`, the paper's settings": (mw.CREPS(), {"paper_start": True}),
        f"`CREPS`, tuned: {settings}": (mw.CREPS(**settings), {"paper_start": True}),
        "`Mixture`": (mw.Mixture(), {"paper_start": True}),
        "`Mixture`, with no `start` or `spread`": (mw.Mixture(), {}),
    }
    rows = ([name, *throw_regrets(s, seeds, **options)] for name, (s, options) in runs.items())
    harness.show(["Throw on all weights, median regret", *map("{:,}".format, EPISODES)], rows)


def arm_recalls(seed: int) -> list[float]:
    """Return the share of exact poses within 0.1 rad of one of the first two listed optima."""
    task, recalls = Arm(targets=False), []
    study = mw.Study(task.problem, mw.Mixture(), seed=seed)
    for until in ARM_TRIALS:
        study.run(task, until)
        policy, found = study.policy(), []
        for target in ARM_TARGETS:
            poses = np.array([optimum.params for optimum in policy.optima(target)[:2]])
            misses = np.linalg.norm(task.solutions(target)[:, None] - poses, axis=2)
            found.append(misses.min(axis=1) < 0.1)
        recalls.append(float(np.mean(found)))
    return recalls


def report_arm(seeds: range) -> None:
    """Print the mean recall of both elbows."""
    rows = [["`Mixture`, reward alone", *np.mean([arm_recalls(seed) for seed in seeds], axis=0)]]
    harness.show(["Two-link arm, recall of both ways", *map("{:,}".format, ARM_TRIALS)], rows)
