"""The loop behind `Study.run`."""

import itertools
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from manyways.core.errors import InputError, StorageError, TrialFailed
from manyways.core.events import Event
from manyways.core.limits import MAX_BATCH, MAX_TEXT, MAX_WORKERS
from manyways.core.result import Result
from manyways.core.trial import Trial
from manyways.core.values import flag, positive, show, whole
from manyways.store.log import Log
from manyways.study.owners import abandoned

if TYPE_CHECKING:
    from manyways.study.study import Study

Task = Callable[[Trial], Any]


class Run:
    """Asks for trials, has them run, and records each outcome the moment it is known."""

    def __init__(
        self,
        study: "Study",
        log: Log,
        until: int,
        contexts: Any,
        batch: int,
        progress: Callable[[int], Any] | None,
    ) -> None:
        self._study, self._log, self._progress = study, log, progress
        self._until = whole(until, "until", least=0)
        self._batch = whole(batch, "batch", most=MAX_BATCH)
        with log.lock:
            log.refresh()
        self._contexts = self._remaining(contexts)
        self._fresh: deque[Trial] = deque()  # asked, and not yet started
        self._retries: deque[Trial] = deque()

    def execute(
        self,
        task: Task,
        workers: int,
        executor: Executor | None,
        timeout: float | None,
        retry_pending: bool,
    ) -> None:
        """Run to the end. Trials that were asked but never started do not stay pending."""
        if not callable(task):
            raise InputError(f"task is {show(task)}; give a function of the trial")
        workers = whole(workers, "workers", most=MAX_WORKERS)
        timeout = None if timeout is None else positive(timeout, "timeout")
        if executor is not None and timeout is not None:
            raise InputError("an executor cannot stop a running trial; drop timeout or executor")
        self._take_over(flag(retry_pending, "retry_pending"))
        try:
            if executor is None and workers == 1 and timeout is None:
                self._serial(task)
            else:
                from manyways.study.workers import Borrowed, Workers

                pool = (
                    Borrowed(task, executor, workers)
                    if executor
                    else Workers(task, workers, timeout)
                )
                with pool:
                    self._parallel(pool.submit, pool.outcome, pool.size)
        finally:
            with suppress(StorageError):
                for trial in self._fresh:
                    self._study.discard(trial, "never started")

    def _remaining(self, contexts: Any) -> Iterator[Any] | None:
        """Return the contexts still to come, or None if the study chooses them."""
        if contexts is None or (isinstance(contexts, str) and contexts == "choose"):
            self._choice = contexts
            return None
        if hasattr(contexts, "iloc"):
            contexts = contexts.to_dict("records") if contexts.ndim == 2 else contexts.tolist()
        elif hasattr(contexts, "keys"):
            return itertools.repeat(contexts)
        if isinstance(contexts, str) or not isinstance(contexts, Iterable):
            raise InputError(f"contexts is {show(contexts)}; give an iterable, or 'choose'")
        # A list that covers the whole run is a plan for it, so a resumed run picks it up midway.
        is_plan = isinstance(contexts, Sized) and len(contexts) >= self._until
        return itertools.islice(contexts, self._log.history.finished * is_plan, None)

    def _take_over(self, retry: bool) -> None:
        log = self._log
        if not log.history.pending:
            return
        with log.writing():  # so that two processes never both repeat a trial
            left = abandoned(log.history, log.owner)
            if retry:
                log.append([Event("claim", trial, time.time(), log.owner) for trial in left])
        if retry:
            claimed = set(left)
            self._retries.extend(t for t in self._study.pending() if t.id in claimed)
        elif left:
            warnings.warn(
                f"trials {show(left)} were left pending, and are not repeated, as they may have "
                "run; tell, fail or discard them, or ask to retry them with retry_pending",
                stacklevel=4,
            )

    def _next(self, running: int) -> Trial | None:
        wanted = self._until - self._log.history.finished - running
        if wanted <= 0:
            return None
        if self._retries:
            return self._retries.popleft()
        if not self._fresh:
            n = min(self._batch, wanted)
            if self._contexts is None:
                contexts: Any = self._choice if self._study.problem.context else None
                if n == 1:
                    return self._study.ask(contexts)
            else:
                contexts = list(itertools.islice(self._contexts, n))
                if not (n := len(contexts)):
                    raise InputError(
                        f"the contexts ran out with {wanted} trials to go; all results so far are "
                        "kept. Give more, or wrap them in itertools.cycle"
                    )
            self._fresh.extend(self._study.ask_many(n, contexts))
        return self._fresh.popleft()

    def _serial(self, task: Task) -> None:
        while trial := self._next(0):
            try:
                outcome = task(trial)
            except TrialFailed as failure:
                outcome = failure
            self._record(trial, outcome)

    def _parallel(
        self,
        submit: Callable[[Trial], Future[Any]],
        outcome: Callable[[Future[Any]], Any],
        size: int,
    ) -> None:
        """Keep `size` trials running. After an error, those under way still finish and count."""
        running: dict[Future[Any], Trial] = {}
        errors: list[Exception] = []

        def collect(futures: Iterable[Future[Any]]) -> None:
            for future in sorted(futures, key=lambda future: running[future].id):
                try:
                    self._record(running[future], outcome(future))
                except Exception as error:
                    errors.append(error)
                del running[future]

        try:
            while True:
                try:
                    while (
                        not errors and len(running) < size and (trial := self._next(len(running)))
                    ):
                        running[submit(trial)] = trial
                except Exception as error:
                    errors.append(error)
                if not running:
                    break
                collect(wait(running, return_when=FIRST_COMPLETED).done)
        except KeyboardInterrupt:
            collect([future for future in running if future.done()])
            for future in running:
                future.cancel()
            raise
        if errors:
            raise errors[0]

    def _record(self, trial: Trial, outcome: Any) -> None:
        if isinstance(outcome, TrialFailed):
            self._study.fail(trial, str(outcome)[: MAX_TEXT // 8])
        else:
            try:
                self._study.tell(trial, outcome)
            except InputError as error:
                if not _has_no_value(outcome):
                    error.add_note(f"Trial {trial.id} is pending. Its task gave {outcome!r:.500}")
                    raise
                self._study.fail(trial, f"the task gave {outcome!r:.500}")
        if self._progress:
            self._progress(self._log.history.finished)


def _has_no_value(outcome: Any) -> bool:
    """Say whether a task gave NaN or infinity, as a diverged simulation does."""
    result = outcome if isinstance(outcome, Result) else Result(outcome)
    reached = result.reached
    parts = list(reached.values()) if isinstance(reached, dict) else [reached]
    for part in (result.reward, result.cost, *parts):
        with suppress(TypeError, ValueError):
            if not np.isfinite(np.asarray(part)).all():
                return True
    return False
