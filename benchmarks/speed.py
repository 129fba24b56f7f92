"""The cost of a study itself, beside cmaes and Optuna: CPU, memory, the file, and workers."""

import functools
import os
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import manyways as mw
from benchmarks.harness import OUTPUT, main, seconds, show

ROUNDS = 5  # contenders take turns, so that a slow spell of the machine hits them alike
wall = functools.partial(seconds, clock=time.perf_counter)


def cube(size):
    return mw.Problem({"w": mw.Range(0, 1, size=size)})


def rewards(points):
    """A rugged bowl that no search finishes with, for one point or many."""
    offsets = points - 0.3
    return (0.02 * np.cos(40 * offsets) - offsets**2).sum(axis=-1)


def drive(study, trials, batch=1):
    """Run trials, and return the CPU seconds that each took outside the reward."""
    began = time.process_time()
    for _ in range(trials // batch):
        if batch == 1:
            trial = study.ask()
            study.tell(trial, rewards(trial.params))
        else:
            asked = study.ask_many(batch)
            study.tell_many(asked, rewards(asked.params))
    spent = time.process_time() - began
    return (spent - _reward_cost(study.problem.param_box.size, trials, batch)) / trials


def _reward_cost(size, trials, batch):
    points = np.full(size if batch == 1 else (batch, size), 0.5)
    return seconds(lambda: [rewards(points) for _ in range(trials // batch)])


def drive_cmaes(size, trials, seed, bounds=None):
    import cmaes

    began = time.process_time()
    for count in range(trials // 10):
        if count % 50 == 0:  # before it converges, and its steps underflow
            search = cmaes.CMA(
                np.full(size, 0.5), 0.2, bounds, population_size=10, seed=seed + count
            )
        points = [search.ask() for _ in range(10)]
        search.tell([(point, -rewards(point)) for point in points])
    return (time.process_time() - began - _reward_cost(size, trials, 1)) / trials


def cheap(seeds):
    """CPU for a trial in memory."""

    def row(size):
        def ours(seed, batch):
            return drive(mw.Study(cube(size), mw.Mixture(), seed=seed), 10_000, batch)

        ours(0, 1)
        bounds = np.tile([0.0, 1.0], (size, 1))
        turns = [
            [
                *(drive_cmaes(size, 10_000, seed, b) for b in (None, bounds)),
                ours(seed, 1),
                ours(seed, 10),
            ]
            for seed in seeds[:ROUNDS]
        ]
        peer, bounded, singly, batched = np.median(turns, axis=0) * 1e6
        return size, peer, bounded, singly, singly / peer, batched, batched / peer

    header = ["Parameters", "cmaes, µs", "With bounds", "Singly", "Ratio", "In tens", "Ratio"]
    show(header, map(row, (2, 10)))


def _million(seed):
    drive(mw.Study(cube(10), mw.Mixture(), seed=0), 10_000, 10)
    study = mw.Study(cube(10), mw.Mixture(), seed=seed)
    rows, done = [], 0
    for mark in (0, 100_000, 500_000, 990_000):
        if mark:
            drive(study, mark - done, 10)
        cost, done = drive(study, 10_000, 10), mark + 10_000
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append([f"{done:,}", cost * 1e6, peak, seconds(study.policy)])
    return rows


def growth(seeds):
    """CPU and memory as trials of 10 parameters pile up, in a process of their own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        rows = pool.submit(_million, seeds[0]).result()
    show(["Trials", "µs a trial, last 10,000", "Peak memory, MB", "policy(), s"], rows)


def _optuna(storage):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.RandomSampler(0)
    return optuna.create_study(
        storage=storage, study_name="s", sampler=sampler, load_if_exists=True
    )


def _journal(path):
    from optuna.storages import JournalStorage
    from optuna.storages.journal import JournalFileBackend

    return JournalStorage(JournalFileBackend(str(path)))


def _drive_optuna(study, trials):
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, rewards(np.array([trial.suggest_float(n, 0, 1) for n in "ab"])))


def _reopen(path):
    copy = shutil.copy(path, path.with_suffix(".copy"))
    os.sync()
    began = time.perf_counter()
    with mw.Study.open(copy) as study:
        study.ask()
        return time.perf_counter() - began


def _filled(path, trials, batch):
    with mw.Study(cube(2), mw.Mixture(), path, seed=0) as study:
        drive(study, trials, batch)
    return path


def file(seeds):
    """Time on the clock for a durable trial, and for reopening."""
    with _folder() as folder:
        folder = Path(folder)
        ours = mw.Study(cube(2), mw.Mixture(), folder / "a.study", seed=seeds[0])
        theirs = _optuna(f"sqlite:///{folder}/a.db")
        drive(ours, 200)
        turns = [
            (wall(lambda: _drive_optuna(theirs, 100)), wall(lambda: drive(ours, 100)))
            for _ in range(ROUNDS)
        ]
        durable = np.median(turns, axis=0) * 10

        _drive_optuna(_optuna(_journal(folder / "a.log")), 3000)
        small = _filled(folder / "small.study", 3000, 1)
        large = _filled(folder / "large.study", 100_000, 100)
        turns = [
            (
                wall(lambda: _optuna(_journal(folder / "a.log")).trials),
                _reopen(small),
                _reopen(large),
            )
            for _ in range(ROUNDS)
        ]
        peer, few, many = np.median(turns, axis=0) * 1e3
    rows = [
        ["A durable ask and tell (Optuna on SQLite)", *durable, durable[1] / durable[0]],
        ["Reopening 3,000 trials (Optuna's journal)", peer, few, few / peer],
        ["Reopening 100,000 trials", "", many, ""],
    ]
    show(["", "Optuna, ms", "manyways, ms", "Ratio"], rows)


def workers(seeds):
    """The speed of two workers against one, start-up included, on rollouts of 50 ms."""

    def rollout(trial):
        until = time.process_time() + 0.05
        while time.process_time() < until:
            pass
        return -float(((trial.params - 0.3) ** 2).sum())

    def took(count):
        study = mw.Study(cube(2), mw.Mixture(), seed=seeds[0])
        return wall(lambda: study.run(rollout, until=200, workers=count))

    drive(mw.Study(cube(2), mw.Mixture(), seed=0), 200)
    one, two = took(1), took(2)
    show(["Trials", "One worker, s", "Two, s", "Speed-up"], [[200, one, two, one / two]])


def _folder():
    """Return a folder on the checkout's disk: the usual temporary one may be in memory."""
    OUTPUT.mkdir(exist_ok=True)
    return tempfile.TemporaryDirectory(dir=OUTPUT)


if __name__ == "__main__":
    main({part.__name__: part for part in (cheap, growth, file, workers)}, __doc__)
