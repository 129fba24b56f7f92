"""Adds the trials in a user's table to a study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.history import DISCARDED, FAILED, PENDING
from manyways.core.problem import Problem
from manyways.core.result import PastTrial
from manyways.core.values import show
from manyways.tables.matching import TIME, Matched
from manyways.tables.past import BLANK_RESULTS, PastRows
from manyways.tables.repeats import Repeats

_MOST_NAMES = 12  # listed in the summary


class Ledger(Protocol):
    """As much of a study as tables need."""

    problem: Problem

    def add_many(self, past: Iterable[PastTrial]) -> list[int]: ...
    def keys(self) -> dict[str, int]: ...
    def table(self) -> dict[str, Any]: ...


@dataclass(frozen=True, repr=False)
class Imported:
    """What `add_trials` read and did. It prints as a summary.

    `columns` gives the column read for each name. `failed` and `discarded` count among `added`.
    Rows that are `known` to the study already, or `unfinished`, were left out.
    """

    path: str
    rows: int
    columns: dict[str, str]
    ignored: list[str]
    added: int
    failed: int
    discarded: int
    known: int
    unfinished: int
    notes: list[str]

    def __repr__(self) -> str:
        read = [n if n == column else f"{n} from {column!r}" for n, column in self.columns.items()]
        among = [f"{n:,} {s}" for s in ("failed", "discarded") if (n := getattr(self, s))]
        lines = [
            f"Read {self.rows:,} row{'s' * (self.rows != 1)} of {self.path}: {_listed(read)}.",
            f"Ignored: {_listed(list(map(repr, self.ignored)))}." * bool(self.ignored),
            *self.notes,
            f"Left out {self.known:,} that the study already has." * bool(self.known),
            f"Left out {self.unfinished:,} with no result yet." * bool(self.unfinished),
            f"Added {self.added:,} trial{'s' * (self.added != 1)}"
            + f" ({', '.join(among)})" * bool(among)
            + ".",
        ]
        return "\n".join(filter(None, lines))


def add_trials(
    study: Ledger,
    path: PathLike,
    *,
    reward_column: str | None = None,
    time_column: str | None = None,
    columns: Mapping[str, str] | None = None,
    context: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    blank: Literal["skip", "fail"] | None = None,
    repeats: Literal["skip", "add"] | None = None,
) -> Imported:
    """Add the trials in a CSV file or a spreadsheet, all or none, except those the study has.

    Columns are matched by name; `columns` gives the column for a name where they differ.
    `context` gives values that hold for all rows. `blank` says what a row with no result is.
    `repeats` settles rows that equal trials from another table. Left out, either stops the import.
    """
    _require_choice(blank, "blank", BLANK_RESULTS)
    _require_choice(repeats, "repeats", ("skip", "add"))
    for what, given in (("columns", columns), ("context", context)):
        if not isinstance(given, Mapping | None):
            raise InputError(f"{what} is {show(given)}; give a value for each name")
    renamed = {"reward": reward_column, TIME: time_column, **(columns or {})}
    named = {name: str(column) for name, column in renamed.items() if column is not None}
    matched = Matched(study.problem, path, named, sheet)
    past = PastRows(study.problem, matched, context or {}, blank)

    used = {name: past.table.names[column] for name, column in matched.taken.items()}
    unfinished = int((past.states == PENDING).sum())
    earlier = Repeats(past, study.keys(), study.table())
    new = earlier.new_rows(repeats)
    added = len(study.add_many(past.trial(row, key) for row, key in new.items()))
    states = past.states[list(new)].tolist() if added else []
    return Imported(
        path=str(path),
        rows=len(past.table),
        columns=used,
        ignored=matched.ignored(),
        added=added,
        failed=states.count(FAILED),
        discarded=states.count(DISCARDED),
        known=len(past.table) - unfinished - added,
        unfinished=unfinished,
        notes=past.notes + earlier.notes(),
    )


def _require_choice(value: Any, what: str, choices: Iterable[str]) -> None:
    if value not in (None, *choices):
        raise InputError(f"{what} is {show(value)}; give {' or '.join(map(repr, choices))}")


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMES:
        half = _MOST_NAMES // 2
        names = [*names[:half], f"{len(names) - 2 * half:,} more", *names[-half:]]
    return ", ".join(names)
