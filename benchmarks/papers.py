"""Repeat the experiments of the two source papers, and draw their figures in benchmarks/output.

darts: Calinon, Pervez and Caldwell (2012). throw: Metzen, Fabisch and Hansen (2015).
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import manyways as mw
from benchmarks.drawing import save
from benchmarks.harness import OUTPUT, main, show
from manyways.plot import style
from manyways.tasks import darts as board
from manyways.tasks.throw import GRID, Throw

DARTS = board.Darts()
CHECKS = np.arange(50, DARTS.trials + 1, 50)
STOP = 1500  # where the paper's second curve stops adapting
ON_PEAK = 30  # mm from its top
SHOWN = (500, 1500, 2500, 3000)
EPISODES = np.arange(25, 251, 25)


def policies(task: Any, search: Any, seed: int, checks: Iterable[int]) -> list[mw.Policy]:
    """Return the policy after each number of trials."""
    study, found = mw.Study(task.problem, search, seed=seed), []
    for until in checks:
        study.run(task, until)
        found.append(study.policy())
    return found


def regrets(aims: Iterable[Any]) -> list[float]:
    """Return the regret of one aim for each check."""
    return [DARTS.regret(aim, until - 1) for aim, until in zip(aims, CHECKS, strict=True)]


def darts(seeds: range) -> None:
    """The first paper's Figures 1 and 4."""
    runs = [policies(DARTS, mw.SplitMergeEM(), seed, CHECKS) for seed in seeds]
    ways = [[policy.optima() for policy in run] for run in runs]
    counts = np.array([list(map(len, run)) for run in ways])
    stop = CHECKS.searchsorted(STOP)

    def truly_best(optima: list[mw.Optimum], until: int) -> Any:
        return max((o.params for o in optima), key=lambda aim: DARTS.expected(aim, until - 1))

    aims = {
        "SplitMergeEM": [[policy() for policy in run] for run in runs],
        "stopped at 1,500": [[run[min(k, stop)]() for k in range(len(run))] for run in runs],
        "its truly best component, as the paper scores": [
            list(map(truly_best, run, CHECKS)) for run in ways
        ],
        "PoWER": [[one() for one in policies(DARTS, mw.PoWER(), seed, CHECKS)] for seed in seeds],
    }
    curves = {name: np.array(list(map(regrets, each))) for name, each in aims.items()}
    at = CHECKS.searchsorted([500, STOP, 2000, 2500, 3000])
    trials = [f"at {until:,}" for until in CHECKS[at]]
    show(
        ["Darts, mean regret", "all checks", "worst run", *trials],
        ([name, c.mean(), c.mean(axis=1).max(), *c.mean(axis=0)[at]] for name, c in curves.items()),
    )
    show(
        ["Components", *trials],
        [["mean", *counts.mean(axis=0)[at]], ["fewest", *counts.min(axis=0)[at]]],
    )

    top = DARTS.best(DARTS.trials - 1)[0]
    reached = sum(any(np.linalg.norm(o.params - top) < ON_PEAK for o in run[-1]) for run in ways)
    print(f"\n{reached} of {len(runs)} runs end with a component on the best peak, the treble 20.")

    figure = Figure((10, 2.9), layout="constrained")
    for ax, until in zip(figure.subplots(1, len(SHOWN)), SHOWN, strict=True):
        draw_board(ax, ways[0][CHECKS.searchsorted(until)], until)
    save(figure, OUTPUT / "darts-mixture.png")

    figure = Figure((9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    mean, deviation = counts.mean(axis=0), counts.std(axis=0)
    style.axes(left).errorbar(
        [0, *CHECKS], [1, *mean], [0, *deviation], errorevery=5, color=style.COLOURS[1]
    )
    left.set(xlabel="trial", ylabel="components, mean ± deviation", ylim=(0, None))
    draw_curves(
        right, CHECKS, {n: curves[n] for n in ("stopped at 1,500", "SplitMergeEM", "PoWER")}
    )
    right.set(xlabel="trial", ylabel="regret, in points", yscale="log")
    save(figure, OUTPUT / "darts-regret.png")


def draw_board(ax: Axes, optima: list[mw.Optimum], until: int) -> None:
    """Draw the expected score, the components at two deviations, and the best aim."""
    axis = np.linspace(-board.RADIUS, board.RADIUS, 81)
    scores = [[DARTS.expected((x, y), until - 1) for x in axis] for y in axis]
    ax.contourf(axis, axis, scores, 20, cmap=style.shades(minimize=False))
    wire = {"color": "white", "lw": 0.4}
    for radius in board.RINGS[1:]:
        ax.add_patch(Circle((0, 0), radius, fill=False, **wire))
    for sector, score in enumerate(board.OFFICIAL):
        edge, middle = (board.SECTOR_ANGLE * (sector + half) for half in (0.5, 0))
        ax.plot(*np.outer([np.sin(edge), np.cos(edge)], board.RINGS[[2, -1]]), **wire)
        place = 0.9 * board.RADIUS * np.array([np.sin(middle), np.cos(middle)])
        ax.text(*place, score, ha="center", va="center", size=6, color=style.INK)
    angles = np.linspace(0, 2 * np.pi, 61)
    for optimum in optima:
        ring = 2 * np.linalg.cholesky(optimum.covariance) @ [np.cos(angles), np.sin(angles)]
        ax.plot(*(optimum.params[:, None] + ring), color=style.COLOURS[0], lw=1.3)
    ax.plot(*DARTS.best(until - 1)[0], "+", color=style.INK, ms=9, mew=1.5)
    ax.set(aspect="equal", title=f"trial {until:,}, σ = {DARTS.spread(until - 1):.0f} mm")
    ax.set_axis_off()


def throw(seeds: range) -> None:
    """The second paper's Figure 1. As there, only C-REPS is given a start and a spread."""
    entrants = {
        "CREPS, all weights": (Throw(all_weights=True, paper_start=True), mw.CREPS()),
        "BOCPS": (Throw(), mw.BOCPS()),
        "CREPS": (Throw(paper_start=True), mw.CREPS()),
        "BOCPS, clip=None": (Throw(), mw.BOCPS(clip=None)),
    }
    # All are scored against one best policy, so that the curves are the paper's rewards, shifted.
    reference = entrants["CREPS"][0]
    best = np.mean([reference.best_reward(target) for target in GRID])

    def regret(task: Throw, policy: mw.Policy) -> float:
        return best - np.mean([task.reward(policy(target), target) for target in GRID])

    curves = {
        name: np.array(
            [[regret(task, p) for p in policies(task, search, seed, EPISODES)] for seed in seeds]
        )
        for name, (task, search) in entrants.items()
    }
    fixed = reference.regret(lambda _: reference.problem.start)
    rows = [[name, *np.median(curve, axis=0)] for name, curve in curves.items()]
    wins = (curves["BOCPS"] < curves["CREPS"]).sum(axis=0)
    show(
        ["Throw, median regret after episodes", *map(str, EPISODES)],
        [
            *rows,
            ["the fixed starting policy", *[fixed] * len(EPISODES)],
            [f"seeds of {len(seeds)} in which BOCPS beats CREPS", *wins],
        ],
    )
    figure = Figure((7.5, 3.6), layout="constrained")
    ax = figure.add_subplot()
    ax.axhline(fixed, color=style.FAINT, ls="--", lw=1, label="fixed policy")
    draw_curves(ax, EPISODES, curves)
    ax.set(xlabel="episodes", ylabel="regret on 16 test targets", yscale="log")
    save(figure, OUTPUT / "throw-regret.png")


def draw_curves(ax: Axes, trials: Any, curves: dict[str, Any]) -> None:
    """Draw the median and quartiles over the runs."""
    for (name, curve), colour in zip(curves.items(), style.COLOURS, strict=False):
        lower, median, upper = np.quantile(curve, [0.25, 0.5, 0.75], axis=0)
        ax.fill_between(trials, lower, upper, color=colour, alpha=0.18, lw=0)
        ax.plot(trials, median, color=colour, label=name)
    style.legend(style.axes(ax))


if __name__ == "__main__":
    main({"darts": darts, "throw": throw}, __doc__)
