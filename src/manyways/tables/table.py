"""A table that has been read: columns of text, turned into numbers or dates on request."""

import math
import re
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.values import Array, Indices, Mask, show
from manyways.tables.cells import BLANKS, is_number, key, moment, time_of_day, ungrouped
from manyways.tables.writer import unguard

_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


class Table:
    """Rows of cells. Columns are given by their index, which `find` and `column` look up.

    `names` is empty if the file has no header. `lines` has each row's line number in the file.
    """

    def __init__(
        self,
        path: PathLike,
        names: list[str],
        lines: Indices,
        blocks: list[NDArray[Any]],
        separator: str,
    ) -> None:
        self.path = path
        self.names = names
        self.lines = lines
        self.width: int = blocks[0].shape[1]
        self._blocks = blocks
        self._separator = separator
        self._keys = [key(name) for name in names]

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> int | None:
        """Return the column with this name, or else with this name in another case or spacing."""
        for wanted, names in ((name, self.names), (key(name), self._keys)):
            if names.count(wanted) > 1:
                raise InputError(f"{self.path} has several columns named {name!r}; rename some")
            if wanted in names:
                return names.index(wanted)
        return None

    def column(self, name: str) -> int:
        """Return `find(name)`, for a column that must be there."""
        if (found := self.find(name)) is None:
            has = f"its columns are {show(self.names)}" if self.names else "it has no row of names"
            raise InputError(f"{self.path} has no column {name!r}; {has}")
        return found

    def row(self, row: int) -> list[str]:
        """Return the cells of a row."""
        for block in self._blocks:
            if row < len(block):
                break
            row -= len(block)
        return [cell.strip() for cell in block[row].tolist()]

    def head(self, count: int) -> "Table":
        """Return the first `count` rows."""
        starts = accumulate(map(len, self._blocks), initial=0)
        blocks = [b[: max(count - at, 0)] for b, at in zip(self._blocks, starts, strict=False)]
        return Table(self.path, self.names, self.lines[:count], blocks, self._separator)

    def where(self, row: int, column: int | None = None) -> str:
        """Return the start of a message about a row or a cell."""
        place = f"{self.path}, line {self.lines[row]}"
        if column is None:
            return place
        return f"{place}, column {(self.names[column] or column) if self.names else column!r}"

    def texts(self, column: int) -> list[str]:
        """Return the cells of a column, without the spaces around them."""
        return [unguard(text) for text in self._cells(column).tolist()]

    def has_numbers(self, column: int) -> bool:
        """Say whether any cell of a column is a number."""
        cells = (cell for block in self._blocks for cell in block[:, column].tolist())
        return any(is_number(cell.strip()) for cell in cells)

    def numbers(self, column: int, *, blanks: bool = False, rows: Mask | None = None) -> Array:
        """Return a column as finite floats. With `blanks`, empty cells and "n/a" give NaN.

        If only some `rows` are wanted, the others give NaN whatever they hold.
        """
        if rows is None:
            return self._numbers(self._cells(column), column, blanks)
        cells = self._cells(column)
        cells[~rows] = "0"
        return np.where(rows, self._numbers(cells, column, blanks), np.nan)

    def _numbers(self, cells: NDArray[Any], column: int, blanks: bool) -> Array:
        plain = cells
        if self._marks or _holds(cells, ",").any():
            self._refuse_doubtful_marks(cells, column)
            plain = np.strings.replace(cells, ",", ".")
        with suppress(ValueError):
            values = plain.astype(np.float64)
            if np.isfinite(values).all() and not _holds(cells, "_").any():
                return values

        values, texts = np.full(len(cells), np.nan), cells.tolist()
        if not any(map(_MAYBE_THOUSANDS.fullmatch, texts)):  # beside these, "1.250" is in doubt
            texts = list(map(ungrouped, texts))
        for row, text in enumerate(texts):
            if is_number(text):
                values[row] = float(text.replace(",", ".").replace("−", "-"))
            if not math.isfinite(values[row]) and not (blanks and text.lower() in BLANKS):
                fault = f"{show(text)} is not a number" if text else "the cell is empty"
                cure = "write it with no unit or thousands separator" if text else "fill it in"
                raise InputError(f"{self.where(row, column)}: {fault}; {cure}, or delete the row")
        return values

    def times(self, column: int, *, blanks: bool = False, dated: bool = True) -> Array:
        """Return a column of dates as seconds since 1970. With `blanks`, empty cells give NaN.

        Unless they must be `dated`, times of day will also do.
        """
        texts = self.texts(column)
        skipped = np.array([blanks and text.lower() in BLANKS for text in texts], bool)
        readings = [np.array([moment(text, day_first=True) for text in texts], float)]
        if any("/" in text for text in texts):
            readings.append(np.array([moment(text, day_first=False) for text in texts], float))
        if not dated and np.isnan(readings).all():
            readings = [np.array([time_of_day(text) for text in texts], float)]
        readings.sort(key=lambda values: int(np.isnan(values).sum()))
        best, other = readings[0], readings[-1]

        cure = "write dates as 2025-01-31 14:30:00"
        for row in np.flatnonzero(np.isnan(best) & ~skipped).tolist():
            raise InputError(f"{self.where(row, column)}: {show(texts[row])} is not a date; {cure}")
        if not np.isnan(other[~skipped]).any():
            for row in np.flatnonzero((best != other) & ~skipped).tolist():
                doubt = f"{texts[row]!r} may have the day or the month first"
                raise InputError(f"{self.where(row, column)}: {doubt}; {cure}")
        return best

    def _cells(self, column: int) -> NDArray[Any]:
        return np.strings.strip(np.concatenate([block[:, column] for block in self._blocks]))

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks beyond doubt in the first rows, if there are decimal commas at all."""
        sample = self._blocks[min(1, len(self._blocks) - 1)]
        if not _holds(sample, ",").any():
            return set()
        texts = np.strings.strip(sample).ravel().tolist()
        if not any("," in text and is_number(text) for text in texts):
            return set()
        # Spreadsheets separate with semicolons in just those locales that have decimal commas.
        return _sure_marks(texts) or ({","} if self._separator == ";" else set())

    def _refuse_doubtful_marks(self, cells: NDArray[Any], column: int) -> None:
        """Refuse "1,250" or "1.250" unless other cells show that its mark is a decimal mark."""
        for mark, other in (",.", ".,"):
            rows = np.flatnonzero(_holds(cells, mark))
            if not len(rows) or self._marks == {mark} or (mark == "." and not self._marks):
                continue
            texts = cells[rows].tolist()
            if mark in _sure_marks(texts) and other not in _sure_marks(cells.tolist()):
                continue
            for row, text in zip(rows.tolist(), texts, strict=True):
                if _MAYBE_THOUSANDS.fullmatch(text):
                    raise InputError(
                        f"{self.where(row, column)}: in {text!r}, the {mark!r} may mark decimals "
                        "or thousands; write all numbers with one decimal mark and no other"
                    )


def _holds(cells: NDArray[Any], character: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, character) >= 0


def _sure_marks(texts: list[str]) -> set[str]:
    sure = (text for text in texts if is_number(text) and not _MAYBE_THOUSANDS.fullmatch(text))
    return {mark for text in sure for mark in ".," if mark in text}
