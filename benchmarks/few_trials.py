"""How few trials `Surrogate` needs, and how far to trust what it predicts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.stats import gmean

import manyways as mw
from benchmarks import scenes
from benchmarks.functions import FUNCTIONS, STOPS, peer_regrets
from benchmarks.harness import cached, main, show
from manyways.tasks import Throw

LANDING_NOISE = 0.02
UNIFORM = np.random.default_rng(0).uniform([1.0, -1.0], [2.5, 1.0], (40, 2))
PEER_SEEDS, CONTEXT_PEER_SEEDS = 7, 3  # a seed of the peers takes minutes
WITHIN_90 = 1.645


def uniform_contexts(problem: mw.Problem, seed: int) -> Iterator[Any]:
    rng, box = np.random.default_rng([seed, 1]), problem.context_box
    while True:
        yield rng.uniform(box.low, box.high)


def policies(
    task: Any, seed: int, stops: Sequence[int], search: Any = None, choose: bool = False
) -> Iterator[mw.Policy]:
    """Yield the policy after each number of trials, with contexts drawn uniformly or chosen."""
    study = mw.Study(task.problem, search, seed=seed)
    contexts, done = uniform_contexts(task.problem, seed), 0
    for stop in stops:
        for _ in range(stop - done):
            trial = study.ask("choose" if choose else next(contexts))
            study.tell(trial, task(trial))
        done = stop
        yield study.policy()


def regrets(
    task: Any, seeds: range, stops: Sequence[int], regret: Callable[..., float], **how: Any
) -> np.ndarray:
    """Return a row for each seed, and a column for each stop."""
    return np.array([list(map(regret, policies(task, seed, stops, **how))) for seed in seeds])


def throw(seeds: range) -> None:
    stops, rows = (25, 50, 100), []
    for targets, name in enumerate(["Reward alone", "With targets"]):
        task = Throw(noise=LANDING_NOISE, targets=bool(targets))
        found = regrets(task, seeds, stops, task.regret)
        rows += [[f"{name}, median", *np.median(found, 0)], [f"{name}, worst", *found.max(0)]]
    show(["Regret on the throw after", *map(str, stops)], rows)


def contexts(seeds: range) -> None:
    rows = []
    for targets, stops in ((False, (50, 100)), (True, (15, 25))):
        task = Throw(noise=LANDING_NOISE, targets=targets)

        def regret(policy: mw.Policy, task: Throw = task) -> float:
            return task.regret(policy, UNIFORM)

        drawn, chosen = (
            np.median(regrets(task, seeds, stops, regret, choose=choose), axis=0)
            for choose in (False, True)
        )
        name = "With targets" if targets else "Reward alone"
        rows += [[name, *row] for row in zip(stops, drawn, chosen, chosen / drawn, strict=True)]
    show(["Median regret on uniform targets", "Episodes", "Drawn", "Chosen", "Ratio"], rows)


def start(seeds: range) -> None:
    rows = []
    for targets in (False, True):
        task, lowest, final = Throw(noise=LANDING_NOISE, targets=targets), [], []
        problem = mw.Problem.from_dict({**task.problem.to_dict(), "start": [0.0, 1.0]})
        for seed in seeds:
            study = mw.Study(problem, seed=seed)
            study.run(task, 100, contexts=uniform_contexts(problem, seed))
            lowest.append(min(study.table()["reward"]))
            final.append(task.regret(study.policy()))
        safe = f"{np.sum(np.array(lowest) >= -10)} of {len(seeds)}"
        name = "With targets" if targets else "Reward alone"
        rows.append([name, safe, min(lowest), np.median(final)])
    show(["From start=(0, 1)", "Runs with none below −10", "Lowest", "Regret at 100"], rows)


def function_regrets(name: str, noisy: bool, seed: int) -> list[float]:
    function = FUNCTIONS[name]
    problem = mw.Problem({f"x{i}": span for i, span in enumerate(function.bounds)}, minimize=True)
    study, observe, found = mw.Study(problem, seed=seed), function.observer(noisy, seed), []
    for stop in STOPS:
        study.run(lambda trial: observe(trial.params), stop)
        found.append(function.regret(study.policy()()))
    return found


def functions(seeds: range) -> None:
    """Each figure is a geometric mean over seeds. Regrets below 1e-6 count as that."""
    rows = []
    for name in FUNCTIONS:
        for noisy in (False, True):
            runs = [[function_regrets(name, noisy, seed) for seed in seeds]]
            for peer in ("Optuna", "BoTorch"):
                runs.append([peer_regrets(peer, name, noisy, seed) for seed in seeds[:PEER_SEEDS]])
            means = np.array([gmean(np.clip(found, 1e-6, None)) for found in runs])
            for stop, (ours, *peers) in zip(STOPS, means.T, strict=True):
                rows.append([name + ", noisy" * noisy, stop, ours, *peers, ours / min(peers)])
    for stop in STOPS:
        ratio = gmean([row[-1] for row in rows if row[1] == stop])
        rows.append(["Geometric mean", stop, "", "", "", ratio])
    show(["Regret", "Trials", "Surrogate", "Optuna", "BoTorch", "Ratio to the better"], rows)


def intervals(seeds: range) -> None:
    cases = {
        "Throw, reward alone": (Throw(noise=LANDING_NOISE), (25, 50, 100)),
        "Throw, with targets": (Throw(noise=LANDING_NOISE, targets=True), (15, 25, 50)),
        "Bell": (scenes.bell(), (50, 100, 200)),
        "Three hills": (scenes.hills(fading=False), (50, 100, 200)),
    }

    def held(task: Any, policy: mw.Policy) -> float:
        drawn = uniform_contexts(task.problem, 0)
        best = [(policy.optima(context := next(drawn))[0], context) for _ in range(16)]
        errors = [abs(task.reward(way.params, c) - way.reward) / way.reward_std for way, c in best]
        return float(np.mean(np.array(errors) <= WITHIN_90))

    rows = []
    for name, (task, stops) in cases.items():
        shares = regrets(task, seeds, stops, lambda policy, task=task: held(task, policy))
        rows.append([name, ", ".join(map(str, stops)), *shares.mean(axis=0)])
    show(["Share held by 90% intervals", "Trials", "First", "Second", "Third"], rows)


def botorch_regret(scene: Callable[[], scenes.Scene], seed: int) -> float:
    """Return BoTorch's regret after 100 trials in the contexts that ours get."""

    def run() -> float:
        from benchmarks.peers_gp import botorch_policy

        task, rng = scene(), np.random.default_rng(seed)
        size = task.problem.param_box.size
        drawn = np.array(list(islice(uniform_contexts(task.problem, seed), 100)))

        def loss(point: np.ndarray) -> float:
            return rng.normal(0, task.noise) - task.reward(point[:size], point[size:])

        return task.regret(botorch_policy(loss, size, drawn, seed))

    return cached(f"BoTorch-{scene.__name__}-{seed}", run)


def others(seeds: range) -> None:
    stops, rows = (50, 100, 200), []
    for scene in (scenes.bell, scenes.cone, scenes.wide):
        task = scene()
        for search in (mw.Surrogate(), mw.BOCPS(), mw.CREPS()):
            found = np.median(regrets(task, seeds, stops, task.regret, search=search), axis=0)
            rows.append([scene.__name__, type(search).__name__, *found])
        if scene is not scenes.wide:
            found = np.median([botorch_regret(scene, seed) for seed in seeds[:CONTEXT_PEER_SEEDS]])
            rows.append([scene.__name__, "BoTorch", "", found, ""])
    show(["Median regret after", "Search", *map(str, stops)], rows)


if __name__ == "__main__":
    parts = (throw, contexts, start, functions, intervals, others)
    main({part.__name__: part for part in parts}, __doc__)
