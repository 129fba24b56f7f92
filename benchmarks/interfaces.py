"""Wall-clock times of every command and HTTP route, on a small study and on a large one.

Parts: tell (beside `optuna ask`), run, commands, commands-large, http, http-large. `--seeds` is
the number of repeats, of which the median is shown. Each is run once beforehand, to compile.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import httpx
import numpy as np

import manyways as mw
from benchmarks.harness import main, seconds, show

SMALL, LARGE = 100, 100_000
BATCH = 1000
PROBLEM = """
[params]
w = { low = 0, high = 1, size = 4 }
[context]
c = [0, 1]
"""
PROGRAMS = Path(sys.executable).parent


def median(work: Callable[[], Any], repeats: range) -> float:
    work()
    return statistics.median(seconds(work, time.perf_counter) for _ in repeats)


def call(folder: Path, line: str, program: str = "manyways") -> None:
    subprocess.run([PROGRAMS / program, *line.split()], cwd=folder, check=True, capture_output=True)


@contextmanager
def study_of(size: int, spare: int) -> Iterator[tuple[Path, Iterator[int]]]:
    """Yield a folder with s.study, run with the defaults, and the ids of `spare` pending trials."""
    with tempfile.TemporaryDirectory(dir=".") as name:  # /tmp may be memory, where syncing is free
        folder = Path(name).absolute()
        (folder / "p.toml").write_text(PROBLEM)
        problem, noise = mw.Problem.read(folder / "p.toml"), np.random.default_rng(0)
        with mw.Study(problem, path=folder / "s.study", seed=0, budget=size) as study:
            batch = min(BATCH, size // 10)
            for _ in range(size // batch):
                trials = study.ask_many(batch, "choose")
                misses = trials.params - 0.2 - 0.6 * trials.contexts
                study.tell_many(trials, noise.normal(-(misses**2).sum(axis=1), 0.01))
            ids = study.ask_many(spare, "choose").ids
        yield folder, iter(ids)


def tell(repeats: range) -> None:
    repeats = range(5 * len(repeats))
    with study_of(SMALL, len(repeats) + 1) as (folder, ids):
        storage = "--storage sqlite:///o.db --study-name s"
        call(folder, f"create-study {storage}", "optuna")
        space = '{"x":{"name":"FloatDistribution","attributes":{"low":0,"high":1}}}'
        works = {
            "optuna ask": lambda: call(folder, f"ask {storage} --search-space {space}", "optuna"),
            "manyways tell": lambda: call(folder, f"tell s.study {next(ids)} --reward -1"),
            "import optuna": lambda: call(folder, "-c __import__('optuna')", "python"),
            "import manyways": lambda: call(folder, "-c __import__('manyways')", "python"),
            "manyways --help": lambda: call(folder, "--help"),
        }
        show(["Whole process", "Seconds"], ([n, median(w, repeats)] for n, w in works.items()))


def run(repeats: range) -> None:
    with tempfile.TemporaryDirectory(dir=".") as name:

        def row(task: str) -> list[Any]:
            work = partial(call, Path(name), f"run {task} --seed 0")
            with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(name, task).absolute())):
                return [
                    f"manyways run {task}",
                    seconds(work, time.perf_counter),
                    median(work, repeats),
                ]

        show(["Seconds", "With compiling", "Later"], map(row, ("darts", "throw", "arm")))


def commands(size: int, repeats: range) -> None:
    with study_of(size, 3 * (len(repeats) + 1)) as (folder, ids):
        numbers = itertools.count()

        def timed(line: str) -> float:
            def once() -> None:
                trial = next(ids) if "{id}" in line else None
                call(folder, line.format(id=trial, n=next(numbers)))

            return median(once, repeats)

        def add() -> None:
            mw.Study(mw.Problem.read(folder / "p.toml"), path=folder / "copy.study").close()
            call(folder, "add copy.study all.csv")
            (folder / "copy.study").unlink()

        def rows() -> Iterator[tuple[str, float]]:
            for line in (
                "new {n}.study p.toml",
                "tell s.study {id} --reward -1",
                "fail s.study {id}",
                "discard s.study {id}",
                "ask s.study --context c=0.5",
                "status s.study",
                "optima s.study --context c=0.5",
                "export s.study -o policy.json",
                "export s.study -o policy.csv --grid 100",
                "trials s.study -o all.csv",
                "backup s.study {n}.study",
                "report s.study",
                "correct s.study 0 --reward -{n}",
            ):
                yield line, timed(line)
            yield "add copy.study all.csv", median(add, repeats)

        show([f"Command, at {size:,} trials", "Seconds"], rows())


def http(size: int, repeats: range) -> None:
    with study_of(size, 1) as (folder, _):
        command = [PROGRAMS / "manyways", "serve", folder / "s.study", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().strip()
                with httpx.Client(base_url=url, timeout=None, trust_env=False) as client:
                    show([f"Route, at {size:,} trials", "Milliseconds"], _routes(client, repeats))
            finally:
                server.terminate()


def _routes(client: httpx.Client, repeats: range) -> list[tuple[str, float]]:
    """Go round the routes as a controller does, so that each finds the study changed."""
    times: dict[str, list[float]] = {}

    def send(route: str, **body: Any) -> httpx.Response:
        method = "POST" if body else "GET"
        response = client.request(method, route, json=body or None).raise_for_status()
        times.setdefault(f"{method} {route}", []).append(response.elapsed.total_seconds())
        return response

    def ask() -> int:
        return send("/ask", context=[0.5]).json()["id"]

    for _ in range(3 * len(repeats) + 1):
        send("/tell", id=ask(), reward=-1)
        send("/optima?c=0.5")
        send("/fail", id=ask())
        send("/discard", id=ask())
        for route in ("/status", "/pending", "/problem", "/openapi.json"):
            send(route)
    for _ in range(len(repeats) + 1):
        send("/tell", id=ask(), reward=-1)
        send("/")
    for reward in range(len(repeats) + 1):
        send("/correct", id=0, reward=-reward)
    return [(route, 1e3 * statistics.median(found[1:])) for route, found in times.items()]


if __name__ == "__main__":
    parts = {"tell": tell, "run": run}
    for part in (commands, http):
        parts |= {
            part.__name__: partial(part, SMALL),
            f"{part.__name__}-large": partial(part, LARGE),
        }
    main(parts, __doc__, seeds=3)
