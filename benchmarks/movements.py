"""Movement primitives beside movement_primitives, and a Swimmer gait beside pycma and Optuna."""

import tempfile
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

import manyways as mw
from benchmarks.harness import cached, main, seconds, show
from manyways.tasks import GymTask, Linear

DEMOS = Path(__file__).parents[2] / "shared" / "data" / "demos"
N_WEIGHTS = 20
LIMITED_TRIALS = 1000
EPISODES = (250, 500, 1000, 2000)
TEST_EPISODES = range(10)  # seeds on which a recommended gait is scored


def recordings() -> dict[str, list[mw.Trajectory]]:
    """Return the Franka recordings by task, if they are there."""
    found: dict[str, list[mw.Trajectory]] = {}
    for file in sorted(DEMOS.glob("*.csv")):
        found.setdefault(file.stem.rpartition("_")[0], []).append(mw.Trajectory.read(file))
    if not found:
        print(f"\nThe Franka recordings are not in {DEMOS}, and are left out.")
    return found


def drawn(seed: int, points: int, dimensions: int = 3, steps: int = 500) -> mw.Trajectory:
    """Return a smooth two-second path from rest to rest through random points."""
    time, rng = np.linspace(0, 2, steps), np.random.default_rng(seed)
    through = rng.uniform(-0.5, 0.5, (points, dimensions))
    path = CubicSpline(np.linspace(0, 2, points), through, bc_type="clamped")
    return mw.Trajectory(time, path(time))


def distance(replay: np.ndarray, demo: mw.Trajectory) -> float:
    """Return the root mean square distance, in percent of the demonstration's widest range."""
    squares = np.sum((replay - demo.position) ** 2, axis=1)
    return 100 * np.sqrt(squares.mean()) / np.ptp(demo.position, axis=0).max()


def their_dmp(demo: mw.Trajectory, n_weights: int = N_WEIGHTS):
    from movement_primitives.dmp import DMP

    dmp = DMP(len(demo.names), demo.duration, demo.time[1], n_weights)
    dmp.imitate(demo.time, demo.position)
    dmp.configure(start_y=demo.position[0], goal_y=demo.position[-1])
    return dmp


def their_distance(demo: mw.Trajectory, n_weights: int) -> float:
    time, path = their_dmp(demo, n_weights).open_loop()
    return distance(CubicSpline(time, path)(demo.time), demo)


def replay(seeds: range) -> None:
    """Compare replay errors. Ours also fits both end velocities, so theirs gets two more too."""
    groups = {f"Franka, {task}": demos for task, demos in recordings().items()}
    for points in (2, 6, 12):
        groups[f"Through {points} random points"] = [drawn(seed, points) for seed in seeds]

    def row(name: str, demos: list[mw.Trajectory]) -> list:
        ours = np.array([distance(mw.DMP.fit(d, N_WEIGHTS).rollout().position, d) for d in demos])
        theirs = np.array([their_distance(demo, N_WEIGHTS) for demo in demos])
        more = np.mean([their_distance(demo, N_WEIGHTS + 2) for demo in demos])
        return [name, ours.mean(), theirs.mean(), more, (ours / theirs).max()]

    header = ["Replay error, % of range", "manyways", "movement_primitives", "with 22 weights"]
    show([*header, "Worst ratio"], (row(*group) for group in groups.items()))


def rollout(seeds: range) -> None:
    """Time one rollout of 7 joints and 1,000 steps, to a new goal each time."""
    demo = drawn(seeds[0], 6, dimensions=7, steps=1000)
    goals = demo.position[-1] + np.random.default_rng(seeds[0]).normal(0, 0.01, (1000, 7))
    ours, theirs = mw.DMP.fit(demo, N_WEIGHTS), their_dmp(demo)
    limited = ours.with_limits(position=(-3, 3), velocity=20, acceleration=500)

    def their_rollout(goal: np.ndarray) -> None:
        theirs.configure(goal_y=goal)
        theirs.open_loop()

    def each(play, goals: np.ndarray) -> float:
        def play_all() -> None:
            for goal in goals:
                play(goal=goal)

        return min(seconds(play_all) for _ in range(3)) / len(goals)

    times = {
        "movement_primitives, default": each(their_rollout, goals[:5]),
        "manyways": each(ours.rollout, goals),
        "manyways, with limits checked": each(limited.rollout, goals),
    }
    slowest = times["movement_primitives, default"]
    rows = [[name, 1000 * time, slowest / time] for name, time in times.items()]
    show(["One rollout", "CPU ms", "Times as fast"], rows)


def limits(seeds: range) -> None:
    """Shorten a taught path under limits, and check each trial by finite differences."""
    groups = {f"Franka, {task}": demos[0] for task, demos in recordings().items()}
    groups["Through 6 random points"] = drawn(seeds[0], 6)

    def row(name: str, demo: mw.Trajectory) -> list:
        broken, gains = zip(*(shortened(demo, seed) for seed in seeds), strict=True)
        return [name, sum(broken), float(np.median(gains)), min(gains)]

    header = [f"{LIMITED_TRIALS:,} trials a seed", "Trials that broke a limit"]
    show([*header, "Path shortened, median %", "Least %"], (row(*item) for item in groups.items()))


def shortened(demo: mw.Trajectory, seed: int) -> tuple[int, float]:
    """Return how many trials broke a limit, and by how much the policy shortens the path."""
    dmp = mw.DMP.fit(mw.Trajectory(demo.time, demo.position))
    taught, width = dmp.rollout(), np.ptp(demo.position, axis=0).max()
    low, high = taught.position.min(0) - 0.02 * width, taught.position.max(0) + 0.02 * width
    speed, push = 1.1 * np.abs(taught.velocity).max(), 1.1 * np.abs(taught.acceleration).max()
    dmp = dmp.with_limits(position=(low, high), velocity=speed, acceleration=push)
    tuning, breaks = mw.Tuning(dmp, weights=0.05 * width), []

    def reward(params) -> float:
        movement = tuning.movement(params, steps=2000)
        path, dt = movement.position, movement.time[1]
        steps = np.diff(path, axis=0)
        too_quick = np.abs(steps).max() > speed * dt
        too_sharp = np.abs(np.diff(steps, axis=0)).max() > push * dt**2
        breaks.append(too_quick or too_sharp or (path < low).any() or (path > high).any())
        return -np.linalg.norm(steps, axis=1).sum()

    study = mw.Study(tuning.problem, seed=seed, budget=LIMITED_TRIALS, check=tuning.check)
    study.run(reward, LIMITED_TRIALS)
    gain = 1 - reward(study.policy()()) / reward(tuning.problem.start)
    return int(sum(breaks)), 100 * gain


def size(seeds: range) -> None:
    """Read and fit ever longer recordings of 7 joints."""

    def read_and_fit(path: Path) -> None:
        mw.DMP.fit(mw.Trajectory.read(path))

    def row(path: Path, rows: int) -> list:
        demo = drawn(seeds[0], 6, dimensions=7, steps=rows)
        table, header = np.c_[np.arange(rows) / 1000, demo.position], ",".join(["t", *demo.names])
        np.savetxt(path, table, "%.6f", ",", header=header, comments="")
        time = seconds(partial(read_and_fit, path))
        tracemalloc.start()
        read_and_fit(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [f"{rows:,}", path.stat().st_size / 1e6, time, peak / 1e6]

    with tempfile.TemporaryDirectory() as folder:
        rows = (row(Path(folder, "log.csv"), rows) for rows in (10**4, 10**5, 10**6))
        show(["Rows", "File, MB", "CPU s to read and fit", "Peak memory, MB"], rows)


def our_gaits(task: GymTask, seed: int) -> Iterator[np.ndarray]:
    study = mw.Study(task.problem, seed=seed, budget=EPISODES[-1])
    for episodes in EPISODES:
        study.run(task, episodes)
        yield study.policy()()


def pycma_gaits(task: GymTask, seed: int) -> Iterator[np.ndarray]:
    """Start at the centre with a quarter of the range, as pycma advises, and recommend its mean."""
    with warnings.catch_warnings(action="ignore"):
        import cma

    box, rng = task.problem.param_box, np.random.default_rng(seed)
    options = {"bounds": [box.low, box.high], "seed": seed + 1, "verbose": -9}
    step = (box.high - box.low).max() / 4
    search = cma.CMAEvolutionStrategy((box.low + box.high) / 2, step, options)
    for episodes in EPISODES:
        while search.countevals + search.popsize <= episodes:
            gaits = search.ask()
            search.tell(gaits, [-swim(task, gait, rng.integers(2**31)) for gait in gaits])
        yield search.result.xfavorite


def optuna_gaits(task: GymTask, seed: int) -> Iterator[np.ndarray]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    box, rng = task.problem.param_box, np.random.default_rng(seed)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))

    def objective(trial) -> float:
        gait = list(map(trial.suggest_float, box.names, box.low, box.high))
        return swim(task, gait, rng.integers(2**31))

    for episodes in EPISODES:
        study.optimize(objective, episodes - len(study.trials))
        yield np.array([study.best_params[name] for name in box.names])


def swim(task: GymTask, gait, seed: int) -> float:
    return float(task.play(gait, seed=seed).rewards.sum())


def returns(gaits, seed: int) -> list[float]:
    """Return the mean test return of the gait that a search recommends at each of `EPISODES`."""
    task = GymTask("Swimmer-v5", Linear())
    return [np.mean([swim(task, gait, s) for s in TEST_EPISODES]) for gait in gaits(task, seed)]


def swimmer(seeds: range) -> None:
    """Learn 16 feedback gains for Swimmer-v5. A seed takes minutes for each search."""

    def peer(gaits, seed: int) -> list[float]:
        return cached(f"swimmer-{gaits.__name__}-{seed}", partial(returns, gaits, seed))

    def row(name: str, run) -> list:
        runs = np.array([run(seed) for seed in seeds])
        medians = [f"{median:.1f}" for median in np.median(runs, axis=0)]
        return [name, *medians, f"{runs[:, -1].min():.1f} to {runs[:, -1].max():.1f}"]

    searches = {
        "pycma": partial(peer, pycma_gaits),
        "Optuna's default": partial(peer, optuna_gaits),
        "manyways": partial(returns, our_gaits),
    }
    header = ["Median return after episodes", *(f"{count:,}" for count in EPISODES), "Last, range"]
    show(header, (row(*search) for search in searches.items()))


if __name__ == "__main__":
    parts = (replay, rollout, limits, size, swimmer)
    main({part.__name__: part for part in parts}, __doc__, seeds=3)
