"""Reads the rows of a user's table as past trials."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from manyways.core.errors import InputError
from manyways.core.history import DISCARDED, FAILED, PENDING, STATES, TOLD
from manyways.core.problem import Problem
from manyways.core.ranges import Box
from manyways.core.result import PastTrial, Result
from manyways.core.values import Array, Indices, show
from manyways.tables.cells import BLANKS
from manyways.tables.dates import read_dates
from manyways.tables.matching import TIME, Matched

_WORDS = {
    TOLD: "told ok done complete completed finished success succeeded",
    FAILED: "failed fail failure crash crashed collision",
    DISCARDED: "discarded discard invalid pruned",
    PENDING: "pending running waiting planned",
}
_STATE_OF = {word: state for state, words in _WORDS.items() for word in words.split()}
BLANK_RESULTS = {"fail": FAILED, "skip": PENDING}


class PastRows:
    """The values of every row. Rows with no result yet have the state PENDING.

    `outcomes` holds the reward, or with targets what was reached and then the cost.
    """

    def __init__(
        self, problem: Problem, matched: Matched, context: Mapping[str, Any], blank: str | None
    ) -> None:
        self.problem, self._matched, self.table = problem, matched, matched.table
        lines = matched.summary_lines
        self.notes = [f"Left out the summary in lines {show(lines)}."] * bool(lines)
        self.params = self._entries(problem.param_box, {})
        self.contexts = self._entries(problem.context_box, context)
        results = [matched.required(name) for name in problem.outcome_columns[:-1] or ["reward"]]
        self.states = self._states(results, blank)
        outcomes = [self._told_numbers(column) for column in results]
        self.outcomes = np.column_stack([*outcomes, self._costs()] if problem.targets else outcomes)
        self._reasons, self._infos = self._texts("reason"), self._texts("info")
        self.times = self._times()
        self.is_export = TIME in matched.taken and {TIME, "told_at"} <= set(self.table.names)

    def trial(self, row: int, key: str) -> PastTrial:
        """Return a finished row as a trial to add."""
        info, time = _info(self._infos[row]), self.times.item(row)
        last = self.outcomes.item(row, -1)
        result = Result(last, info=info)
        if self.problem.targets:
            result = Result(reached=self.outcomes[row, :-1], cost=last, info=info)
        state: Any = STATES[self.states[row]]
        return PastTrial(
            self.params[row],
            result,
            self.contexts[row],
            None if time != time else time,
            state,
            self._reasons[row],
            key,
            self.table.where(row),
        )

    def _entries(self, box: Box, given: Mapping[str, Any]) -> Array:
        values = np.tile(box.low, (len(self.table), 1))
        same = {}
        if given:
            partial = {**dict(zip(box.names, box.low, strict=True)), **given}
            flat = box.read(partial)
            same = {at: flat[at] for name in given for at in np.r_[box.places[name]].tolist()}
        cure = ", or give one value for all rows with --context" * (box.noun == "context")
        for at, name in enumerate(box.names):
            is_needed = at not in same and box.low[at] < box.high[at]
            column = (
                self._matched.required(name, cure) if is_needed else self._matched.optional(name)
            )
            if column is None:
                values[:, at] = same.get(at, box.low[at])
            elif at in same:
                raise InputError(f"{self.table.path} has a column for {name!r}; give no value too")
            else:
                values[:, at] = self.table.numbers(column)
        return values

    def _states(self, results: list[int], blank: str | None) -> Indices:
        """Read a column of states, and words such as "failed" that stand in place of a result."""
        states = self._stated()
        for column in results:
            for row, text in enumerate(self.table.texts(column)):
                word = text.lower()
                if states[row] != TOLD or not (word in BLANKS or word in _STATE_OF):
                    continue
                if word in BLANKS and blank is None:
                    raise InputError(
                        f"{self.table.where(row, column)}: there is no result; fill it in, write "
                        "'failed', or say what such rows are with --blank skip or --blank fail"
                    )
                states[row] = _STATE_OF.get(word, BLANK_RESULTS[blank or "skip"])
        return states

    def _stated(self) -> Indices:
        for column in self._matched.candidates("state"):
            words = [text.lower() for text in self.table.texts(column)]
            if "state" not in self._matched.renamed and _STATE_OF.keys().isdisjoint(words):
                continue  # the state of something else
            for row, word in enumerate(words):
                if word not in _STATE_OF and word not in BLANKS:
                    raise InputError(
                        f"{self.table.where(row, column)}: {show(word)} is not a state; write "
                        f"{', '.join(STATES)}, or leave the column out with --column state="
                    )
            self._matched.taken["state"] = column
            return np.array([_STATE_OF.get(word, TOLD) for word in words], np.int64)
        return np.full(len(self.table), TOLD)

    def _told_numbers(self, column: int, *, blanks: bool = False) -> Array:
        return self.table.numbers(column, blanks=blanks, rows=self.states == TOLD)

    def _costs(self) -> Array:
        if (column := self._matched.optional("cost")) is None:
            return np.zeros(len(self.table))
        return np.nan_to_num(self._told_numbers(column, blanks=True))

    def _texts(self, name: str) -> list[str]:
        column = self._matched.optional(name)
        return [""] * len(self.table) if column is None else self.table.texts(column)

    def _times(self) -> Array:
        """Read the first column that holds dates. A row without one has that of the row above."""
        is_named = TIME in self._matched.renamed
        for column in self._matched.candidates(TIME):
            try:
                times = read_dates(self.table, column, is_named)
            except InputError as error:
                if is_named or self.problem.drift:
                    raise
                self.notes.append(f"The dates were left out, as {error}.")
                break
            if times is not None:
                self._matched.taken[TIME] = column
                return times[np.maximum.accumulate(np.arange(len(times)) * ~np.isnan(times))]
        return np.full(len(self.table), np.nan)


def _info(text: str) -> Any:
    if text:
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text)
    return text or None
