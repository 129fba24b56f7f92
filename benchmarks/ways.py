"""Whether `Surrogate` finds every way, keeps their labels, and ranks them rightly."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import manyways as mw
from benchmarks import scenes
from benchmarks.few_trials import policies
from benchmarks.harness import main, show
from manyways.tasks import Arm


def inner_grid(problem: mw.Problem) -> np.ndarray:
    """Return the centres of 16 equal cells of the context's range."""
    box = problem.context_box
    count = round(16 ** (1 / box.size))
    axes = np.meshgrid(*[(np.arange(count) + 0.5) / count] * box.size)
    return box.from_unit(np.column_stack([axis.ravel() for axis in axes]))


def judge(task: Any, earlier: mw.Policy, policy: mw.Policy, radius: float) -> list[float]:
    """Return the recall, the ways listed in excess, and the share of labels that agree.

    A true way is recalled if it is near one of as many listed optima as there are true ways. Its
    labels are gathered over all contexts, and over both policies.
    """
    hits, excess, labels = [], [], defaultdict(Counter)
    for context in inner_grid(task.problem):
        truth = task.solutions(context)
        for known in (earlier, policy):
            optima = known.optima(context)
            gaps = cdist(truth, [optimum.params for optimum in optima])
            for way in np.flatnonzero(gaps.min(axis=1) < radius):
                labels[way][optima[gaps[way].argmin()].label] += 1
        hits += list(gaps[:, : len(truth)].min(axis=1) < radius)
        excess.append(max(len(optima) - len(truth), 0))
    agreeing = sum(max(counts.values()) for counts in labels.values())
    return [
        np.mean(hits),
        np.mean(excess),
        agreeing / (sum(map(Counter.total, labels.values())) or 1),
    ]


def recall_cases() -> dict[str, tuple[Any, int, float]]:
    """Return each task, its trials, and the distance within which a way counts as found."""
    cases: dict[str, tuple[Any, int, float]] = {}
    for targets, kind, trials in ((False, "reward alone", 200), (True, "with targets", 50)):
        cases[f"Arm, {kind}"] = Arm(targets=targets), trials, 0.1
        cases[f"Three strokes, {kind}"] = scenes.Linkage(3.0, targets), trials, 0.03
        cases[f"A stroke and a half, {kind}"] = scenes.Linkage(1.5, targets), trials, 0.03
    cases["Three hills"] = scenes.hills(fading=False), 200, 0.03
    cases["A fading hill"] = scenes.hills(fading=True), 200, 0.03
    return cases


def recall(seeds: range) -> None:
    def row(name: str, task: Any, trials: int, radius: float) -> list[Any]:
        stops = (trials * 3 // 4, trials)
        found = np.array([judge(task, *policies(task, seed, stops), radius) for seed in seeds])
        return [name, trials, found[:, 0].mean(), found[:, 0].min(), *found[:, 1:].mean(axis=0)]

    header = ["Task", "Trials", "Recall", "Worst seed", "Excess ways", "Labels that agree"]
    show(header, (row(name, *case) for name, case in recall_cases().items()))


def tall_and_broad(seed: int, narrow: float, broad: float = 0.15) -> list[float]:
    """Return whether each of three rankings is right, and the errors of the two tolerances."""
    rng = np.random.default_rng(seed)
    tops = rng.uniform(0.15, 0.85, (2, 2))
    while np.linalg.norm(tops[0] - tops[1]) < 0.5:
        tops = rng.uniform(0.15, 0.85, (2, 2))
    heights, widths = np.array([1.0, 0.7]), np.array([narrow, broad])

    def reward(trial: mw.Trial) -> float:
        bells = np.exp(-np.square(trial.params - tops).sum(axis=1) / (2 * widths**2))
        return heights @ bells + rng.normal(0, 0.005)

    study = mw.Study(mw.Problem({"x": (0, 1), "y": (0, 1)}), seed=seed)
    study.run(reward, 150)
    policy = study.policy()
    lists = (
        policy.optima(),
        policy.optima(noise=0.1),
        policy.optima(allowed=lambda params: np.linalg.norm(params - tops[0]) > 0.2),
    )
    right = [
        bool(optima) and np.linalg.norm(optima[0].params - tops[peak]) < widths[peak] / 2
        for optima, peak in zip(lists, (0, 1, 1), strict=True)
    ]
    loss, errors = 0.05, []
    exact = widths * np.sqrt(-2 * np.log1p(-loss / heights))
    for top, tolerance in zip(tops, exact, strict=True):
        nearest = min(lists[0], key=lambda optimum: np.linalg.norm(optimum.params - top))
        errors.append(np.abs(nearest.tolerance(loss) / tolerance - 1).max())
    return [*right, *errors]


def peaks(seeds: range) -> None:
    def row(narrow: float) -> list[Any]:
        found = np.array([tall_and_broad(seed, narrow) for seed in seeds])
        return [narrow, *found[:, :3].mean(axis=0), *(found[:, 3:] <= 0.25).mean(axis=0)]

    rankings = ["Tall first", "Broad first under noise", "Broad first if tall is barred"]
    header = ["Width of the tall peak", *rankings, "Tall tolerance within 25%", "Broad too"]
    show(header, map(row, (0.06, 0.04, 0.03, 0.02)))


def reacher(seeds: range) -> None:
    """Play the first two ways on unseen targets, after 40 episodes on targets the study chose."""
    from examples.reacher import task

    box, both, misses = task.problem.context_box, [], []
    for seed in seeds:
        study = mw.Study(task.problem, seed=seed)
        study.run(task, 40)
        for target in np.random.default_rng(seed).uniform(box.low, box.high, (10, 2)):
            ways = study.policy().optima(target)[:2]
            gaps = [np.linalg.norm(task.play(way, target).reached - target) for way in ways]
            elbows = {np.sign(way.params[1]) for way in ways}
            both.append(len(elbows) == 2 and max(gaps) < 0.005)
            misses += gaps
    header = ["Reacher, both elbows within 5 mm", "Median miss, mm", "Largest"]
    show(header, [[np.mean(both), 1e3 * np.median(misses), 1e3 * max(misses)]])


if __name__ == "__main__":
    main({part.__name__: part for part in (recall, peaks, reacher)}, __doc__)
