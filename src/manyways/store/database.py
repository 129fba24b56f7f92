"""The study file: one SQLite database, as docs/formats.md describes it."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from manyways.core.errors import StorageError
from manyways.core.events import Event
from manyways.core.files import PathLike
from manyways.core.limits import MAX_STUDY_BYTES

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"WAYS")
BUSY_SECONDS = 60
_CHUNK = 50_000  # events read at a time, which bounds both memory and how long writers wait
_COLUMNS = ", ".join(Event.__struct_fields__)
_INSERT = f"INSERT INTO log ({_COLUMNS}) VALUES ({', '.join('?' * len(Event.__struct_fields__))})"
_SCHEMA = (
    "CREATE TABLE study (problem TEXT NOT NULL, seed INTEGER NOT NULL)",
    """CREATE TABLE log (
        seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, trial INTEGER NOT NULL, at REAL NOT NULL,
        owner TEXT NOT NULL, reward REAL, text TEXT, info TEXT, cost REAL, reached BLOB,
        params BLOB, context BLOB, point BLOB, note BLOB, seen INTEGER, ran_at REAL, key TEXT)""",
    "CREATE TABLE snapshot (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_READ_ONLY = "cannot be written; make it and its folder writable, or work on a copy"
_DAMAGED = "is damaged or cut short; restore it from a backup"
_TROUBLES = {
    "NOTADB": "is not a manyways study; give another path",
    "CORRUPT": _DAMAGED,
    "FULL": "cannot grow, as the disk is full; free some space and try again",
    "IOERR": "could not be read or written; check that the disk has space, and try again",
    "READONLY": _READ_ONLY,
    "CANTOPEN": "cannot be opened; check that its folder exists and that you may write there",
    "BUSY": f"stayed locked by another program for {BUSY_SECONDS} s; close that and try again",
}


class Database:
    """A connection to a study file. Its errors are `StorageError`s that name the file."""

    def __init__(self, path: PathLike, create: bool) -> None:
        self.path = Path(path)
        if not create and not os.path.exists(path):
            raise StorageError(f"there is no study at {path}; check the path, or create one")
        size = os.path.getsize(path) if os.path.isfile(path) else 0
        if size > MAX_STUDY_BYTES:
            raise StorageError(f"{path} has {size:,} bytes, over the limit of {MAX_STUDY_BYTES:,}")
        with self._explained():
            self._connection = sqlite3.connect(
                f"{self.path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}",
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )

    def header(self) -> tuple[str, int] | None:
        """Return the problem's JSON and the seed, or None if the file is empty."""
        self._run("PRAGMA trusted_schema = OFF")
        self._run("PRAGMA synchronous = EXTRA")
        with self.transaction("DEFERRED"):
            return self._header()

    def _header(self) -> tuple[str, int] | None:
        [(application, version, page, tables)] = self._run(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version, pragma_page_size"
        )
        size = self.path.stat().st_size
        if not tables and not size:
            return None
        if application != APPLICATION_ID:
            raise StorageError(f"{self.path} {_TROUBLES['NOTADB']}")
        if version > FORMAT:
            raise StorageError(
                f"{self.path} has format {version}, and this manyways reads up to {FORMAT}; upgrade"
            )
        rows = self._run("SELECT problem, seed FROM study")
        # SQLite reads the missing end of a last page as zeros, with no complaint.
        if size % page or len(rows) != 1 or [type(value) for value in rows[0]] != [str, int]:
            raise self.damaged("its header or length is wrong")
        return rows[0]

    def create(self, problem: str, seed: int, first: Event) -> tuple[str, int]:
        """Make the study, unless another process just did, and return its header."""
        with self.transaction():
            if header := self._header():
                return header
            for statement in _SCHEMA:
                self._run(statement)
            self._run("INSERT INTO study VALUES (?, ?)", problem, seed)
            self.append([first])
        return problem, seed

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """Hold the write lock. All that the block writes is on disk when it ends, or none is."""
        try:
            self._run(f"BEGIN {mode}")
            yield
            self._run("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                self._connection.rollback()
            raise

    def append(self, events: Iterable[Event]) -> None:
        """Add events to the log, inside a transaction."""
        with self._explained():
            self._connection.executemany(_INSERT, map(msgspec.structs.astuple, events))

    def events(self, after: int) -> Iterator[list[Event]]:
        """Yield the events that follow the first `after`, in chunks."""
        query = f"SELECT {_COLUMNS}, seq FROM log WHERE seq > ? ORDER BY seq LIMIT {_CHUNK}"
        while rows := self._run(query, after):
            if rows[-1][-1] != after + len(rows):
                raise self.damaged("its log has a gap")
            yield msgspec.convert(rows, list[Event])
            if len(rows) < _CHUNK:
                return
            after += len(rows)

    def snapshot(self) -> bytes:
        """Return the stored snapshot, or nothing. It only saves time, so this never fails."""
        with suppress(StorageError):
            for (data,) in self._run("SELECT CAST(data AS BLOB) FROM snapshot"):
                return data or b""
        return b""

    def save_snapshot(self, data: bytes) -> None:
        """Replace the snapshot, if the file can be written."""
        with suppress(StorageError, OverflowError):
            self._run("INSERT OR REPLACE INTO snapshot VALUES (0, ?)", data)

    def backup(self, path: PathLike) -> None:
        """Copy the study, as of one moment, to a file that does not exist yet."""
        try:
            Path(path).touch(exist_ok=False)
        except OSError as error:
            raise StorageError(f"cannot make {path}: {error.strerror}; give a new name") from None
        try:
            with self._explained(path), closing(sqlite3.connect(Path(path).absolute())) as copy:
                self._connection.backup(copy)
        except BaseException:
            Path(path).unlink()
            raise

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self.close()

    def damaged(self, detail: object) -> StorageError:
        """Return the error for a file whose contents make no sense."""
        return StorageError(f"{self.path} {_DAMAGED} ({detail})")

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def _explained(self, path: PathLike | None = None) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise StorageError(f"{self.path} is closed; open it again with Study.open") from None
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").split("_")[1]
            trouble = _TROUBLES.get(name, f"{_DAMAGED} ({error})")
            raise StorageError(f"{path or self.path} {trouble}") from None
