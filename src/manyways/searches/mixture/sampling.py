"""Proposals: each trial draws a component by its share, and does what that component needs."""

import numpy as np

from manyways.core.rows import NOTE_SIZE, POINT
from manyways.core.values import Array
from manyways.numerics.draws import normal, stream, uniform
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture.algebra import add_product, clamp, evaluate, level_at
from manyways.searches.mixture.state import (
    CENTRE,
    NOBODY,
    PROBE,
    PROBING,
    REPEAT,
    SAMPLE,
    SCOUT,
    SCOUTS,
    TESTING,
    VALLEY,
    Record,
    Table,
)

SHUT_SHARE = 0.6  # of its trials that a component keeps where its gate is shut, so it can reopen
WATCH_RETRY = 16  # trials after which a repeat that has not come back is asked for again
GOLDEN = 0.381966  # spreads the points of a valley test evenly, however many there are


@kernel
def draw(
    statuses: Table,
    components: Table,
    means: Array,
    anchors: Array,
    factors: Array,
    gates: Array,
    plan: Array,
    log: Array,
    features: Array,
    key: int,
    pending: int,
    points: Array,
    notes: Array,
) -> None:
    """Fill in a point and a note for each row of context `features`."""
    status = statuses[0]
    size, crowd = points.shape[1], pending + len(points)
    watching = _watching_row(status, key) if means.shape[1] == 1 else NOBODY
    deviation = np.empty(size)
    for row in range(len(points)):
        draws, point, context = (
            stream(status.seed, NOTE_SIZE, key + row),
            points[row],
            features[row],
        )
        slot = _choose(components, gates, context, uniform(draws, size))
        role = _role(components[slot], crowd, uniform(draws, size + 1))
        if row == watching:
            slot, role = status.watched, PROBE if status.exact else REPEAT
        elif slot == SCOUTS:
            role = SCOUT
        component = components[slot]
        detail = float(crowd if role == SCOUT else component.count)
        if role == PROBE:
            detail = status.changed_at
        planned = key + row - status.plan_start

        if role == REPEAT:
            detail = float(component.last)
            for i in range(size):
                point[i] = log[component.last % len(log), POINT + i]
        elif role == SCOUT and 0 <= planned < len(plan):
            for i in range(size):
                point[i] = plan[planned, i]
        else:
            source = anchors if role in (PROBE, VALLEY) else means
            for i in range(size):
                point[i] = clamp(evaluate(source, slot, i, context), 0.0, 1.0)
            if role == VALLEY:
                turn = component.tests + (crowd - 1) * uniform(draws, size + 2)
                detail = 0.05 + 0.9 * ((0.5 - GOLDEN * turn) % 1.0)
                for i in range(size):
                    other = anchors[component.neighbour, 0, i]
                    point[i] += detail * (other - point[i])
            elif role in (SAMPLE, SCOUT):
                for i in range(size):
                    deviation[i] = normal(draws, i)
                add_product(point, factors[slot], deviation)
                for i in range(size):
                    folded = abs((point[i] + 1.0) % 2.0 - 1.0)
                    point[i] = folded if role == SCOUT else clamp(point[i], 0.0, 1.0)

        notes[row, 0], notes[row, 1] = role, component.label
        notes[row, 2], notes[row, 3] = -slot if component.listed else slot, detail


@step
def _watching_row(status: Record, key: int) -> int:
    """Return the row of this ask that repeats an old trial, if the ask is that long."""
    if status.watched == SCOUTS or key >> 40:  # a redraw must differ from what was refused
        return NOBODY
    ahead = status.watch_at - key
    return ahead if ahead >= 0 else ahead % WATCH_RETRY


@step
def _choose(components: Table, gates: Array, context: Array, chance: float) -> int:
    """Draw a slot by its share, which is cut where its gate is shut."""
    chosen, slot, total = SCOUTS, SCOUTS, 0.0
    while slot != NOBODY:
        share = components[slot].share
        if level_at(gates, slot, context) < 0.0:
            share *= SHUT_SHARE
        total += share
        if share > 0.0:
            # One pass: what is left of `chance` after each choice is again uniform.
            odds = share / total
            if chance <= odds:
                chosen, chance = slot, chance / odds
            else:
                chance = (chance - odds) / (1.0 - odds)
        slot = components[slot].next
    return chosen


@step
def _role(component: Record, crowd: int, chance: float) -> int:
    """Return what a trial should do. Of many in flight, only a few are spent on one question."""
    rank = chance * component.share * crowd
    if component.stage == PROBING and rank < 1.0:
        return PROBE
    if component.stage == TESTING and rank < 3.0:
        return VALLEY
    if component.centre_due and (crowd == 1 or rank < 1.0):
        return CENTRE
    return SAMPLE
