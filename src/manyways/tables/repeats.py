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
from manyways.core.values import Array, Mask, show
from manyways.tables.matching import TIME
from manyways.tables.past import PastRows

_BITS = 40  # of a number that count, as a spreadsheet keeps only 15 digits


class Repeats:
    """Compares the finished `rows` of a table with a study's `keys` and `trials`."""

    def __init__(
        self, past: PastRows, rows: list[int], keys: Mapping[str, int], trials: Mapping[str, Any]
    ) -> None:
        self._past, self._rows = past, np.array(rows, np.int64)
        values = (past.params, past.contexts, past.results, past.costs, past.states)
        self._digests = list(map(_digest, _rounded(np.column_stack(values).astype(float)[rows])))
        self._tables: dict[str, Counter[str]] = defaultdict(Counter)
        for key in keys:
            match key.split():
                case ["table", source, digest, _]:
                    self._tables[source][digest] += 1
        self._is_dated = not np.isnan(past.times).all()
        self._twins = self._find_twins(trials)

    def new_rows(self, choice: str | None, is_export: bool) -> dict[int, str]:
        """Return the key of each row to add. `choice` settles rows that may be true repeats."""
        here = Counter(self._digests)
        within = [source for source, table in self._tables.items() if table <= here]
        known = self._matching(within, np.ones(len(self._rows), bool))
        doubtful = self._matching(self._tables.keys() - set(within), ~known)
        if is_export:  # its times are exact, and so name a trial
            known, doubtful = self._twins, np.zeros_like(known)
        elif self._is_dated:
            known, doubtful = (known | doubtful) & self._twins, known & ~self._twins
        elif (known | doubtful).all():
            choice = choice or "skip"
        if doubtful.any() and choice is None:
            raise InputError(
                f"{self._past.table.path}, lines "
                f"{show(self._past.table.lines[self._rows[doubtful]])} equal trials imported "
                "before, but from a table that differs; give --repeats skip if they are the same "
                "trials, or --repeats add if they were run again"
            )
        source = _digest(f"{len(self._tables)}{self._digests}".encode())
        if within and known.any():
            source = max(within, key=lambda name: self._tables[name].total())
        counts, keys = self._tables[source].copy(), {}
        for at in np.flatnonzero(~known & ~(doubtful & (choice == "skip"))).tolist():
            counts[digest := self._digests[at]] += 1
            keys[self._rows.item(at)] = f"table {source} {digest} {counts[digest]}"
        return keys

    def _matching(self, sources: Iterable[str], among: Mask) -> Mask:
        """Pair each row of these earlier tables with at most one row here, a twin if possible."""
        left = Counter[str]()
        for source in sources:
            left.update(self._tables[source])
        found = np.zeros_like(among)
        for at in np.argsort(~self._twins, stable=True).tolist():
            if among[at] and left[self._digests[at]] > 0:
                left[self._digests[at]] -= 1
                found[at] = True
        return found

    def _find_twins(self, trials: Mapping[str, Any]) -> Mask:
        """Mark the rows that have the time and the parameters of one of the study's trials."""
        past, rows = self._past, self._rows
        if not self._is_dated:
            return np.zeros(len(rows), bool)
        params = np.column_stack([trials[name] for name in past.param_names])
        theirs = set(_stamped(trials[TIME], params))
        return np.array(
            [at in theirs for at in _stamped(past.times[rows], past.params[rows])], bool
        )


def _stamped(times: Array, params: Array) -> Iterable[tuple[float, bytes]]:
    return zip(np.rint(times * 1e6).tolist(), _rounded(params), strict=True)


def _rounded(values: Array) -> list[bytes]:
    fractions, exponents = np.frexp(np.nan_to_num(values))
    near = np.ldexp(np.rint(fractions * 2.0**_BITS), exponents - _BITS) + 0.0  # no minus zero
    return [row.tobytes() for row in near.astype("<f8")]


def _digest(data: bytes) -> str:
    return hashlib.blake2s(data, digest_size=8).hexdigest()
