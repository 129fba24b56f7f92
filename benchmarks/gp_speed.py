"""What `Surrogate` and `BOCPS` cost in CPU time, beside BoTorch and Optuna."""

import resource
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

import manyways as mw
from benchmarks.few_trials import LANDING_NOISE, uniform_contexts
from benchmarks.harness import main, seconds, show
from manyways.core.values import Array
from manyways.tasks import Arm, Throw

SIZES = (50, 200, 1000)
PEER_REPEATS = {50: 20, 200: 6, 1000: 1}


def timed_run(task: Any, search: Any, seed: int, trials: int) -> tuple[mw.Study, Array]:
    """Return a study, and the CPU seconds that each of its trials took to ask and tell."""
    study, costs = mw.Study(task.problem, search, seed=seed), []
    for context in islice(uniform_contexts(task.problem, seed), trials):
        asking = seconds(lambda context=context: study.ask(context))
        (trial,) = study.pending()
        result = task(trial)
        costs.append(asking + seconds(lambda t=trial, result=result: study.tell(t, result)))
    return study, np.array(costs)


def around(costs: Array, size: int) -> float:
    """Return the mean in milliseconds over a span of trials that takes in several refits."""
    return 1e3 * costs[..., round(0.7 * size) : round(1.3 * size)].mean()


def peer_asks(study: mw.Study, size: int) -> dict[str, Callable[[], Any]]:
    """Return one step of each peer, given the first trials of a study of the throw."""
    from benchmarks import peers_gp

    table, problem = study.table(), study.problem
    boxes = problem.param_box, problem.context_box
    points = np.hstack([b.to_unit(np.column_stack([table[n] for n in b.names])) for b in boxes])
    points, losses = points[:size], -np.array(table["reward"][:size])
    peers_gp.optuna_add(theirs := peers_gp.optuna_study(0, noisy=True), points, losses)
    return {
        "BoTorch": lambda: peers_gp.botorch_ask(points, losses, {2: 0.4, 3: 0.6}),
        "Optuna": lambda: theirs.tell(peers_gp.optuna_ask(theirs, 4)[0], np.median(losses)),
    }


def step(seeds: range) -> None:
    """One tell and ask on the throw, which has four inputs. Our refits are averaged in."""
    task = Throw(noise=LANDING_NOISE)
    timed_run(task, mw.Surrogate(), 0, 30)  # compiles
    study, long = timed_run(task, mw.Surrogate(), seeds[0], 1300)
    short = np.array([timed_run(task, mw.Surrogate(), seed, 260)[1] for seed in seeds])
    ours = [("Surrogate", size, around(long if size > 200 else short, size)) for size in SIZES]
    plain = np.array([timed_run(task, mw.BOCPS(), seed, 260)[1] for seed in seeds])
    ours.append(("BOCPS", 200, around(plain, 200)))
    theirs = {}
    for size, repeats in PEER_REPEATS.items():
        for name, ask in peer_asks(study, size).items():
            if size < SIZES[-1]:
                ask()  # imports, and Optuna's first fit from scratch
            theirs[name, size] = 1e3 * np.mean([seconds(ask) for _ in range(repeats)])
    rows = []
    for name, size, cost in ours:
        peers = theirs["BoTorch", size], theirs["Optuna", size]
        rows.append([name, size, cost, *peers, *(peer / cost for peer in peers)])
    header = ["CPU ms for a tell and ask", "Trials", "Ours", "BoTorch", "Optuna"]
    show([*header, "BoTorch / ours", "Optuna / ours"], rows)


def answer(seeds: range) -> None:
    rows = []
    for name, task in {
        "Throw, reward alone": Throw(noise=LANDING_NOISE),
        "Arm, reward alone": Arm(targets=False),
        "Arm, with targets": Arm(),
    }.items():
        policy = timed_run(task, mw.Surrogate(), seeds[0], 250)[0].policy()
        contexts = list(islice(uniform_contexts(task.problem, 0), 200))
        policy(contexts[0])
        costs = [seconds(lambda p=policy, c=context: p(c)) for context in contexts]
        rows.append([name, 1e3 * np.mean(costs), 1e3 * np.quantile(costs, 0.99)])
    show(["CPU ms for policy(context) at 250 trials", "Mean", "99th percentile"], rows)


def history(seeds: range) -> None:
    """The first ask after 15,000 past trials in 8 dimensions. Memory is the whole process's."""
    timed_run(Arm(), mw.Surrogate(), 0, 30)
    study = mw.Study(mw.Problem({"x": mw.Range(0, 1, size=8)}), mw.Surrogate(), seed=seeds[0])
    for point in np.random.default_rng(seeds[0]).random((15_000, 8)):
        study.add(point, -np.square(point - 0.3).sum())
    cost = seconds(study.ask)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    miss = np.linalg.norm(study.policy()() - 0.3)
    header = ["Past trials", "CPU s for an ask", "Peak MB", "Distance from the optimum"]
    show(header, [["15,000", cost, megabytes, miss]])


if __name__ == "__main__":
    main({part.__name__: part for part in (history, answer, step)}, __doc__, seeds=8)
