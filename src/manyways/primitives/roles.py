"""What the columns of a recording hold, judged by their names and their values."""

import re

import numpy as np
from scipy.integrate import cumulative_trapezoid

from manyways.core.errors import InputError
from manyways.core.values import Array, show
from manyways.tables.cells import BLANKS, key, moment, split_unit, time_of_day
from manyways.tables.table import Table

_QUATERNION_STEM = re.compile(r"(.*[._/])?(q|quat|quaternion)[._/]?")
_ROTATION_STEM = re.compile(r".*(ori|orient|orientation|rot|rotation)[._/]?")
_COUNTER = re.compile(
    r"(.*[._/])?(|#|id|index|idx|seq|frame|sample|step|row|unnamed:_0)|.*header.*"
)
_NOT_A_POSITION = re.compile(
    r"(.*[._/])?(vel|velocity|velocities|speed|twist|acc|accel|acceleration|qdd?|d?dq|qvel|qacc"
    r"|d?dot|dt|effort|force|torque|tau|wrench)([._/\d\[].*|[xyz])?"
)
_NOT_A_POSITION_UNIT = re.compile(r".+/\s?(s|sec|min)(\^?2|²)?|.+ s\^?-[12]|rpm|N|N.?m|m?A")
# "vx" beside "x" is a velocity. With no such partner, "a1" may be a robot's first axis.
_SHORT_POSITION = re.compile(r"(p|q|x|j|pos|position|joint|theta)?[._]?(?P<axis>[xyz]|\d+)")
_SHORT_RATE = re.compile(
    r"([vawf]|dd?|d?dtheta|omega)_?(?P<axis>[xyz]|\d+)|(?P<dotted>[xyz])_?(d?dot|dd?)"
)
_LIKE_A_NUMBER = re.compile(r"[(\[]?[-+−]?[.,]?\d+[.,]\d.*")  # "0.5 mm", "(0.5)", "[0.5, 1]"
_UNIT_LENGTH = 0.01  # how close to 1 the length of four columns lies if they are a quaternion
_SAME_CURVE = 0.05  # the relative error within which one column is another's integral
_COMPARED_ROWS = 200


def movement(table: Table, clocks: list[int]) -> list[int]:
    """Return the columns of values that are not times, counters, derivatives or forces."""
    names = [_words(name) for name in table.names]
    axes = {found["axis"] for found in map(_SHORT_POSITION.fullmatch, names) if found}

    def is_movement(column: int) -> bool:
        name, unit = names[column], split_unit(table.names[column])[1]
        short = _SHORT_RATE.fullmatch(name)
        is_rate = short and (short["axis"] or short["dotted"]) in axes
        if is_rate or _NOT_A_POSITION.fullmatch(name) or _NOT_A_POSITION_UNIT.fullmatch(unit):
            return False
        if column in clocks:
            return False
        if not table.has_numbers(column):
            return _should_hold_numbers(name, table.texts(column)[0])
        return not _COUNTER.fullmatch(name) or bool((table.numbers(column) % 1).any())

    found = list(filter(is_movement, range(table.width)))
    families = {re.sub(r"_\d$", "_*", key(table.names[column])) for column in found}
    logged = sorted(name for name in families if re.fullmatch(r"(actual|target)_\w+_\*", name))
    if len(logged) > 1 or (logged and len(families) > 1):  # a UR controller's log
        raise InputError(
            f"{table.path} logs several quantities: {show(sorted(families))}; "
            f"say which columns to use, as in columns={logged[0]!r}"
        )
    return found


def quaternion(table: Table, chosen: list[int]) -> list[int]:
    """Return the columns for w, x, y and z, if the names show a quaternion."""
    stems: dict[str, dict[str, int]] = {}
    for column in chosen if table.names else ():
        name = _words(re.sub(r" ?\[([wxyz\d]?)\]$", r"\1", table.names[column]))
        name = re.sub(r"^([wxyz])[._](.*[^wxyz\d])$", r"\2_\1", name)  # "w_quat" is "quat_w"
        stems.setdefault(name[:-1], {})[name[-1:]] = column

    found = []
    for stem, parts in stems.items():
        declared = _QUATERNION_STEM.fullmatch(stem)
        if parts.keys() >= set("wxyz"):
            columns = [parts[part] for part in "wxyz"]
            found += [columns] if declared or _mostly_unit(table, columns) else []
        elif len(parts) == 4 and (declared or _ROTATION_STEM.fullmatch(stem)):
            if _mostly_unit(table, list(parts.values())):
                raise _order_unknown(table, list(parts.values()))
        elif declared and parts.keys() & set("wxyz"):
            missing = [stem + part for part in "wxyz" if part not in parts]
            raise InputError(
                f"{table.path} has a quaternion that lacks {missing}; "
                "use all four parts, and name them with quaternion= if need be"
            )
    if len(found) > 1:
        firsts = [table.names[columns[0]] for columns in found]
        raise InputError(f"{table.path} has quaternions at {firsts}; choose one with columns=")
    return found[0] if found else []


def refuse_rates(table: Table, time: Array, values: Array, names: list[str]) -> None:
    """Refuse columns that are the derivatives of others, whatever they are called.

    One such pair is let through, as it may be a circle: a cosine is the derivative of a sine.
    """
    rows = slice(None, None, len(time) // _COMPARED_ROWS + 1)
    paths = values[rows] - values[0]
    sums = cumulative_trapezoid(values, time, axis=0, initial=0)[rows]
    sizes = np.sum(paths**2, axis=0)[:, None]
    misfits = sizes - 2 * paths.T @ sums + np.sum(sums**2, axis=0)
    is_rate = np.triu(misfits < _SAME_CURVE**2 * sizes, 1).any(axis=0) & paths.any(axis=0)
    if is_rate.sum() > 1:
        rates, others = (np.array(names)[mask].tolist() for mask in (is_rate, ~is_rate))
        raise InputError(
            f"{table.path} has columns {show(rates)} that are the velocities or accelerations of "
            f"others; say which columns to use, as in columns={show(others)}"
        )


def _words(name: str) -> str:
    """Return a name in lower case with no unit, so that "jointVel [rad/s]" is "joint_vel"."""
    return key(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", name))


def _should_hold_numbers(name: str, first: str) -> bool:
    """Tell a position that cannot be read, and so must not go missing unseen, from a label."""
    if first.lower() in BLANKS:
        return bool(_SHORT_POSITION.fullmatch(name))
    is_time = moment(first, day_first=True) is not None or time_of_day(first) is not None
    return not is_time and bool(_LIKE_A_NUMBER.fullmatch(first))


def _order_unknown(table: Table, columns: list[int]) -> InputError:
    example = dict(zip("wxyz", (table.names[column] for column in columns), strict=True))
    return InputError(
        f"{table.path} has a quaternion whose names do not say which part is the scalar; "
        f"say so, as in quaternion={example}"
    )


def _mostly_unit(table: Table, columns: list[int]) -> bool:
    lengths = np.linalg.norm([table.numbers(column) for column in columns], axis=0)
    return bool(np.mean(np.abs(lengths - 1) < _UNIT_LENGTH) > 0.9)
