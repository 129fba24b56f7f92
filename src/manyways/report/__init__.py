"""A study as one self-contained HTML page."""

from manyways.core.errors import needs_extra

with needs_extra("plot"):
    from manyways.report.page import render, write_report

__all__ = ["render", "write_report"]
