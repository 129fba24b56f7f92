"""How components compare: their rewards at present, and how far apart they lie."""

import math

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.state import NOBODY, QUEUED, Record, Table


@step
def present_reward(status: Record, component: Record) -> float:
    """Return a component's reward, carried forward along its trend."""
    return component.reward + component.trend * min(status.now - component.tick, component.span)


@step
def standing(status: Record, component: Record) -> float:
    """Return the reward that a component can be relied on for."""
    return present_reward(status, component) - 2.0 * component.error


@step
def separation(anchors: Array, slot: int, other: int) -> float:
    """Return the squared distance between two anchors."""
    total = 0.0
    for i in range(anchors.shape[2]):
        total += (anchors[slot, 0, i] - anchors[other, 0, i]) ** 2
    return total


@step
def nearest(status: Record, components: Table, anchors: Array, slot: int, bar: float) -> int:
    """Return the nearest other component that stands at least as high as `bar`."""
    found, least = NOBODY, math.inf
    for other in range(1, status.used):
        rival = components[other]
        if other != slot and rival.stage > QUEUED and standing(status, rival) >= bar:
            distance = separation(anchors, slot, other)
            if distance < least:
                found, least = other, distance
    return found
