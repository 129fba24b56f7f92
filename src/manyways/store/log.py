"""The log that keeps a history current: in memory alone, or shared through a file."""

import os
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from manyways.core.errors import StorageError
from manyways.core.events import Event
from manyways.core.history import History
from manyways.core.values import Array
from manyways.store.database import Database


def this_process() -> str:
    """Return the name under which this process logs events."""
    return f"{socket.gethostname()}:{os.getpid()}"


class Log:
    """A log with no file, of which only the history remains."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.owner = this_process()
        self.lock = threading.RLock()
        self.events = 0  # how many the history has taken in

    def refresh(self) -> None:
        """Catch up with other processes."""

    def writing(self) -> AbstractContextManager[Any]:
        """Return a block in which the history is current and nobody else writes.

        It may write once. The history shows the effect when the block has ended.
        """
        return self.lock

    def append(self, events: list[Event]) -> None:
        """Log events, all or none."""
        self.history.replay(events)
        self.events += len(events)

    def ask(
        self, values: tuple[Array, Array, Array, Array | None], seen: int, key: str | None
    ) -> None:
        """Log new trials from their params, contexts, points and notes."""
        count = len(values[0])
        self.history.stage(*values)
        self.history.begin(count, time.time(), self.owner, seen, key)
        self.events += count

    def tell(self, rewards: Iterable[tuple[int, float]]) -> None:
        """Log pairs of a pending trial and its plain reward."""
        now = time.time()
        for trial, reward in rewards:
            self.history.finish(trial, reward, now)
            self.events += 1


class FileLog(Log):
    """A log whose events are on disk before they take effect."""

    def __init__(self, history: History, database: Database) -> None:
        super().__init__(history)
        self.database = database
        self._written: list[Event] = []
        self._torn = False  # an interrupt or a bad row left an event half applied

    def refresh(self) -> None:
        if self._torn:
            self.history.clear()
            self.events, self._torn = 0, False
        try:
            for events in self.database.events(after=self.events):
                self._replay(events)
        except StorageError:
            raise
        except ValueError as error:
            raise self.database.damaged(error) from None

    def _replay(self, events: list[Event]) -> None:
        self._torn = True
        super().append(events)
        self._torn = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.lock:
            self._written = []
            with self.database.transaction():
                self.refresh()
                yield
            self._replay(self._written)

    def append(self, events: list[Event]) -> None:
        self.database.append(events)
        self._written = events

    def ask(
        self, values: tuple[Array, Array, Array, Array | None], seen: int, key: str | None
    ) -> None:
        params, contexts, points, notes = values
        now, events = time.time(), []
        for i in range(len(params)):
            event = Event("ask", self.history.count + i, now, self.owner, seen=seen, key=key)
            event.params, event.context = params[i].tobytes(), contexts[i].tobytes()
            event.point = points[i].tobytes()
            event.note = None if notes is None else notes[i].tobytes()
            events.append(event)
        self.append(events)

    def tell(self, rewards: Iterable[tuple[int, float]]) -> None:
        now = time.time()
        self.append([Event("tell", trial, now, self.owner, reward) for trial, reward in rewards])
