"""Which components are peaks of their own: valley tests, merging, listing and coming to rest."""

import math

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.standing import nearest, present_reward, separation, standing
from manyways.searches.mixture.state import (
    CLIMBING,
    FREE,
    NOBODY,
    PROBING,
    QUEUED,
    QUICK,
    RESTING,
    TESTING,
    Record,
    Table,
)

TEST_EVERY = 4.0  # generations: more often drops a duplicate sooner, and costs more tests
# Without a valley among so many points, two peaks are one: during a climb, and at its end.
TEST_POINTS = 2.0
FINAL_TEST_POINTS = 5.0
NEAR = 0.15  # along a typical axis: a patient climb is tested once it is this close to a peak
TIE = 1e-6  # of the relief: rewards this close are equally good
RIDGE_SPACING = 0.1  # equally good peaks this far apart are both kept, even with no valley


@step
def challenge(status: Record, components: Table, anchors: Array, slot: int) -> None:
    """Start a test for a valley between a component and the nearest better one."""
    component = components[slot]
    component.test_at = component.generation + int(TEST_EVERY)
    bar = standing(status, component)
    if slot == status.leader and not status.exact:
        bar = math.inf  # whatever seems better has yet to prove it
    elif not component.ripe:
        bar = max(bar, component.bar)
    neighbour = nearest(status, components, anchors, slot, bar)
    if neighbour != NOBODY and component.kind != QUICK and not component.ripe:
        # From afar, almost any line to a good peak leads uphill, wherever the climb is bound.
        is_far = separation(anchors, slot, neighbour) > NEAR**2 * anchors.shape[2]
        neighbour = NOBODY if is_far else neighbour
    if neighbour == NOBODY:
        component.isolation = math.inf
        _confirm(status, components, anchors, slot)
    else:
        _begin_test(status, components, anchors, slot, neighbour)


@step
def _begin_test(status: Record, components: Table, anchors: Array, slot: int, other: int) -> None:
    component = components[slot]
    component.stage, component.tests, component.valley = TESTING, 0, False
    component.neighbour, component.isolation = other, separation(anchors, slot, other)
    component.foot = present_reward(status, component)
    component.head = present_reward(status, components[other])


@step
def judge_test(status: Record, components: Table, anchors: Array, slot: int) -> None:
    """End a valley test that has its answer. Of two components on one peak, one stays."""
    component = components[slot]
    other, distance = components[component.neighbour], math.sqrt(component.isolation)
    if other.stage <= QUEUED:
        component.stage, component.test_at = CLIMBING, component.generation + 1
        return
    close = status.exact and component.ripe and distance < component.size + other.size
    needed = FINAL_TEST_POINTS if component.ripe else TEST_POINTS
    if not (component.valley or close) and component.tests < needed:
        return
    slack = 3.0 * (component.error + other.error) + TIE * status.relief
    tied = other.reward - component.reward <= slack < 0.05 * status.relief
    on_plain = status.exact and component.calm > 0
    if component.valley or (component.ripe and tied and distance > RIDGE_SPACING and not on_plain):
        _confirm(status, components, anchors, slot)
        return

    # The longer climb knows more of the peak's shape, so it goes on, from the better point.
    is_longer = component.count > other.count and not (component.ripe or other.listed)
    stays = (is_longer and status.exact) or standing(status, component) > standing(status, other)
    kept, gone = (slot, component.neighbour) if stays else (component.neighbour, slot)
    component.stage = CLIMBING
    if status.exact and components[gone].reward > components[kept].reward:
        components[kept].reward = components[gone].reward
        for i in range(anchors.shape[2]):
            anchors[kept, 0, i] = anchors[gone, 0, i]
    same_top = distance < RIDGE_SPACING or not (other.listed or component.listed)
    merge(status, components, gone, kept, same_top)


@step
def merge(status: Record, components: Table, slot: int, into: int, same_top: bool) -> None:
    """Retire a component. If it was on the same top and was known first, its label lives on."""
    gone, kept = components[slot], components[into]
    if same_top and gone.label < kept.label and (gone.listed or not kept.listed):
        kept.label = gone.label
        kept.listed |= gone.listed
    gone.stage = FREE
    if slot == status.leader:
        status.leader = into


@step
def _confirm(status: Record, components: Table, anchors: Array, slot: int) -> None:
    """Let a component go on that shares its peak with no better one, and list it if it is ripe."""
    component, is_new = components[slot], not components[slot].listed
    component.stage = CLIMBING
    component.listed |= component.ripe
    if not (component.ripe and status.exact):
        return
    # One last trial of its top puts the listing in the study's log, for a rebuilt state to find.
    component.stage = PROBING if is_new else RESTING
    gap = components[status.leader].reward - component.reward
    status.finds += is_new and component.kind == QUICK and gap <= TIE * status.relief

    # A lower neighbour may have stopped short on the way up this very peak.
    lower, least = NOBODY, math.inf
    for other in range(1, status.used):
        if components[other].stage == RESTING and components[other].reward < component.reward:
            distance = separation(anchors, slot, other)
            if distance < min(least, components[other].isolation):
                lower, least = other, distance
    if lower != NOBODY:
        _begin_test(status, components, anchors, lower, slot)
