"""Keeps a search's state in step with the log, so that any process can repeat it exactly."""

import bisect
import functools
from time import perf_counter
from typing import Any, get_type_hints

from manyways.core.events import Settings
from manyways.core.history import History
from manyways.core.rows import Rows
from manyways.policies.model import Model
from manyways.searches.base import Search
from manyways.store import snapshot
from manyways.store.database import Database
from manyways.study.choice import default_search
from manyways.study.hindsight import model_after
from manyways.study.settings import BUILT_IN, stored_search

# A snapshot is saved once it would spare a replay this many seconds, and this many times what
# the last one cost. Saving sooner slows the trials; saving later slows reopening after a crash.
_SPARED, _PAYBACK = 0.02, 10.0


class Learner:
    """Owns the search and its state. Nothing heavy loads before the first use."""

    def __init__(
        self,
        history: History,
        seed: int,
        settings: Settings,
        search: Search[Any] | None,
        database: Database | None,
    ) -> None:
        self._history, self._seed, self._settings, self._given = history, seed, settings, search
        built_in = settings.search is None or settings.search in BUILT_IN
        self._database = database if built_in else None
        self._state: Any = None
        self._epoch = -1  # of the history that the state belongs to; -1 if there is no sound state
        self._read = 0  # how many results it has learned from
        self._unsaved = self._saving = 0.0  # seconds of updates since a snapshot, and its cost

    @functools.cached_property
    def search(self) -> Search[Any]:
        """The search that was given, or stored, or else suits the problem."""
        if self._given is not None:
            return self._given
        if self._settings.search is not None:
            return stored_search(self._settings)
        return default_search(self._history.space, self._history.first_budget)

    def advance(self) -> Any:
        """Return the state for an ask, which has learned from every result so far."""
        history = self._history
        if self._epoch != history.epoch or history.last_mark > self._read:
            self._follow_asks()
        if (known := len(history.learned)) > self._read:
            self._learn(known)
        return self._state

    def forget(self) -> None:
        """Drop a state that has advanced for an ask that was never logged."""
        if self._read > self._history.last_mark:
            self._epoch = -1

    def model(self) -> Model:
        """Return what has been learned, leaving the state as the last ask left it."""
        self._follow_asks()
        unread = self._history.results(self._read, len(self._history.learned))
        return model_after(self.search, self._state, Rows(unread, self._history.space))

    def save(self, closing: bool = False) -> None:
        """Save a snapshot if that is worth its cost. Call this only after an ask is logged."""
        worth = self._saving if closing else max(_SPARED, _PAYBACK * self._saving)
        if self._database and self._unsaved > worth and self._epoch == self._history.epoch:
            began = perf_counter()
            self._database.save_snapshot(snapshot.encode(self._state, self._read, self._identity()))
            self._unsaved, self._saving = 0.0, perf_counter() - began

    def _follow_asks(self) -> None:
        """Take the steps that the logged asks took, whichever process made them."""
        if self._epoch != self._history.epoch:
            self._restart()
        marks = self._history.marks
        for mark in marks[bisect.bisect_right(marks, self._read) :]:
            self._learn(mark)

    def _restart(self) -> None:
        history, restored = self._history, None
        history.order_in_time()
        if self._database and (sealed := self._database.snapshot()):
            kind = get_type_hints(self.search.start)["return"]
            restored = snapshot.decode(sealed, kind, history.space, self._identity())
        if restored is None or restored[0] > len(history.learned):
            restored = 0, self.search.start(history.space, self._seed)
        self._read, self._state = restored
        self._epoch, self._unsaved = history.epoch, 0.0

    def _learn(self, known: int) -> None:
        history, began = self._history, self._database and perf_counter()
        epoch, self._epoch = self._epoch, -1  # an update that is interrupted spoils the state
        if len(results := history.results(self._read, known)):
            self.search.update(self._state, Rows(results, history.space))
        self._read, self._epoch = known, epoch
        if began:
            self._unsaved += perf_counter() - began

    def _identity(self) -> str:
        history = self._history
        parts = history.epoch, self._seed, self.search, history.problem.to_dict()
        return repr(parts)
