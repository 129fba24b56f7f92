"""Which column of a user's table holds which of a study's names."""

import difflib
import re
from collections.abc import Mapping

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.problem import Problem
from manyways.core.values import show
from manyways.tables.cells import key
from manyways.tables.reader import read_table
from manyways.tables.table import Table

TIME = "asked_at"
_OTHER_NAMES = {
    "state": ["status"],
    TIME: ["told_at", "timestamp", "datetime", "datetime_start", "date", "time"],
}
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|avg|median|st(d|dev|d\.? dev))\W*", re.I)
_EXTREME = re.compile(r"(min|max)(imum)?\W*", re.I)


class Matched:
    """A table, with the columns taken so far. `renamed` gives a name's column, or "" for none."""

    def __init__(
        self, problem: Problem, path: PathLike, renamed: Mapping[str, str], sheet: str | None
    ) -> None:
        entries = [*problem.param_box.names, *problem.context_box.names]
        names = [*entries, *(problem.outcome_columns or ["reward"])]
        names += ["state", "reason", "info", TIME]
        for name in renamed.keys() - set(names):
            raise InputError(f"this study reads no {name!r} from a table; use one of {names[-12:]}")
        self.renamed = renamed
        self._spellings = {name: _spellings(name) for name in names}
        self._spellings |= {name: [column] * bool(column) for name, column in renamed.items()}
        expected = [column for columns in self._spellings.values() for column in columns]
        table = read_table(path, expected, sheet)
        self.table = table.head(_rows_above_summary(table))
        self.summary_lines = table.lines[len(self.table) :].tolist()
        self.taken: dict[str, int] = {}

    def candidates(self, name: str) -> list[int]:
        """Return the free columns that may hold `name`, the likeliest first."""
        if self.renamed.get(name):
            return [self.table.column(self.renamed[name])]
        found = map(self.table.find, self._spellings[name])
        return [at for at in found if at is not None and at not in self.taken.values()]

    def optional(self, name: str) -> int | None:
        """Take the column for `name`, if there is one."""
        for column in self.candidates(name):
            self.taken[name] = column
            return column
        return None

    def required(self, name: str, cure: str = "") -> int:
        """Take the column for `name`, which must be there."""
        if (column := self.optional(name)) is not None:
            return column
        if not self.table.names:
            raise InputError(f"{self.table.path} has no row of names; add one above the numbers")
        left = self.ignored()
        close = difflib.get_close_matches(key(name), left, n=1)
        option = "--reward-column " if name == "reward" else f"--column {name}="
        raise InputError(
            f"{self.table.path} has no column for {name!r} among {show(left)}; rename one, or "
            f"name it with {option}{close[0] if close else 'COLUMN'}{cure}"
        )

    def ignored(self) -> list[str]:
        """Return the names of the columns that are not taken."""
        taken = set(self.taken.values())
        return [name for at, name in enumerate(self.table.names) if name and at not in taken]


def _rows_above_summary(table: Table) -> int:
    """Count the rows above a closing mean or total, which could pass for a trial."""
    count = len(table)
    for row in reversed(range(len(table))):
        label = next(filter(None, table.row(row)), "")
        if _SUMMARY.fullmatch(label):
            count = row
        elif not _EXTREME.fullmatch(label):  # on its own, Max may be who ran the trial
            break
    return count


def _spellings(name: str) -> list[str]:
    """Return the headers under which a name is found. Optuna's exports prefix `params_`."""
    if name in _OTHER_NAMES:
        return [name, *_OTHER_NAMES[name]]
    indexed = [re.sub(r"\[(\d+)\]$", form, name) for form in (r"_\1", r"\1") if "[" in name]
    return [name, *indexed, f"params_{name}"]
