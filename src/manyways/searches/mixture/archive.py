"""Which components are peaks of their own: valley tests, merging, listing and coming to rest."""

import math

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.state import (
    CLIMBING,
    FREE,
    NOBODY,
    RESTING,
    TESTING,
    Record,
    Table,
)

TEST_EVERY = 4  # generations between valley tests
TEST_POINTS, FINAL_TEST_POINTS = 2, 5  # without a valley among so many, two peaks are one
# A climb ends when its potential falls below a share of the relief, or of its gap to the leader.
LEADER_TOLERANCE, TIE_TOLERANCE, DRIFT_TOLERANCE = 1e-15, 1e-10, 1e-4
RIVAL_TOLERANCE, OUTSIDER_TOLERANCE = 1e-4, 0.2
RIVALS = 12  # so many better peaks make one an outsider
SHRUNK = 0.3  # of its widest spread: a climb that is wider than this has yet to find its top
PATIENCE = 12  # generations without improvement that end a climb, and one more for each parameter
CALM_GENERATIONS = 4  # in a row, at the limit set by noise, that show convergence
SLOW_CLIMB = 60  # trials, and 8 more for each parameter, after which a distinct climb is listed
RIDGE_SPACING = 0.1  # equally good peaks this far apart are both kept, even with no valley


@step
def present_reward(status: Record, component: Record) -> float:
    """Return a component's reward, carried forward along its trend."""
    return component.reward + component.trend * (status.now - component.tick)


@step
def standing(status: Record, component: Record) -> float:
    """Return the reward that a component can be relied on for."""
    return present_reward(status, component) - 2.0 * component.error


@step
def judge_step(status: Record, components: Table, means: Array, anchors: Array, slot: int) -> None:
    """See whether a component has converged, and start a valley test if one is due."""
    component = components[slot]
    size = means.shape[2]
    component.stepped = False
    if status.exact:
        component.ripe = _converged(status, components, slot, size)
        if (
            component.ripe
            and component.idle > 2
            and not _holds_anchor(component, means, anchors, slot)
        ):
            component.ripe = False
    else:
        component.ripe = component.calm >= CALM_GENERATIONS

    final = component.ripe and (status.exact or not component.listed)
    if final or (component.generation >= component.test_at and not component.bold):
        component.test_at = component.generation + TEST_EVERY * (1 + component.listed)
        component.neighbour = _nearest_better(status, components, anchors, slot)
        if component.neighbour == NOBODY:
            _confirm(status, component, size)
        else:
            component.stage, component.tests, component.valley = TESTING, 0, False


@step
def judge_test(status: Record, components: Table, anchors: Array, slot: int) -> None:
    """End a valley test that has its answer. Of two components on one peak, the better stays."""
    component = components[slot]
    other = components[component.neighbour]
    if other.stage == FREE or standing(status, other) < standing(status, component):
        component.stage, component.test_at = CLIMBING, component.generation + 1
        return
    if component.valley:
        _confirm(status, component, anchors.shape[2])
        return
    distance = math.sqrt(_separation(anchors, slot, component.neighbour))
    settled = component.ripe or component.listed
    overlap = settled and distance < min(component.size, other.size)
    if not overlap and component.tests < (FINAL_TEST_POINTS if settled else TEST_POINTS):
        return
    slack = 3.0 * (component.error + other.error) + 1e-6 * status.relief
    tied = other.reward - component.reward <= slack < 0.05 * status.relief
    if component.ripe and tied and distance > RIDGE_SPACING + 3.0 * component.size:
        _confirm(status, component, anchors.shape[2])
        return
    if component.label < other.label and (component.listed or not other.listed):
        other.label = component.label
    component.stage = FREE


@step
def _confirm(status: Record, component: Record, size: int) -> None:
    """Let a component go on that shares its peak with no better one."""
    component.listed |= component.ripe or (component.count > SLOW_CLIMB + 8 * size and size > 3)
    component.stage = RESTING if component.ripe and status.exact else CLIMBING


@step
def _converged(status: Record, components: Table, slot: int, size: int) -> bool:
    """Say whether more trials would gain too little, given how far behind the component is."""
    component = components[slot]
    if component.idle > PATIENCE + size or component.calm >= CALM_GENERATIONS:
        return True
    if component.size > SHRUNK * component.widest:
        return False
    better = 0
    for other in range(1, status.used):
        rival = components[other]
        better += rival.stage != FREE and rival.listed and rival.reward > component.reward
    gap = components[status.leader].reward - component.reward
    share = (
        LEADER_TOLERANCE if better == 0 and not _has_peaks(status, components) else TIE_TOLERANCE
    )
    if status.drifts:
        share = DRIFT_TOLERANCE
    tolerance = share * status.relief + 4e-16 * abs(component.reward)
    lenience = OUTSIDER_TOLERANCE if better >= RIVALS else RIVAL_TOLERANCE
    return component.potential <= max(tolerance, lenience * gap)


@step
def _has_peaks(status: Record, components: Table) -> bool:
    """Say whether a resting peak is as good as the leader, to the precision that ties need."""
    least = components[status.leader].reward - TIE_TOLERANCE * status.relief
    for other in range(1, status.used):
        if components[other].stage == RESTING and components[other].reward >= least:
            return True
    return False


@step
def _holds_anchor(component: Record, means: Array, anchors: Array, slot: int) -> bool:
    """Say whether the climb ended at its best point. If it strayed, send it back there once."""
    size = means.shape[2]
    distance = 0.0
    for i in range(size):
        distance += (means[slot, 0, i] - anchors[slot, 0, i]) ** 2
    if distance <= 25.0 * size * component.size**2:
        return True
    for i in range(size):
        means[slot, 0, i] = anchors[slot, 0, i]
    component.idle, component.calm = 0, 0
    return False


@step
def _nearest_better(status: Record, components: Table, anchors: Array, slot: int) -> int:
    nearest, least = NOBODY, math.inf
    own = standing(status, components[slot])
    for other in range(1, status.used):
        rival = components[other]
        if other != slot and rival.stage >= TESTING and standing(status, rival) >= own:
            distance = _separation(anchors, slot, other)
            if distance < least:
                nearest, least = other, distance
    return nearest


@step
def _separation(anchors: Array, slot: int, other: int) -> float:
    """Return the squared distance between two anchors, in the central context."""
    total = 0.0
    for i in range(anchors.shape[2]):
        total += (anchors[slot, 0, i] - anchors[other, 0, i]) ** 2
    return total
