"""When past trials ran, from a column of dates or of the numbers that machines keep them as."""

from datetime import datetime, timedelta

import numpy as np

from manyways.core.values import Array
from manyways.tables.cells import BLANKS, is_number, key, moment
from manyways.tables.table import Table

_CLOCK_UNITS = (1.0, 1e3, 1e6, 1e9)  # a second in each unit in which machines count from 1970
# A number outside these spans, which begin in 2000 or so, is more likely a duration.
_SECONDS, _DAYS = (1e9, 1e10), (36_526, 73_051)
_DAY_ZERO = datetime(1899, 12, 30)  # of spreadsheets, in local time


def read_dates(table: Table, column: int, is_named: bool) -> Array | None:
    """Return seconds since 1970, with NaN for empty cells.

    A column called "time" may hold durations, and then gives None unless the user has named it.
    """
    first = next((text for text in table.texts(column) if text.lower() not in BLANKS), "")
    is_dates = is_named or not key(table.names[column]).startswith("time")
    count = float(first.replace(",", ".").replace("−", "-")) if is_number(first) else 0.0
    for unit in _CLOCK_UNITS:
        if _SECONDS[0] <= count / unit < _SECONDS[1]:
            return table.numbers(column, blanks=True) / unit
    if is_dates and _DAYS[0] <= count < _DAYS[1]:
        days = table.numbers(column, blanks=True)
        if not ((days < _DAYS[0]) | (days >= _DAYS[1])).any():
            return np.array([_from_days(day) for day in days.tolist()])
    if is_dates or any(moment(first, day_first=order) for order in (True, False)):
        return table.times(column, blanks=True)
    return None


def _from_days(days: float) -> float:
    return days if days != days else (_DAY_ZERO + timedelta(days)).timestamp()
