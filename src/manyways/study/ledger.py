"""The half of a study that needs no search: recording outcomes, and looking trials up."""

import math
import time
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from manyways.core.errors import InputError, UnknownTrialError
from manyways.core.events import Event, Kind
from manyways.core.history import DISCARDED, PENDING
from manyways.core.result import PastTrial, Result
from manyways.core.trial import Origin, Trial, Trials
from manyways.core.values import show
from manyways.store.log import Log
from manyways.study import inputs
from manyways.study.table import columns


class Ledger:
    """Every method checks all its input first, and returns only once the log holds its effect."""

    def __init__(self, log: Log, seed: int) -> None:
        self._log, self._history = log, log.history
        self.problem, self.seed = log.history.problem, seed
        self._origin = Origin(self.problem.param_box, self.problem.context_box, seed)

    def tell(
        self,
        trial: Trial | int,
        reward: float | Result | None = None,
        *,
        reached: Any = None,
        cost: float | None = None,
        info: Any = None,
        params: Any = None,
        context: Any = None,
    ) -> None:
        """Record a trial's result. Telling the same result again does nothing.

        With targets, give `reached` and any `cost` in place of a reward. `params` and `context`
        record what really ran, where that differs from what was asked.
        """
        if reached is not None or cost is not None or info is not None:
            reward = inputs.as_result(reward, reached, cost, info)
        with self._log.writing():
            if (
                type(trial) is Trial
                and trial.origin is self._origin
                and params is context is None
                and self._is_plain(trial.id, reward)
            ):
                self._log.tell(((trial.id, float(reward)),))  # type: ignore[arg-type]
                return
            event = self._told("tell", trial, reward, params, context)
            if self._is_news(event):
                self._log.append([event])

    def tell_many(self, trials: Iterable[Trial | int], rewards: Iterable[float | Result]) -> None:
        """Record a number or a `Result` for each trial, all or none."""
        own = type(trials) is Trials and trials.origin is self._origin
        if not (hasattr(trials, "__iter__") and hasattr(rewards, "__iter__")):
            raise InputError("tell_many takes two sequences; for one trial, call tell()")
        given: Any = trials.ids if own else list(trials)  # type: ignore[attr-defined]
        results: Any = rewards.tolist() if hasattr(rewards, "tolist") else list(rewards)
        if len(results) != len(given):
            raise InputError(f"there are {len(results)} rewards for {len(given)} trials")
        with self._log.writing():
            if own and all(map(self._is_plain, given, results)):
                self._log.tell(zip(given, results, strict=True))
                return
            events: dict[int, Event] = {}
            for trial, result in zip(given, results, strict=True):
                event = self._told("tell", trial, result, None, None)
                if event.trial in events:
                    raise InputError(f"trial {event.trial} is in the batch twice; give it once")
                if self._is_news(event):
                    events[event.trial] = event
            self._log.append(list(events.values()))

    def fail(
        self, trial: Trial | int, reason: str = "", *, params: Any = None, context: Any = None
    ) -> None:
        """Record that these parameters are bad, as in a collision. The search keeps away."""
        with self._log.writing():
            event = self._event("fail", trial)
            event.text = inputs.read_text(reason, "reason")
            inputs.set_what_ran(event, self.problem, params, context)
            if self._is_news(event):
                self._log.append([event])

    def discard(self, trial: Trial | int, reason: str = "") -> None:
        """Record that a trial, finished or not, says nothing. The model forgets it."""
        with self._log.writing():
            event = self._event("discard", trial)
            event.text = inputs.read_text(reason, "reason")
            if self._history.states[event.trial] != DISCARDED:
                self._log.append([event])

    def correct(
        self,
        trial: Trial | int,
        reward: float | Result | None = None,
        *,
        reached: Any = None,
        cost: float | None = None,
        info: Any = None,
        params: Any = None,
        context: Any = None,
    ) -> None:
        """Replace the outcome of a finished trial. The model forgets the old one; the log never."""
        result = inputs.as_result(reward, reached, cost, info)
        with self._log.writing():
            event = self._told("correct", trial, result, params, context)
            if self._history.states[event.trial] == PENDING:
                raise InputError(f"trial {event.trial} has no result to correct; call tell()")
            if not inputs.repeats(event, self._history):
                self._log.append([event])

    def add(
        self, params: Any, reward: float | Result, context: Any = None, time: Any = None
    ) -> Trial:
        """Record a trial that was run elsewhere. Under drift, `time` places it in the past."""
        with self._log.lock:
            [trial] = self.add_many([PastTrial(params, reward, context, time)])
            return self._trial(trial)

    def add_many(self, past: Iterable[PastTrial]) -> list[int]:
        """Record trials that were run elsewhere, all or none, and return the new ones' ids."""
        pairs = []
        for one in past:
            try:
                pairs.append(inputs.past_events(one, self._history, self._log.owner))
            except InputError as error:
                raise InputError(f"{one.where}: {error}" if one.where else str(error)) from None
        with self._log.writing():
            events: list[Event] = []
            keys = set()
            for add, outcome in pairs:
                if add.key is None or not (add.key in self._history.keys or add.key in keys):
                    add.trial = outcome.trial = self._history.count + len(events) // 2
                    events += add, outcome
                    keys.add(add.key)
            self._log.append(events)
        return [add.trial for add in events[::2]]

    def pending(self) -> list[Trial]:
        """Return the trials that are asked and unfinished, in any process, oldest first."""
        with self._log.lock:
            self._log.refresh()
            return [self._trial(trial) for trial in self._history.pending]

    def keys(self) -> dict[str, int]:
        """Return the id of each trial that was asked or added with a key."""
        with self._log.lock:
            self._log.refresh()
            return dict(self._history.keys)

    def table(self) -> dict[str, Any]:
        """Return all trials as a dict of columns, which pandas and Polars accept."""
        with self._log.lock:
            self._log.refresh()
            return columns(self._history)

    def _trial(self, trial: int) -> Trial:
        history = self._history
        params, context = history.params[trial].copy(), history.contexts[trial].copy()
        return Trial(trial, params, context, self._origin)

    def _event(self, kind: Kind, trial: Any) -> Event:
        history = self._history
        number = trial.id if type(trial) is Trial else trial
        if type(number) is not int:
            if not isinstance(number, Integral) or isinstance(number, bool):
                raise UnknownTrialError(f"trial is {show(trial)}; give a Trial or its id")
            number = int(number)
        if not 0 <= number < history.count:
            known = f"the last is {history.count - 1}" if history.count else "call ask() first"
            raise UnknownTrialError(f"there is no trial {number}; {known}")
        if type(trial) is Trial and trial.origin is not self._origin and not self._owns(trial):
            raise UnknownTrialError(f"trial {number} is another study's; record it with add()")
        return Event(kind, number, time.time(), self._log.owner)

    def _owns(self, trial: Trial) -> bool:
        """Recognise a trial that has travelled, or was asked before the study was reopened."""
        if trial.id in self._history.pending:
            return trial == self._trial(trial.id)
        return trial.origin.seed == self.seed  # a finished one may have run other parameters

    def _told(self, kind: Kind, trial: Any, result: Any, params: Any, context: Any) -> Event:
        event = self._event(kind, trial)
        if params is not None or context is not None:
            inputs.set_what_ran(event, self.problem, params, context)
        inputs.set_result(event, self._history, result)
        return event

    def _is_plain(self, trial: int, reward: Any) -> bool:
        """Spot the usual result, which needs no event to check it: a pending trial's reward."""
        return (
            isinstance(reward, float)
            and math.isfinite(reward)
            and trial in self._history.pending
            and not self._history.space.n_targets
        )

    def _is_news(self, event: Event) -> bool:
        if self._history.states[event.trial] == PENDING:
            return True
        if inputs.repeats(event, self._history):
            return False
        raise inputs.conflict(event.trial, self._history)
