"""After a step: whether a climb has found its top, should be tested, or should be given up."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import dot, solve_lower
from manyways.searches.mixture.archive import RIDGE_SPACING, TIE, challenge, merge
from manyways.searches.mixture.standing import nearest, separation
from manyways.searches.mixture.state import FREE, NOBODY, QUICK, UNFITTED, Record, Table

# On exact rewards, a climb ends when its potential falls below a share of the relief,
LEADER_TOLERANCE = 1e-16
TIE_TOLERANCE = 3e-10  # where other peaks are as good
DRIFT_TOLERANCE = 1e-4  # where the peak will soon have moved
# or below a share of its gap to the leader:
RIVAL_TOLERANCE = 1e-4
PATIENT_TOLERANCE = 0.01  # for a patient climb, and under drift
OUTSIDER_TOLERANCE = 0.3  # behind RIVALS better peaks, until there are trials to spare
RIVALS = 4.0
SHRUNK = 0.3  # of its widest spread: a climb that is wider than this has yet to find its top
PATIENCE = 15.0  # generations without improvement that end a climb, and two for each parameter

SETTLED = 3  # generations in a row that show a peak, or a plain
HOPELESS = 15.0  # generations in a row that show no peak through the noise
LONG_CLIMB = 60  # generations after which a noisy climb is taken to have settled
CONTEXT_PATIENCE = 30.0  # generations in which a way must be listed, as it takes no valley tests
OVERLAP = 2.0  # in sample distances: noisy components this close are one


@step
def judge_exact(status: Record, components: Table, means: Array, anchors: Array, slot: int) -> None:
    """See whether a climb on exact rewards has converged, and test it if it has or is due."""
    component = components[slot]
    component.ripe = _converged(status, components, slot, means.shape[2])
    if component.ripe and not component.calm:
        component.ripe = _holds_anchor(component, means[slot, 0], anchors[slot, 0])
    if component.ripe or (component.generation >= component.test_at and not component.listed):
        challenge(status, components, anchors, slot)


@step
def _converged(status: Record, components: Table, slot: int, size: int) -> bool:
    """Say whether more trials would gain too little, given how far behind the component is."""
    component = components[slot]
    if component.idle > PATIENCE + 2 * size or component.calm >= SETTLED:
        return True
    if component.size > SHRUNK * component.widest and not component.arrived:
        return False
    gap = components[status.leader].reward - component.reward
    # On a far flank little is left to gain beside the gap, but much beside the climb's own height.
    stake = min(gap, 2.0 * abs(component.reward - status.background))
    potential = component.potential - 1e-15 * abs(component.reward)
    if potential > max(DRIFT_TOLERANCE * status.relief, OUTSIDER_TOLERANCE * stake):
        return False
    if status.drifts:
        return potential <= max(DRIFT_TOLERANCE * status.relief, PATIENT_TOLERANCE * stake)

    better, ties = 0, 0
    for other in range(1, status.used):
        rival = components[other]
        if rival.stage != FREE and rival.listed and other != slot:
            better += rival.reward > component.reward
            ties += rival.reward >= component.reward + gap - TIE * status.relief
    lenience = OUTSIDER_TOLERANCE if component.kind == QUICK else PATIENT_TOLERANCE
    lenience = lenience if better >= RIVALS and not component.polished else RIVAL_TOLERANCE
    finest = (TIE_TOLERANCE if ties else LEADER_TOLERANCE) * status.relief
    return potential <= max(finest, lenience * stake)


@step
def _holds_anchor(component: Record, mean: Array, anchor: Array) -> bool:
    """Say whether the climb ended at its best point. If it strayed, send it back there."""
    distance = 0.0
    for i in range(len(mean)):
        distance += (mean[i] - anchor[i]) ** 2
    is_near = distance <= 25.0 * len(mean) * component.size**2
    if component.idle <= 2 or (is_near and component.kind == QUICK):
        return True
    for i in range(len(mean)):
        mean[i] = anchor[i]
    component.idle, component.kind = 0, QUICK
    return False


@step
def judge_noisy(
    status: Record, components: Table, anchors: Array, factors: Array, slot: int
) -> None:
    """List, merge or retire a component whose rewards are noisy, drift or have a context."""
    component, is_leader = components[slot], slot == status.leader
    settled = component.arrived or component.calm >= SETTLED or component.generation > LONG_CLIMB
    component.ripe = settled and component.peaked >= SETTLED
    if component.peaked < -HOPELESS and (settled or component.calm) and not is_leader:
        component.stage = FREE
    elif anchors.shape[1] > 1:
        by_ranks = component.roughness == UNFITTED
        is_sure = component.arrived or by_ranks or component.calm > 2 * SETTLED
        component.listed |= component.ripe and is_sure and component.gate_at > 0
        if component.generation > CONTEXT_PATIENCE and not (
            component.listed or by_ranks or is_leader
        ):
            component.stage = FREE
    else:
        other = nearest(status, components, anchors, slot, -math.inf)
        if other != NOBODY and component.generation and _overlap(anchors, factors, slot, other):
            is_senior = components[other].count < component.count
            gone, kept = (other, slot) if is_senior else (slot, other)
            merge(status, components, gone, kept, True)
        elif not component.listed and (component.ripe or component.generation >= component.test_at):
            challenge(status, components, anchors, slot)


@step
def _overlap(anchors: Array, factors: Array, slot: int, other: int) -> bool:
    """Say whether either of two anchors lies among the other's samples, and not along a ridge."""
    size = anchors.shape[2]
    gap, least = np.empty(size), math.inf
    for viewer in (slot, other):
        for i in range(size):
            gap[i] = anchors[slot, 0, i] - anchors[other, 0, i]
        solve_lower(factors[viewer], gap)
        least = min(least, dot(gap, gap))
    apart = separation(anchors, slot, other) > (2.0 * RIDGE_SPACING) ** 2 * math.sqrt(size / 2)
    return least < OVERLAP**2 * math.sqrt(size) and not apart
