"""What the text of one cell means: a name, a unit, a number or a date."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime

BLANKS = frozenset(["", "nan", "na", "n/a", "none", "null", "-"])
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+−]?\d+)?")
_GROUPED = re.compile(
    r"[-+−]?[1-9]\d{0,2}(?:([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+"
    r"|([\u00a0\u202f'’])\d{3}(?:\2\d{3})*(?:[.,]\d+)?)"
)
_UNIT_AFTER_NAME = re.compile(r"(?<=\S)\s?[(\[]\s?(?!\d+[)\]])([^()\[\]]+)[)\]]$")
_BARE_UNIT = re.compile(
    r"[(\[].*[)\]]|([mµμunck]?(s|sec|m|g|n|nm)|rad|deg|°[cf]?|in|%|-|units?)(/\w+\^?2?)?",
    re.IGNORECASE,
)
_DAY_AND_CLOCK = re.compile(r"(.{6,20}?)(?:[ T,]+(\d\d?:\d\d.*))?")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%H:%M:%S,%f", "%I:%M:%S %p", "%I:%M %p")


def is_number(text: str) -> bool:
    """Say whether `text` spells a number, with a decimal point or a decimal comma."""
    return NUMBER.fullmatch(text) is not None


def ungrouped(text: str) -> str:
    """Drop thousands separators that cannot be decimal marks, as in "1,204.5" or "1 204,5"."""
    found = _GROUPED.fullmatch(text)
    return text.replace(found[1] or found[2], "") if found else text


def is_unit(text: str) -> bool:
    """Say whether `text` could stand in a row of units."""
    return _BARE_UNIT.fullmatch(text) is not None


def split_unit(name: str) -> tuple[str, str]:
    """Split "time (ms)" into its name and unit. An index, as in "w[0]", is not a unit."""
    found = _UNIT_AFTER_NAME.search(name)
    return (name[: found.start()].strip(), found[1].strip()) if found else (name, "")


def key(name: str) -> str:
    """Return `name` without what people vary freely: case, spacing, a unit, a comment mark."""
    plain = unicodedata.normalize("NFKC", split_unit(name.strip())[0]).casefold()
    return re.sub(r"[\s_-]+", "_", plain.lstrip("#% ")) or plain


def moment(text: str, *, day_first: bool) -> float | None:
    """Return a date, with any time of day, in seconds since 1970. With no zone it is local time."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text).timestamp()
    if parts := _DAY_AND_CLOCK.fullmatch(text):
        day = _parse(parts[1], (*_DAYS, "%d/%m/%Y" if day_first else "%m/%d/%Y"))
        clock = _parse(parts[2] or "0:00", _CLOCKS)
        if day and clock:
            with suppress(ValueError, OverflowError, OSError):
                return datetime.combine(day, clock.time()).timestamp()
    return None


def time_of_day(text: str) -> float | None:
    """Return a time with no date, such as 14:03:07.25, in seconds since midnight."""
    clock = _parse(text, _CLOCKS)
    return None if clock is None else (clock - datetime(1900, 1, 1)).total_seconds()


def _parse(text: str, formats: tuple[str, ...]) -> datetime | None:
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return None
