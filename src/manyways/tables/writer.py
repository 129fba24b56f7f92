"""CSV that a spreadsheet shows as it is, and that `read_table` reads back the same."""

import csv
import io
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike, write_bytes

# A spreadsheet may start a cell after any of these, as its separator depends on the locale.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?='*[ "]*[-=+@])"""
_NEEDS_GUARD = re.compile(rf"{_CELL_START}{_FORMULA}|^(?='*\s)")
_GUARD = re.compile(rf"{_CELL_START}'{_FORMULA}|^'(?='*\s)")
_CHUNK_ROWS = 10_000


def guard(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet would see the start of a formula."""
    return _NEEDS_GUARD.sub("'", text)


def unguard(text: str) -> str:
    """Undo `guard`."""
    return _GUARD.sub("", text) if "'" in text else text


def csv_bytes(columns: Mapping[str, Any]) -> bytes:
    """Return equal columns as UTF-8 CSV. Floats keep all digits; None and NaN are empty."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guard, columns))
    for first in range(0, max(map(len, columns.values()), default=0), _CHUNK_ROWS):
        chunk = (_cells(column[first : first + _CHUNK_ROWS]) for column in columns.values())
        writer.writerows(zip(*chunk, strict=True))
    return text.getvalue().encode(errors="backslashreplace")


def write_csv(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write `csv_bytes(columns)` to a file, in one step."""
    if os.fspath(path).lower().endswith((".xlsx", ".xls", ".ods")):
        raise InputError(f"tables are written as CSV, which spreadsheets open; name {path} .csv")
    write_bytes(path, csv_bytes(columns))


def _cells(column: Any) -> list[Any]:
    values = column.tolist() if isinstance(column, np.ndarray) else column
    return [
        guard(cell) if isinstance(cell, str) else cell if cell == cell else "" for cell in values
    ]
