"""Who gets the next trials: known peaks by their chance to gain, then challengers or scouts."""

import math

from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture.archive import judge_step, judge_test, present_reward, standing
from manyways.searches.mixture.state import (
    CLIMBING,
    NOBODY,
    PROBING,
    QUEUED,
    RESTING,
    SCOUTS,
    TESTING,
    Record,
    Table,
)

# What `review` asks for, other than the step of a slot.
DONE, RESPOND, PROMOTE, SURVEY, PLAN, AGAIN = range(-1, -7, -1)

# Shares beside that of the known peaks, which is 1 while any of them climbs.
CHALLENGER_SHARE, SCOUT_SHARE = 0.4, 0.12
NOISY_SCOUT_SHARE = 0.3
RECOVERY_SHARE = 0.05  # for either, while the peaks are climbed again after a sudden change
EVEN_SHARE = 0.1  # of the known peaks' trials, spread evenly among them
RIVAL_DOUBT = 0.05  # of the relief: how far a rival may have drifted unseen
GENERATIONS_IN_FLIGHT = 8  # more trials at once than this are wasted on one component
MEMORY_PER_GENERATION = 8  # a component that must remember more also steps less often


@kernel
def review(statuses: Table, components: Table, means: Array, anchors: Array) -> int:
    """Return a slot that is ready to step or a chore that is due, or else share out the trials."""
    status, scouts = statuses[0], components[SCOUTS]
    if status.changed:
        return RESPOND
    if status.upstart != NOBODY:
        return PROMOTE
    _elect(status, components)
    challengers, waiting = 0, NOBODY
    for slot in range(1, status.used):
        component = components[slot]
        if component.stage == CLIMBING and component.fresh >= _generation_size(component):
            return slot
        newborn = component.generation == 0 and component.test_at == 0 and means.shape[1] == 1
        if component.stage == CLIMBING and (component.stepped or newborn):
            judge_step(status, components, means, anchors, slot)
        if component.stage == TESTING:
            judge_test(status, components, anchors, slot)
        challengers += _is_challenger(status, components, slot)
        if component.stage == QUEUED and (
            waiting < 0 or component.label < components[waiting].label
        ):
            waiting = slot

    room = challengers < 1 + status.crowd // (2 * components[status.leader].population)
    if room and waiting != NOBODY:
        components[waiting].stage = CLIMBING if status.exact or means.shape[1] > 1 else PROBING
        return AGAIN
    if room and scouts.fresh >= scouts.population:
        return SURVEY
    _share(status, components, room)
    _watch(status, components)
    outdated = status.now >= status.plan_end and scouts.share > 0.0
    return PLAN if outdated or status.failures >= status.plan_failures else DONE


@step
def _generation_size(component: Record) -> float:
    return max(component.population, component.lag, component.memory / MEMORY_PER_GENERATION)


@step
def _is_challenger(status: Record, components: Table, slot: int) -> bool:
    component = components[slot]
    return PROBING <= component.stage <= CLIMBING and not component.listed and slot != status.leader


@step
def _elect(status: Record, components: Table) -> None:
    best = -math.inf
    for slot in range(1, status.used):
        component = components[slot]
        if component.stage >= TESTING or slot == status.leader:
            merit = standing(status, component)
            if component.stage >= PROBING and merit > best:
                status.leader, best = slot, merit
    if status.surveys > 0 and best > status.background:
        status.relief = components[status.leader].reward - status.background


@step
def _urgency(status: Record, component: Record, lead: float) -> float:
    """Return roughly what trials of this peak may add to the best reward."""
    doubt = min(component.potential, status.relief) + 1e-300
    if not status.exact:
        doubt = max(2.0 * component.error, RIVAL_DOUBT * status.relief, 1e-300)
        doubt = doubt if component.ripe else max(doubt, min(component.potential, status.relief))
    reward = present_reward(status, component)
    gap = min((lead - reward) / doubt, 1e6) if lead > reward else 0.0
    return (doubt if status.exact else 1.0) / (1.0 + gap**2)


@step
def _share(status: Record, components: Table, scouting: bool) -> None:
    """Set every share, and link the slots that have one."""
    lead = present_reward(status, components[status.leader])
    urgency, peaks, challengers = 0.0, 0, 0
    for slot in range(1, status.used):
        if _is_challenger(status, components, slot):
            challengers += 1
        elif PROBING <= components[slot].stage <= CLIMBING:
            urgency += _urgency(status, components[slot], lead)
            peaks += 1

    recovering = status.exact and status.drifts and peaks > 0
    scout_share = SCOUT_SHARE if status.exact else NOISY_SCOUT_SHARE
    total = scouting * (RECOVERY_SHARE if recovering else scout_share)
    components[SCOUTS].share, previous = total, SCOUTS
    for slot in range(1, status.used):
        component = components[slot]
        component.share = 0.0
        if not PROBING <= component.stage <= CLIMBING:
            continue
        if _is_challenger(status, components, slot):
            share = (RECOVERY_SHARE if recovering else CHALLENGER_SHARE) / challengers
        elif component.stage == PROBING:
            share = 10.0
        else:
            share = EVEN_SHARE / peaks
            share += (1.0 - EVEN_SHARE) * _urgency(status, component, lead) / (urgency + 1e-305)
        component.share, total = share, total + share
        components[previous].next, previous = slot, slot
    components[previous].next = NOBODY

    spare, slot = 1.0, components[SCOUTS].next
    while slot != NOBODY:
        component = components[slot]
        most = GENERATIONS_IN_FLIGHT * component.population / max(status.crowd, 1.0)
        component.share = min(component.share / total, max(most, 0.25 * (slot == status.leader)))
        spare, slot = spare - component.share, component.next
    components[SCOUTS].share = spare if spare > 1e-9 else 0.0


@step
def _watch(status: Record, components: Table) -> None:
    """Choose whose trial to repeat: the leader's, and by turns each resting peak's."""
    if status.doubting and components[status.watched].stage >= TESTING:
        return
    status.watched = status.leader
    other = 1 + status.repeats // 2 % (status.used - 1)
    if status.exact and status.repeats % 2 and components[other].stage == RESTING:
        status.watched = other
    watched = components[status.watched]
    if watched.reward == -math.inf or (watched.last == NOBODY and not status.exact):
        status.watched = SCOUTS
