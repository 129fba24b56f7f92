"""Results: each row is logged, and credited to the component or the question that it served."""

import math

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture.algebra import level_at
from manyways.searches.mixture.state import (
    CENTRE,
    CLIMBING,
    DETAIL,
    LABEL,
    NOBODY,
    PREVIOUS,
    PROBE,
    PROBING,
    QUEUED,
    REPEAT,
    ROLE,
    SAMPLE,
    SCOUT,
    SCOUTS,
    SLOT,
    TESTING,
    VALLEY,
    Record,
    Table,
)
from manyways.searches.mixture.watching import compare_probe, compare_repeat

# While a component still climbs, a dip this far towards the chord between the two peaks counts as
# a valley. Zero would drop seeds that lie below the pass, and one would keep every convex flank.
CHORD = 0.5
VALLEY_ERRORS = 2.5  # standard errors by which a valley must dip
ROUNDING = 1e-9  # of the relief: a smaller dip is no valley


@kernel
def record(
    statuses: Table, components: Table, anchors: Array, levels: Array, log: Array, rows: Array
) -> bool:
    """Take in finished rows. Say whether anything now calls for a review."""
    status = statuses[0]
    size = anchors.shape[2]
    due = False
    for index in range(len(rows)):
        row = rows[index]
        reward = row[REWARD]
        status.now = max(status.now, row[TICK])
        status.failures += math.isnan(reward)
        slot = _owner(status, components, row)
        role = SCOUT if slot == SCOUTS else int(row[ROLE])
        component = components[slot]

        if role == REPEAT:
            earlier = log[int(row[DETAIL]) % len(log)]
            if _same_point(row, earlier[POINT:], size):
                compare_repeat(status, reward - earlier[REWARD])
        elif role == PROBE:
            due = True
            if _same_point(row, anchors[slot, 0], size):
                _take_probe(status, component, row)
                levels[slot, 0] = component.reward
            elif component.stage == PROBING:
                component.stage = CLIMBING
        elif role == VALLEY and component.stage == TESTING:
            due = True
            component.tests += 1
            component.valley |= not reward >= _pass_height(status, components, levels, slot, row)

        own = role in (SAMPLE, CENTRE) and component.stage != PROBING
        own = own and component.since <= row[DETAIL] <= component.count
        if own:
            component.lag += 0.2 * (component.count - row[DETAIL] - component.lag)
            component.centre_due &= role != CENTRE
            if status.exact and reward > component.reward:
                component.reward = levels[slot, 0] = reward
                component.tick, component.idle = row[TICK], 0
                for i in range(size):
                    anchors[slot, 0, i] = row[POINT + i]
        elif role in (SCOUT, VALLEY) and status.exact and reward > _record(status, components, log):
            status.upstart, due = status.seen, True

        entry = log[status.seen % len(log)]
        for column in range(len(row)):
            entry[column] = row[column]
        entry[ROLE] = role
        if own or role == SCOUT:
            entry[PREVIOUS], component.last = component.last, status.seen
            component.count += 1
            component.fresh += 1
            due |= component.fresh >= component.population
        status.seen += 1
        status.crowd += 0.1 * (max(len(rows), status.seen - row[TICK]) - status.crowd)
    outdated = status.now >= status.plan_end and components[SCOUTS].share > 0.0
    return due or outdated or status.failures >= status.plan_failures


@step
def _owner(status: Record, components: Table, row: Array) -> int:
    """Return the slot that asked for this row. Any other row is as good as a scout's."""
    if not (SAMPLE <= row[ROLE] < SCOUT and abs(row[SLOT]) < status.used):
        return SCOUTS
    slot = int(abs(row[SLOT]))
    alive = components[slot].stage > QUEUED and components[slot].label == row[LABEL]
    return slot if alive else SCOUTS


@step
def _record(status: Record, components: Table, log: Array) -> float:
    """Return the best reward known."""
    if status.upstart == NOBODY:
        return components[status.leader].reward
    return log[status.upstart % len(log), REWARD]


@step
def _same_point(row: Array, point: Array, size: int) -> bool:
    """Say whether the row ran `point`, but for the rounding of a trip through the user's units."""
    gap = 0.0
    for i in range(size):
        gap = max(gap, abs(row[POINT + i] - point[i]))
    return gap < 1e-15


@step
def _take_probe(status: Record, component: Record, row: Array) -> None:
    """Learn the reward at a component's anchor anew."""
    reward = -math.inf if math.isnan(row[REWARD]) else row[REWARD]
    if component.stage == PROBING:
        component.stage = CLIMBING
        component.error = status.noise
    elif status.exact and reward > -math.inf:
        compare_probe(status, reward - component.reward, reward)
    else:
        return
    component.reward, component.tick = reward, row[TICK]


@step
def _pass_height(status: Record, components: Table, levels: Array, slot: int, row: Array) -> float:
    """Return the reward below which this point of a valley test shows two distinct peaks."""
    component, other = components[slot], components[components[slot].neighbour]
    here = level_at(levels, slot, row) + component.trend * (row[TICK] - component.tick)
    there = level_at(levels, component.neighbour, row) + other.trend * (row[TICK] - other.tick)
    height = min(here, there)
    if not (component.ripe or component.listed):
        height += CHORD * row[DETAIL] * max(there - here, 0.0)
    noise = max(status.noise, component.noise)
    error = math.sqrt(noise**2 + component.error**2)
    return height - VALLEY_ERRORS * error - ROUNDING * status.relief
