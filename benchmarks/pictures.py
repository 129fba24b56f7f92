"""Redraw the pictures of the README (ways) and of docs/plots.md (plots) in docs/figures."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import manyways as mw
from benchmarks.drawing import save
from benchmarks.harness import main
from manyways import plot
from manyways.plot import style
from manyways.tasks.arm import Arm

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
TARGETS = ((0.8, 0.5), (1.35, 0.1), (1.0, -0.5))


def ways(seeds: range) -> None:
    """Both elbows of the arm for three targets, and then over a line of targets."""
    arm = Arm()
    study = mw.Study(arm.problem, seed=seeds[0])
    study.run(arm, arm.trials)
    figure = Figure((9.6, 3.0), layout="constrained")
    *poses, lines = figure.subplots(1, 4, width_ratios=[1, 1, 1, 1.45])
    for ax, target in zip(poses, TARGETS, strict=True):
        draw_poses(ax, arm, study.policy().optima(target), target)
    plot.policy_lines(study, "shoulder", "y", ax=lines)
    lines.set(xlabel="target y, at x = 1", ylabel="shoulder angle")
    lines.get_legend().remove()
    figure.legend(*poses[0].get_legend_handles_labels(), loc="lower left", ncols=3, frameon=False)
    title = f"Two ways to reach every target, learned in {arm.trials} trials"
    figure.suptitle(title, x=0.01, ha="left")
    save(figure, FIGURES / "ways.png")


def draw_poses(ax: Axes, arm: Arm, optima: list[mw.Optimum], target: tuple[float, float]) -> None:
    """Draw the arm in each way, the best one boldest."""
    looks = style.way_styles(optimum.label for optimum in optima)
    for rank, optimum in enumerate(optima):
        look = {"label": "backup", "lw": 3} if rank else {"label": "best way", "lw": 6}
        colour = looks[optimum.label]["color"]
        ax.plot(*arm.joints(optimum.params).T, "o-", color=colour, mfc="white", ms=6, **look)
    ax.plot(0, 0, "s", color=style.INK, ms=11)
    ax.plot(*target, "*", color=style.INK, ms=15, mec="white", mew=0.7, label="target")
    ax.set(aspect="equal", xlim=(-0.15, 1.5), ylim=(-1.1, 1.1))
    ax.set_axis_off()


def plots(seeds: range) -> None:
    """Each figure of a study, on a throw with a low arc and a high one."""
    problem = mw.Problem(
        {"angle": (10, 80), "speed": mw.Range(1, 10, log=True)}, {"wind": (-5, 5), "load": (0, 2)}
    )

    def throw(trial: mw.Trial) -> float:
        angle, speed, wind = trial["angle"], np.log(trial["speed"]), trial["wind"]
        if angle < 25 and speed > 1.8:
            raise mw.TrialFailed("hit the fence")
        lift = (speed - 0.9 - 0.2 * trial["load"]) ** 2 / 0.5
        low = (0.9 - 0.03 * wind) * np.exp(-((angle - 28 - wind) ** 2) / 150 - lift)
        high = (0.8 + 0.03 * wind) * np.exp(-((angle - 62 + wind) ** 2) / 150 - lift)
        return low + high + np.random.default_rng(trial.seed).normal(0, 0.01)

    study = mw.Study(problem, seed=seeds[0])
    study.run(throw, 150)
    figure = Figure((11, 6), layout="constrained")
    calls = {
        plot.learning_curve: [study],
        plot.landscape: [study],
        plot.ways_over_time: [study],
        plot.policy_lines: [study, "angle", "wind"],
        plot.policy_map: [study, "reward"],
        plot.tolerances: [study.policy().optima([0, 1])[0], 0.05],
    }
    for panel, (draw, given) in zip(figure.subfigures(2, 3).flat, calls.items(), strict=True):
        draw(*given, ax=panel.add_subplot())
        panel.suptitle(draw.__name__, family="monospace", weight="bold")
    save(figure, FIGURES / "plots.png")


if __name__ == "__main__":
    main({"ways": ways, "plots": plots}, __doc__, seeds=1)
