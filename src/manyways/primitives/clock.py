"""Find the time column of a recording, and turn it into seconds from 0."""

import re

import numpy as np

from manyways.core.errors import InputError
from manyways.core.values import Array, Mask, positive, show
from manyways.tables.cells import key, split_unit
from manyways.tables.table import Table

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "[uμµ]s|usecs?|micros|microseconds?",
    "ns": "ns|nsecs?|nanos|nanosecs?|nanoseconds?",
}
_ANY_UNIT = "|".join(_SPELLINGS.values())
_TIME_NAME = re.compile(
    rf"((.*[._/])?(time|times|time_?stamps?|stamp|date_?time|elapsed|clock)|t)([._/]?({_ANY_UNIT}))?"
    r"|secs?|seconds|nsecs|nanosec|millis|micros|time_from_start|zeit|temps|tiempo|tempo|tijd"
)
_SINCE_1970 = (6e8, 4.2e9)  # seconds, from 1989 to 2103
_USUAL_STEP = (1e-5, 10.0)  # seconds between the samples of a recording
_LONGEST_COUNT = 100  # seconds; a longer run of whole steps is more likely ticks of another unit
# A pause in the samples is a gap if it is this many usual steps, and also this share of the whole
# or this many seconds. Less would refuse the jitter of a busy logger.
GAP_STEPS, GAP_SHARE, GAP_SECONDS = 12, 0.05, 0.5
_MOST_REPEATS = 0.1  # the share of rows that may repeat a stamp, as when a message comes twice


def time_columns(table: Table) -> list[int]:
    """Return the columns named as times, or else in a unit of time, the likeliest first."""
    keys = {column: key(name) for column, name in enumerate(table.names)}
    found = [column for column, name in keys.items() if _TIME_NAME.fullmatch(name)]
    units = {column: split_unit(name)[1] for column, name in enumerate(table.names)}
    found = found or [column for column, unit in units.items() if re.fullmatch(_ANY_UNIT, unit)]
    # A ROS header says when a sample was taken. A lone "T" may well be a temperature.
    return sorted(found, key=lambda c: ("header" not in keys[c], table.names[c] == "T"))


def seconds(table: Table, columns: list[int], unit: str | None) -> Array:
    """Return the seconds since the first row, by the first of `columns` that keeps time."""
    if unit is not None and unit not in tuple(UNITS):
        raise InputError(f"time_unit is {show(unit)}; use one of {', '.join(UNITS)}")
    readings = []
    for column in columns:
        readings.append(_read(table, column, columns, unit))
        if (np.diff(readings[-1]) > 0).all():
            return readings[-1]
    return max(readings, key=lambda time: np.count_nonzero(np.diff(time) > 0))


def usable_rows(table: Table, time: Array, max_gap: float | None) -> Mask:
    """Refuse times that go back or leave a gap, and mark the rows that do not repeat a stamp."""
    steps = np.diff(time)
    for row in np.flatnonzero(steps < 0).tolist():
        raise InputError(
            f"{table.where(row + 1)}: the time goes back by {-steps[row]:.3g} s; "
            "sort the rows, or split the file where a new recording starts"
        )
    if np.mean(steps == 0) > _MOST_REPEATS:
        raise InputError(
            f"{table.where(int(np.argmin(steps)) + 1)}: the time repeats, here and on many other "
            "lines; save it with more digits, or give the step as dt="
        )
    longest = max(GAP_STEPS * float(np.median(steps)), min(GAP_SHARE * time[-1], GAP_SECONDS))
    longest = longest if max_gap is None else positive(max_gap, "max_gap")
    for row in np.flatnonzero(steps > longest).tolist():
        raise InputError(
            f"{table.where(row + 1)}: there is a gap of {steps[row]:.3g} s before this line; "
            f"record again, or bridge it with max_gap={1.1 * steps.max():.3g}"
        )
    return np.r_[True, steps > 0]


def _read(table: Table, column: int, others: list[int], unit: str | None) -> Array:
    if not table.has_numbers(column):
        stamps = table.times(column, dated=False)
        return stamps - stamps[0]
    stamps = table.numbers(column)
    time = (stamps - stamps[0]) * UNITS[unit or _unit(table, column, stamps)]
    if table.names and (stem := re.fullmatch("(.*)secs?", key(table.names[column]))):
        for other in others:  # ROS splits a stamp into whole seconds and nanoseconds
            if re.fullmatch(f"{re.escape(stem[1])}n(ano)?secs?", key(table.names[other])):
                fraction = table.numbers(other)
                time += (fraction - fraction[0]) * UNITS["ns"]
    return time


def _unit(table: Table, column: int, stamps: Array) -> str:
    """Take the unit from the column's name, or else from the size of the stamps and steps."""
    name = table.names[column] if table.names else ""
    named = _TIME_NAME.fullmatch(key(name))
    written = split_unit(name)[1].lower() or (named and (named[5] or named[0])) or ""
    for unit, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, written):
            return unit

    step, whole = float(np.median(np.abs(np.diff(stamps)))), (stamps == np.rint(stamps)).all()
    plausible = [u for u in UNITS if _USUAL_STEP[0] <= step * UNITS[u] <= _USUAL_STEP[1]]
    for unit in plausible:
        if _SINCE_1970[0] < stamps[0] * UNITS[unit] < _SINCE_1970[1]:
            return unit
    if "ns" in plausible and whole and name.lower().startswith(("%time", "field.")):
        return "ns"  # `rostopic echo -p` under a simulated clock
    if not split_unit(name)[1] and (step < 1 or np.ptp(stamps) <= _LONGEST_COUNT):
        return "s"
    raise InputError(
        f"{table.where(1, column)}: the time rises by about {step:g} a row, in an unknown unit; "
        f"give time_unit= as one of {', '.join(UNITS)}"
    )
