"""Ask for a trial, tell its result, and see what has been learned."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from manyways.core.display import Table
from manyways.core.errors import ConflictError, InputError, NothingLearnedError
from manyways.core.files import PathLike
from manyways.core.history import DISCARDED, FAILED, STATES, TOLD
from manyways.core.limits import MAX_BATCH
from manyways.core.problem import Problem
from manyways.core.space import Check
from manyways.core.trial import Trial, Trials
from manyways.core.values import Array, show, whole
from manyways.policies.policy import Policy
from manyways.searches.base import Search
from manyways.store.log import FileLog
from manyways.study import inputs
from manyways.study.hindsight import Hindsight
from manyways.study.learner import Learner
from manyways.study.ledger import Ledger
from manyways.study.opening import Given, open_log
from manyways.study.proposer import Proposer

if TYPE_CHECKING:
    from concurrent.futures import Executor

# How often an ask proposes again when another process has asked meanwhile. The last proposal
# stands whatever happens, so that a slow process is never starved.
_RACES = 3


class Study(Ledger):
    """A run of trials on one problem: in memory, or in the file at `path`, new or resumed.

    `search` is chosen from the problem and `budget` if left out. `budget` hints at how many
    trials to expect, and never stops anything. Parameters that fail the predicate `check` are
    never proposed. Threads may share a study, and processes may share its file.
    """

    def __init__(
        self,
        problem: Problem,
        search: Search[Any] | None = None,
        path: PathLike | None = None,
        seed: int | None = None,
        budget: int | None = None,
        check: Check | None = None,
    ) -> None:
        if problem is None:
            raise InputError("problem is None; give a manyways.Problem, or call Study.open(path)")
        self._open(path, Given(problem, search, seed, budget, check))

    @classmethod
    def open(
        cls, path: PathLike, search: Search[Any] | None = None, check: Check | None = None
    ) -> Self:
        """Resume the study in a file. A check, or a search of your own, is passed again."""
        study = cls.__new__(cls)
        study._open(path, Given(None, search, None, None, check))
        return study

    def _open(self, path: PathLike | None, given: Given) -> None:
        log, seed, self._settings = open_log(path, given)
        super().__init__(log, seed)
        self.path = None if path is None else Path(path)
        self.budget = self._settings.budget
        self._database = log.database if isinstance(log, FileLog) else None
        self._learner = Learner(log.history, seed, self._settings, given.search, self._database)
        self._proposer = Proposer(log.history, seed)
        self._no_context = None if self.problem.context else np.empty((1, 0))
        self._policy: tuple[tuple[int, int], Policy] | None = None
        self._hindsight: Hindsight | None = None
        self._has_asked = False

    @property
    def search(self) -> Search[Any]:
        """The search in use."""
        return self._learner.search

    def ask(self, context: Any = None, *, key: str | None = None) -> Trial:
        """Return the next trial to run in `context`, which may be "choose".

        Asking again with the same `key` returns the same trial, so a request can be retried.
        """
        contexts = self._no_context
        if context is not None or contexts is None:
            contexts = inputs.read_context(self.problem, context)
        key = None if key is None else inputs.read_text(key, "key")
        first, params, contexts = self._ask(1, contexts, key)
        return Trial(first, params[0], contexts[0], self._origin)

    def ask_many(self, n: int, contexts: Any = None) -> Trials:
        """Return `n` trials to run side by side, with a context for each or one for all."""
        n = whole(n, "the number of trials", most=MAX_BATCH)
        if contexts is None and self._no_context is not None:
            rows: Array | None = np.empty((n, 0))
        else:
            rows = inputs.read_contexts(self.problem, contexts, n)
        first, params, rows = self._ask(n, rows, None)
        return Trials(range(first, first + n), params, rows, self._origin)

    def _ask(self, n: int, contexts: Array | None, key: str | None) -> tuple[int, Array, Array]:
        log, history, learner = self._log, self._history, self._learner
        with log.lock:
            try:
                attempt = 0
                while True:
                    log.refresh()
                    if key in history.keys:
                        trial = self._asked_before(key, contexts)
                        return trial.id, trial.params[None], trial.context[None]
                    if self._database:
                        self._require_check()
                    # Proposing may be slow, so it happens before the file is locked.
                    expected, seen = history.count, len(history.learned)
                    state = learner.advance()
                    values = self._proposer.propose(learner.search, state, n, contexts, attempt)
                    with log.writing():
                        first = history.count
                        if first == expected or (attempt >= _RACES and key not in history.keys):
                            log.ask(values, seen, key)
                            break
                    attempt += 1
            except BaseException:
                learner.forget()
                raise
            if self._database:
                self._has_asked = True
                learner.save()
        return first, values[0], values[1]

    def _asked_before(self, key: str, contexts: Array | None) -> Trial:
        trial = self._trial(self._history.keys[key])
        # A finished trial's context is what really ran, which may differ from the one asked for.
        is_pending = trial.id in self._history.pending
        if is_pending and contexts is not None and (contexts != trial.context).any():
            raise ConflictError(
                f"key {show(key)} is trial {trial.id}'s, which has another context "
                f"({self.problem.context_box.describe(trial.context)}); give each trial a new key"
            )
        return trial

    def _require_check(self) -> None:
        history = self._history
        if not history.space.has_check and history.settings.checked:
            raise InputError(
                f"{self.path} was made with a check, and asks nothing without it; "
                "open it from Python with Study.open(path, check=...)"
            )

    def run(
        self,
        task: Callable[[Trial], Any],
        until: int,
        contexts: Any = "choose",
        batch: int = 1,
        workers: int = 1,
        executor: "Executor | None" = None,
        timeout: float | None = None,
        retry_pending: bool = False,
        progress: Callable[[int], Any] | None = None,
    ) -> None:
        """Call `task(trial)` until `until` of this study's own trials are told or failed.

        The task returns a number or a `Result`, or raises `TrialFailed`; any other exception stops
        the run. `contexts` may be an iterable. `batch` trials are asked at a time, and `workers`
        run at a time, in local processes or on `executor`. A trial fails if its worker crashes or
        takes over `timeout` seconds. Trials that a dead process left are reported in a warning,
        and repeated only with `retry_pending`. `progress` is called with the count so far.
        """
        from manyways.study.runner import Run

        run = Run(self, self._log, until, contexts, batch, progress)
        run.execute(task, workers, executor, timeout, retry_pending)

    def policy(self) -> Policy:
        """Return what has been learned so far. Looking never changes later trials."""
        with self._log.lock:
            used = self._count_results()
            moment = self._history.epoch, len(self._history.learned)
            if self._policy is None or self._policy[0] != moment:
                self._policy = moment, Policy(self.problem, self._learner.model(), used)
            return self._policy[1]

    def policies(self, count: int = 20) -> list[tuple[int, Policy]]:
        """Return up to `count` pairs of a number of results and the policy then, up to now."""
        with self._log.lock:
            latest = self.policy()
            if self._hindsight is None:
                self._hindsight = Hindsight(self._history, self.search, self.seed)
            models = self._hindsight.models(whole(count, "count"))
            past = [Policy(self.problem, model, used) for used, model in models.items()]
            return [(policy.trials, policy) for policy in (*past, latest)]

    def _count_results(self) -> int:
        self._log.refresh()
        told, failed = (self._history.states.count(state) for state in (TOLD, FAILED))
        if not told:
            raise NothingLearnedError(
                f"no trial succeeded so far ({failed} failed), so there is no policy; "
                "tell or add a result first"
            )
        return told + failed

    def status(self) -> dict[str, Any]:
        """Return the study's settings and its number of trials in each state, as JSON data.

        `finished` is what `run` counts towards `until`. `events` grows with every change.
        """
        with self._log.lock:
            self._log.refresh()
            history = self._history
            counts = {STATES[s]: history.states.count(s) for s in (TOLD, FAILED, DISCARDED)}
            return {
                "search": self._settings.search or "automatic",
                "seed": self.seed,
                "budget": self.budget,
                "trials": history.count,
                **counts,
                "pending": len(history.pending),
                "added": len(history.added),
                "finished": history.finished,
                "events": self._log.events,
            }

    def backup(self, path: PathLike) -> None:
        """Copy the study's file to a new one, safely even while other processes write to it."""
        if self._database is None:
            raise InputError("this study is in memory and has no file to copy; give it a path")
        with self._log.lock:
            self._database.backup(path)

    def close(self) -> None:
        """Release the file. Every result is on disk already, so forgetting to loses nothing."""
        with self._log.lock:
            if self._database:
                if self._has_asked:
                    self._learner.save(closing=True)
                self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a Study cannot be copied or sent to a worker; send its trials or policy")

    def _summary(self) -> Table:
        history = self._history
        counts = [history.states.count(state, 0, history.count) for state in range(len(STATES))]
        sizes = self.problem.param_box.size, self.problem.context_box.size
        title = f"Study in {self.path or 'memory'}, seed {self.seed}"
        header = ["search", "parameters", "context", *STATES]
        return Table(title, header, [[self._settings.search or "automatic", *sizes, *counts]])

    def __repr__(self) -> str:
        return str(self._summary())

    def _repr_html_(self) -> str:
        return self._summary().html()
