"""Split a text file or a spreadsheet into numbered rows of cells."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from manyways.core.errors import InputError
from manyways.core.files import PathLike, read_bytes
from manyways.core.limits import MAX_TABLE_BYTES
from manyways.core.values import show
from manyways.tables.cells import is_number, key

HEAD_ROWS = 200  # the header must lie within these
MAX_CELLS = 100_000_000
_SEPARATORS = ",;\t| "
_SAMPLE_CHARACTERS = 10_000  # more would only slow down the choice of separator
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Row = tuple[int, list[str]]


class Source(NamedTuple):
    """The rows that are not empty, each with its line number. A spreadsheet has no separator."""

    rows: Iterator[Row]
    separator: str


def split(path: PathLike, keys: set[str], sheet: str | None) -> Source:
    """Open a table of any kind. `keys` are the names expected in its header."""
    data = read_bytes(path, MAX_TABLE_BYTES)
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return Source(_sheet_rows(path, data, keys, sheet), "")
    if sheet is not None:
        raise InputError(f"{path} is a text file, which has no sheets; leave out the sheet")
    try:
        codecs.decode(data, "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{path}, line {line}: this is not UTF-8 text; save it as "CSV UTF-8" or as XLSX'
        ) from None
    separator = _separator([line for line in islice(_lines(data), HEAD_ROWS) if line.strip()], keys)
    return Source(_text_rows(path, _lines(data), separator), separator)


def matches(cells: Iterable[str], keys: set[str]) -> int:
    """Count the expected names among `cells`."""
    return len(keys.intersection(key(cell) for cell in cells if not is_number(cell))) if keys else 0


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")


def _separator(lines: list[str], keys: set[str]) -> str:
    """Choose the separator that reveals the expected names, or else the one that fits the data."""
    named = [line.replace('"', "") for line in lines if matches(re.split('[,;\t| "]', line), keys)]
    counts = {
        mark: max((matches(line.split(mark), keys) for line in named), default=0)
        for mark in _SEPARATORS
    }
    if counts[best := max(counts, key=counts.__getitem__)] > 1:
        return best
    words = lines[-1].split() if lines else []
    if len(words) > 1 and all(map(is_number, words)):  # CleverCSV splits these at decimal commas
        return "\t" if "\t" in lines[-1].strip() else " "

    import clevercsv  # slow to import, and most tables are settled without it

    sample = "\n".join(re.sub(" +", " ", line.strip(" \r\n")) for line in lines[-30:])
    dialect = clevercsv.Detector().detect(sample[-_SAMPLE_CHARACTERS:], delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _text_rows(path: PathLike, lines: Iterator[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check its quotation marks") from None


def _sheet_rows(path: PathLike, data: bytes, keys: set[str], wanted: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(_ZIP):
            _refuse_a_huge_workbook(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(f"{path} has no sheet {wanted!r}; use one of {show(book.sheet_names)}")
        names = book.sheet_names if wanted is None else [wanted]
        opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in opened}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable spreadsheet ({error}); save it again") from None

    merits = {name: _merit(rows, keys) for name, rows in sheets.items()}
    best = [name for name in merits if merits[name] == max(merits.values())]
    if len(best) > 1 and any(merits[best[0]]):
        raise InputError(f"{path} has tables on the sheets {show(best)}; name the sheet to read")
    return _numbered(sheets[best[0]] if best else [])


def _merit(rows: list[list[Any]], keys: set[str]) -> tuple[int, bool]:
    """Rank a sheet by the expected names in it, and then by whether it holds rows of numbers."""
    head = [cells for _, cells in islice(_numbered(rows), HEAD_ROWS)]
    numeric = sum(sum(map(is_number, cells)) > 1 for cells in head)
    return max((matches(cells, keys) for cells in head), default=0), numeric > 1


def _numbered(rows: list[list[Any]]) -> Iterator[Row]:
    for line, row in enumerate(rows, 1):
        cells = [
            repr(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in row
        ]
        if "".join(cells).strip():
            yield line, cells


def _refuse_a_huge_workbook(path: PathLike, data: bytes) -> None:
    """A small file can unpack to any size, and one stray cell makes a sheet span billions."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_TABLE_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_TABLE_BYTES:,} bytes; split or trim it")
        for part in archive.infolist():
            with archive.open(part) as file:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
            if corner:
                width = sum((ord(c) - 64) * 26**i for i, c in enumerate(corner[1].decode()[::-1]))
                if width * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"{path} has a sheet that reaches cell {(corner[1] + corner[2]).decode()}, "
                        f"over the limit of {MAX_CELLS:,} cells; delete the stray cells"
                    )
