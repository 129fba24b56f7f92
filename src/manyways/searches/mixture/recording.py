"""Results: each row is logged, and credited to the component or the question that it served."""

import math

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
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
    QUICK,
    REPEAT,
    RESTING,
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
AS_ASKED = 1e-15  # how far a trip through the user's units may move a point
MOST_STRANGE = 8  # more rows than this in one update, that this state did not ask for, are adopted
# What `record` says: nothing is due, a review is, or the rows must be adopted and were not taken.
QUIET, REVIEW, BACKLOG = range(3)


@kernel
def record(
    statuses: Table,
    components: Table,
    anchors: Array,
    log: Array,
    rows: Array,
    most_strange: int,
) -> int:
    """Take in finished rows, unless more than `most_strange` cannot have come from this state."""
    status = statuses[0]
    if _count_strange(status, components, rows) > most_strange:
        return BACKLOG
    size, due = anchors.shape[2], False
    status.crowd = max(status.crowd, float(len(rows)))
    for index in range(len(rows)):
        row = rows[index]
        reward = row[REWARD]
        status.now = max(status.now, row[TICK])
        status.failures += math.isnan(reward)
        slot = _owner(status, components, row)
        role = SCOUT if slot == SCOUTS else int(row[ROLE])
        component = components[slot]
        # The leader's own climb earns the patient ones nothing.
        status.credit[component.kind] -= slot != status.leader or component.kind != QUICK

        if role == REPEAT:
            earlier = log[int(row[DETAIL]) % len(log)]
            if _gap(row, earlier[POINT:], size) < component.size and not status.exact:
                drift = component.trend * (row[TICK] - earlier[TICK])
                compare_repeat(status, component, reward - earlier[REWARD], drift)
                due |= status.changed
        elif role == PROBE:
            due = True
            _take_probe(status, component, row, _gap(row, anchors[slot, 0], size) < AS_ASKED)
        elif role == VALLEY and component.stage == TESTING:
            due = True
            component.tests += 1
            component.valley |= not reward >= _pass_height(status, component, row)

        own = role in (SAMPLE, CENTRE) and component.stage != PROBING
        own = own and component.since <= row[DETAIL] <= component.count
        if own:
            component.lag += 0.2 * (component.count - row[DETAIL] - component.lag)
            component.centre_due &= role != CENTRE
            due |= status.exact and status.repeats == 0  # so that there is soon a trial to repeat
            if status.exact and reward > component.reward:
                component.reward, component.idle = reward, 0
                for i in range(size):
                    anchors[slot, 0, i] = row[POINT + i]
        elif role == SCOUT and status.exact and reward > _record(status, components, log):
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
        if role == SCOUT and row[ROLE] == SCOUT:
            status.crowd += 0.2 * (row[DETAIL] - status.crowd)
    outdated = status.now >= status.plan_end or status.failures >= status.plan_failures
    return REVIEW if due or (outdated and components[SCOUTS].share > 0.0) else QUIET


@step
def _count_strange(status: Record, components: Table, rows: Array) -> int:
    """Count the rows that have no note of ours, or one from a later state than this."""
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        if not SAMPLE <= row[ROLE] <= SCOUT or row[LABEL] >= status.labels:
            count += 1
        elif row[ROLE] <= CENTRE:
            slot = _owner(status, components, row)
            count += slot != SCOUTS and row[DETAIL] > components[slot].count
    return count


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
        return components[status.leader].reward + ROUNDING * status.relief
    return log[status.upstart % len(log), REWARD]


@step
def _gap(row: Array, point: Array, size: int) -> float:
    """Return how far from `point` the row ran, along the axis where that is furthest."""
    gap = 0.0
    for i in range(size):
        gap = max(gap, abs(row[POINT + i] - point[i]))
    return gap


@step
def _take_probe(status: Record, component: Record, row: Array, ran_as_asked: bool) -> None:
    """Learn the reward at a component's anchor anew."""
    reward = -math.inf if math.isnan(row[REWARD]) else row[REWARD]
    if component.stage == PROBING and component.ripe:
        component.stage = RESTING
    elif component.stage == PROBING:
        component.stage, component.error = CLIMBING, status.noise
        component.reward = component.fallen = reward
        if not ran_as_asked:
            component.reward = -math.inf
    elif not (ran_as_asked or component.stage == RESTING):
        return  # its anchor may have moved on. A resting one's has not, so the rig itself is noisy
    elif status.exact and reward > -math.inf and row[DETAIL] == status.changed_at:
        compare_probe(status, reward - component.reward, reward)
        component.fallen += reward - component.reward
        component.reward = reward


@step
def _pass_height(status: Record, component: Record, row: Array) -> float:
    """Return the reward below which this point of a valley test shows two distinct peaks."""
    height = min(component.foot, component.head)
    if not component.ripe:
        height += CHORD * row[DETAIL] * (component.head - height)
    error = math.sqrt(status.noise**2 + component.error**2)
    return height - VALLEY_ERRORS * error - ROUNDING * status.relief
