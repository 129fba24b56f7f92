"""Read a table as people and machines save it: find its header, and gather the rows below."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.tables.cells import BLANKS, is_number, is_unit, key
from manyways.tables.rows import HEAD_ROWS, MAX_CELLS, Row, matches, split
from manyways.tables.table import Table
from manyways.tables.writer import unguard

_CHUNK_CELLS = 50_000  # cells held as Python strings at once, which take four times the memory


def read_table(path: PathLike, expected: Iterable[str] = (), sheet: str | None = None) -> Table:
    """Read CSV, TSV, text separated by spaces, or a spreadsheet.

    The header is the row that holds most of the `expected` names, or else the row of names above
    the numbers. Whatever stands above it is skipped, and a row of units below it joins the names.
    """
    keys = set(map(key, expected))
    rows, separator = split(path, keys, sheet)
    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, HEAD_ROWS)]
    if not head:
        raise InputError(f"{path} is empty; give a table with a row of names and rows of values")
    candidates = [_rejoined(cells) if separator == " " else cells for _, cells in head]
    header, first = _find_header(candidates, keys)
    names = [] if header is None else [unguard(name) for name in candidates[header]]
    if names and first < len(head) and _are_units(candidates[first]):
        units = [unit.strip("()[]") for unit in candidates[first]] + [""] * len(names)
        names = [f"{n} [{unit}]" if unit else n for n, unit in zip(names, units, strict=False)]
        first += 1

    model = names or head[first][1]
    body = _fitted(path, chain(head[first:], rows), len(model), _filled_width(model))
    lines, blocks = [np.empty(0, np.int64)], [np.empty((0, len(model)), "T")]
    while chunk := list(islice(body, _CHUNK_CELLS // len(model) + 1)):
        if len(blocks) * _CHUNK_CELLS > MAX_CELLS:
            raise InputError(f"{path} has over {MAX_CELLS:,} cells, the limit; split or trim it")
        lines.append(np.array([line for line, _ in chunk]))
        blocks.append(np.array([cells for _, cells in chunk], "T"))
    return Table(path, names, np.concatenate(lines), blocks, separator)


def _find_header(rows: list[list[str]], keys: set[str]) -> tuple[int | None, int]:
    """Return the index of the header, if there is one, and of the first row after it."""
    counts = [matches(cells, keys) for cells in rows]
    if max(counts) > 1:
        header = counts.index(max(counts))
        return header, header + 1

    numeric = [{i for i, cell in enumerate(cells) if is_number(cell)} for cells in rows]
    later = [i for i in range(len(rows) // 2, len(rows)) if numeric[i]]
    if not later:  # no data, or only text
        header = max(range(len(rows)), key=lambda i: (counts[i], sum(map(bool, rows[i]))))
        return header, header + 1
    usual = Counter(frozenset(numeric[i]) for i in later).most_common(1)[0][0]
    model = rows[next(i for i in later if numeric[i] == usual)]
    first = next(i for i, cells in enumerate(rows) if _is_data(cells, usual))

    def merit(index: int) -> tuple[bool, int, int]:
        cells = rows[index]
        words = sum(bool(cell) and not is_number(cell) for cell in cells)
        return not _are_units(cells), words, index

    fitting = [i for i in range(first) if _could_name(rows[i], model)]
    if not fitting:
        return None, first
    header = max(fitting, key=merit)
    return header, header + 1


def _is_data(cells: list[str], numeric_columns: frozenset[int]) -> bool:
    values = [cells[i] if i < len(cells) else "absent" for i in numeric_columns]
    values = [value for value in values if value.lower() not in BLANKS]
    return bool(values) and all(map(is_number, values))


def _could_name(cells: list[str], data: list[str]) -> bool:
    return 2 * sum(map(bool, cells)) > sum(map(bool, data)) and _filled_width(cells) <= len(data)


def _are_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(is_unit, filled)) > len(filled) and not any(map(is_number, filled))


def _filled_width(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def _rejoined(words: list[str]) -> list[str]:
    """Undo the splitting at spaces of a header such as "# time [s] x [m]"."""
    cells: list[str] = []
    for word in words[1:] if words[0] in ("#", "%") else words:
        if cells and word.startswith(("(", "[")) and not cells[-1].endswith((")", "]")):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


def _fitted(path: PathLike, rows: Iterator[Row], width: int, least: int) -> Iterator[Row]:
    """Give each row `width` cells. Where values may have slid to another column, refuse."""
    for line, cells in rows:
        if len(cells) == width:
            yield line, cells
        elif len(cells) >= least and _filled_width(cells) <= width:
            yield line, (cells + [""] * width)[:width]
        elif not cells[0].startswith(("#", "```")):
            cure = "add the missing ones" if len(cells) < least else "look for a stray separator"
            raise InputError(
                f"{path}, line {line}: it has {len(cells)} cells, but the table has {least} "
                f"columns; {cure}"
            )
