"""Tells the rows that a study already has from true repeats of a trial.

An imported row is logged with the key "table SOURCE DIGEST N": the Nth row with these values in
one table, which keeps its SOURCE as it grows. So neither a file's name nor its order matters.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from manyways.core.errors import InputError
from manyways.core.history import PENDING, STATES, TOLD
from manyways.core.values import Array, Indices, Mask, show
from manyways.tables.matching import TIME
from manyways.tables.past import PastRows

_BITS = 40  # of a number that count, as a spreadsheet keeps only 15 digits


class Repeats:
    """Compares a table's finished rows with a study's `keys` and its table of `trials`."""

    def __init__(self, past: PastRows, keys: Mapping[str, int], trials: Mapping[str, Any]) -> None:
        self._past, self._keys, self._trials = past, keys, trials
        self._rows = np.flatnonzero(past.states != PENDING)
        values = np.column_stack([past.params, past.contexts, past.outcomes, past.states * 1.0])
        self._digests = list(map(_digest, _rounded(values[self._rows])))
        self._here = Counter(self._digests)
        self._tables: dict[str, Counter[str]] = defaultdict(Counter)
        for key in keys:
            match key.split():
                case ["table", source, digest, _]:
                    self._tables[source][digest] += 1
        self._is_dated = not np.isnan(past.times).all()
        self._twins = self._find_twins()

    def new_rows(self, choice: str | None) -> dict[int, str]:
        """Return the key of each row to add. `choice` settles rows that may be true repeats."""
        within = [source for source, table in self._tables.items() if table <= self._here]
        known = self._matching(within, np.ones(len(self._rows), bool))
        doubtful = self._matching(self._tables.keys() - set(within), ~known)
        has_twin = self._twins >= 0
        if self._past.is_export:  # its times are exact, and so each names a trial
            known, doubtful = has_twin, np.zeros_like(known)
        elif self._is_dated:
            known, doubtful = (known | doubtful) & has_twin, known & ~has_twin
        elif (known | doubtful).all():
            choice = choice or "skip"
        if doubtful.any() and choice is None:
            table = self._past.table
            raise InputError(
                f"{table.path}, lines {show(table.lines[self._rows[doubtful]])} equal trials "
                "imported before, but from a table that differs; give --repeats skip if they are "
                "the same trials, or --repeats add if they were run again"
            )
        source = _digest(f"{len(self._tables)}{self._digests}".encode())
        if within and known.any():
            source = max(within, key=lambda name: self._tables[name].total())
        counts, keys = Counter(self._tables.get(source)), {}
        for at in np.flatnonzero(~known & ~(doubtful & (choice == "skip"))).tolist():
            counts[digest := self._digests[at]] += 1
            keys[self._rows.item(at)] = f"table {source} {digest} {counts[digest]}"
        return keys

    def notes(self) -> list[str]:
        """Name the trials whose rows have been edited since. An import never changes a trial."""
        if self._past.is_export:
            trials = self._contradicted()
            note = "have another outcome in this table, and stay as they were; correct them if due"
        else:
            trials = self._dropped()
            note = "came from rows that this table no longer has; discard them if they were wrong"
        return [f"Trials {show(trials)} {note}."] * bool(trials)

    def _contradicted(self) -> list[int]:
        past, paired = self._past, self._twins >= 0
        rows, trials = self._rows[paired], self._twins[paired]
        outcomes = self._columns(past.problem.outcome_columns or ["reward"])[trials]
        is_same = np.isclose(outcomes, past.outcomes[rows], rtol=2.0**-_BITS, atol=0).all(axis=1)
        states = np.array(self._trials["state"], str)[trials]
        is_same |= past.states[rows] != TOLD
        return trials[~is_same | (states != np.array(STATES)[past.states[rows]])].tolist()

    def _dropped(self) -> list[int]:
        """Return the trials that this table lacks, of earlier tables that it mostly repeats."""
        keys = (
            f"table {source} {digest} {table[digest] - i}"
            for source, table in self._tables.items()
            if 2 * (missing := table - self._here).total() < table.total()
            for digest, count in missing.items()
            for i in range(count)
        )
        trials = (self._keys[key] for key in keys if key in self._keys)
        return sorted(trial for trial in trials if self._trials["state"][trial] != "discarded")

    def _matching(self, sources: Iterable[str], among: Mask) -> Mask:
        """Pair each row of these earlier tables with at most one row here, a twin if possible."""
        left = Counter[str]()
        for source in sources:
            left.update(self._tables[source])
        found = np.zeros_like(among)
        for at in np.argsort(self._twins < 0, stable=True).tolist():
            if among[at] and left[self._digests[at]] > 0:
                left[self._digests[at]] -= 1
                found[at] = True
        return found

    def _find_twins(self) -> Indices:
        """Return for each row a trial with its time and its parameters, or else -1."""
        past, rows = self._past, self._rows
        if not self._is_dated:
            return np.full(len(rows), -1)
        theirs = _stamped(self._trials[TIME], self._columns(past.problem.param_box.names))
        trials = {stamp: trial for trial, stamp in enumerate(theirs)}
        ours = _stamped(past.times[rows], past.params[rows])
        return np.array([trials.get(stamp, -1) for stamp in ours], np.int64)

    def _columns(self, names: list[str]) -> Array:
        return np.column_stack([self._trials[name] for name in names])


def _stamped(times: Array, params: Array) -> Iterable[tuple[float, bytes]]:
    return zip(np.rint(times * 1e6).tolist(), _rounded(params), strict=True)


def _rounded(values: Array) -> list[bytes]:
    fractions, exponents = np.frexp(np.nan_to_num(values))
    with np.errstate(over="ignore"):
        near = np.ldexp(np.rint(fractions * 2.0**_BITS), exponents - _BITS) + 0.0  # no minus zero
    return [row.tobytes() for row in near.astype("<f8")]


def _digest(data: bytes) -> str:
    return hashlib.blake2s(data, digest_size=8).hexdigest()
