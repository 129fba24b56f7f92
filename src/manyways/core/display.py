"""Small tables that print well in a terminal and in a notebook."""

import html
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    """A title, column names and rows. Floats show five significant digits."""

    title: str
    header: list[str]
    rows: list[list[Any]]

    def _cells(self) -> list[list[str]]:
        rows = [self.header, *self.rows]
        return [[f"{v:.5g}" if isinstance(v, float) else str(v) for v in row] for row in rows]

    def __str__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.rjust, row, widths)) for row in cells)
        return "\n".join([self.title, *lines])

    def html(self) -> str:
        """Return the table as HTML, with all text escaped."""
        header, *rows = self._cells()
        lines = [_row(header, "th"), *(_row(row, "td") for row in rows)]
        return f"<table><caption>{html.escape(self.title)}</caption>{''.join(lines)}</table>"


def _row(cells: list[str], tag: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"
