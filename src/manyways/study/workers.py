"""Where trials run when not in the caller's process: our own workers, or the user's executor."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from importlib.machinery import ModuleSpec
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any, Self

import cloudpickle
import pebble

from manyways.core.errors import InputError, TrialFailed
from manyways.core.trial import Trial

Task = Callable[[Trial], Any]


class _Attempt:
    """A task that returns its `TrialFailed`, and travels even if it is a lambda."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def __call__(self, trial: Trial) -> Any:
        try:
            return self._task(trial)
        except TrialFailed as failure:
            return TrialFailed(str(failure))

    @functools.cached_property
    def packed(self) -> bytes:
        try:
            return cloudpickle.dumps(self._task)
        except Exception as error:
            raise InputError(
                f"the task cannot be sent to a worker ({error}); "
                "open devices and files inside the task"
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.packed,)


def _unpack(packed: bytes) -> _Attempt:
    return _Attempt(cloudpickle.loads(packed))


class Borrowed:
    """The user's executor, which is left running."""

    def __init__(self, task: Task, executor: Executor, workers: int) -> None:
        self._attempt, self._executor = _Attempt(task), executor
        self.size = workers if workers > 1 else _capacity(executor)

    def submit(self, trial: Trial) -> Future[Any]:
        """Start a trial."""
        return self._executor.submit(self._attempt, trial)

    def outcome(self, future: Future[Any]) -> Any:
        """Return a finished trial's result, or its `TrialFailed`."""
        return future.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


def _capacity(executor: Any) -> int:
    """Return how many tasks an executor runs at once. No public call says, so this may be 1."""
    with suppress(AttributeError):
        return max(sum(executor._client.nthreads().values()), 1)  # Dask
    return getattr(executor, "_max_workers", 1)


class Workers:
    """Local processes. One that hangs or crashes is replaced, and fails its own trial alone."""

    def __init__(self, task: Task, workers: int, timeout: float | None) -> None:
        self.size, self._timeout = workers, timeout
        self._context = _Context()
        self._pool = pebble.ProcessPool(
            workers,
            initializer=_prepare,
            initargs=(_Attempt(task).packed,),
            context=self._context,
        )

    def submit(self, trial: Trial) -> Future[Any]:
        """Start a trial."""
        return self._pool.schedule(_run, args=[trial], timeout=self._timeout)

    def outcome(self, future: Future[Any]) -> Any:
        """Return a finished trial's result, or its `TrialFailed`."""
        try:
            outcome = future.result()
        except pebble.ProcessExpired as error:
            self._context.end_orphans()
            cause = signal.strsignal(-error.exitcode) if error.exitcode < 0 else None
            return TrialFailed(f"the worker crashed: {cause or f'exit code {error.exitcode}'}")
        except TimeoutError as error:
            if error.__cause__ is not None:  # raised by the task itself, with its traceback
                raise
            return TrialFailed(f"timed out after {self._timeout:g} s")
        return cloudpickle.loads(outcome)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._pool.stop()
            self._pool.join()
        finally:
            for process in self._context.processes:
                process.terminate()


class _Worker(SpawnProcess):
    """A process that leads its own group, so that ending it ends whatever its task started."""

    def start(self) -> None:
        # A spawned process runs the user's script again unless the script claims this name. The
        # task travels by value, so that is never needed, and it could move a robot.
        script = sys.modules["__main__"]
        spec = getattr(script, "__spec__", None)
        script.__spec__ = ModuleSpec("__main__", None)
        try:
            super().start()
        finally:
            script.__spec__ = spec

    def terminate(self) -> None:
        if self.pid is not None:
            _end_group(self.pid)
            self.kill()


class _Context(SpawnContext):
    """Makes Pebble's workers, and remembers them."""

    def __init__(self) -> None:
        self.processes: list[_Worker] = []

    def Process(self, *args: Any, **kwargs: Any) -> _Worker:  # type: ignore[override]
        self.end_orphans()
        self.processes.append(worker := _Worker(*args, **kwargs))
        return worker

    def end_orphans(self) -> None:
        """End what dead workers left running, and forget them before their ids are reused."""
        for process in [p for p in self.processes if p.exitcode is not None]:
            process.terminate()
            with suppress(ValueError):  # Pebble's thread may have got here first
                self.processes.remove(process)


def _end_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


_task: Task | Exception | None = None  # in a worker: its task, or why that could not be loaded


def _prepare(packed: bytes) -> None:
    """Set up a worker. The task's imports happen here, where no trial's clock is running."""
    global _task
    if sys.platform != "win32":
        os.setsid()
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        _task = _unpack(packed)
    except Exception as error:
        _task = error


def _follow_parent() -> None:
    """End this worker and its children when the study's process dies, even by SIGKILL."""
    if parent := multiprocessing.parent_process():
        parent.join()
        _end_group(os.getpid())
        os._exit(1)


def _run(trial: Trial) -> bytes:
    if not callable(_task):
        raise InputError(f"a worker could not load the task: {_task!r}")
    try:
        return cloudpickle.dumps(_task(trial))
    finally:
        sys.stdout.flush()  # workers are killed, not asked to exit
