"""Who gets the next trials: known peaks by their chance to gain, then challengers or scouts."""

import math

from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture.archive import judge_test
from manyways.searches.mixture.ripening import judge_exact, judge_noisy
from manyways.searches.mixture.standing import present_reward, standing
from manyways.searches.mixture.state import (
    CLIMBING,
    FREE,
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

# The share of scouts and challengers beside that of the known peaks, which is 1.
EXPLORING = 0.1  # while the leader still climbs
EXPLORING_RIPE = 0.7  # once it only has to be kept up to date
EXPLORING_RECOVERY = 0.02  # while peaks are climbed again after a sudden change
EVEN_SHARE = 0.2  # of the known peaks' trials, spread evenly among them
CONTEXT_EVEN_SHARE = 0.7  # more, as a way that is worse on the whole may be best somewhere
RIVAL_DOUBT = 0.05  # of the relief: how far a rival may have drifted unseen
GENERATIONS_IN_FLIGHT = 8.0  # more trials at once than this are wasted on one component
LEADER_SHARE = 0.25  # but the leader may have this share of any batch
MEMORY_PER_GENERATION = 8.0  # a component that must remember more also steps less often
LONGEST_GENERATION = 3.0  # up to this many times its population


@kernel
def review(statuses: Table, components: Table, means: Array, anchors: Array, factors: Array) -> int:
    """Return a slot that is ready to step or a chore that is due, or else share out the trials."""
    status, scouts = statuses[0], components[SCOUTS]
    if status.changed:
        return RESPOND
    if status.upstart != NOBODY:
        return PROMOTE
    waiting = _take_roll(status, components)
    slot, challengers = scouts.next, 0
    while slot != NOBODY:
        component, stage = components[slot], components[slot].stage
        if stage == CLIMBING and component.fresh >= _generation_size(component):
            return slot
        if stage == TESTING:
            judge_test(status, components, anchors, slot)
            if component.stage != TESTING:
                return AGAIN
        elif stage == CLIMBING and component.stepped:
            component.stepped = False
            if status.exact:
                judge_exact(status, components, means, anchors, slot)
            else:
                judge_noisy(status, components, anchors, factors, slot)
            if component.stage != CLIMBING or not status.exact:
                return AGAIN
        challengers += _is_challenger(status, components, slot)
        slot = component.next

    contextual = means.shape[1] > 1
    # Each challenger should have a whole generation in flight. The scouts' lag is its usual size.
    room = challengers < max(1.0, status.crowd / (1.7 * scouts.lag) - 0.2)
    if room and waiting != NOBODY:
        # A noisy scout's reward was chosen for being high, so it is measured again.
        components[waiting].stage = CLIMBING if status.exact or contextual else PROBING
        return AGAIN
    if room and scouts.fresh >= scouts.population:
        return SURVEY
    _share(status, components, room, contextual)
    _watch(status, components)
    outdated = status.now >= status.plan_end or status.failures >= status.plan_failures
    return PLAN if outdated and scouts.share > 0.0 else DONE


@step
def _generation_size(component: Record) -> float:
    longest = LONGEST_GENERATION * component.population
    patient = min(component.memory / MEMORY_PER_GENERATION, longest)
    return max(component.population, component.lag, patient)


@step
def _is_challenger(status: Record, components: Table, slot: int) -> bool:
    return not components[slot].listed and slot != status.leader


@step
def _take_roll(status: Record, components: Table) -> int:
    """Elect the leader and link the slots that are at work. Return the first in the queue."""
    leader = components[status.leader]
    best = standing(status, leader) + leader.error if leader.stage != FREE else -math.inf
    previous, waiting = SCOUTS, NOBODY
    for slot in range(1, status.used):
        component = components[slot]
        if component.stage == QUEUED:
            if waiting == NOBODY or component.label < components[waiting].label:
                waiting = slot
        elif component.stage != FREE:
            if component.stage != RESTING:
                components[previous].next, previous = slot, slot
            # Of many climbs through noise, some seem good by luck, so they must show more.
            merit = standing(status, component) - (not component.listed) * component.error
            if merit > best and (status.exact or component.generation > 1):
                status.leader, best = slot, merit
    components[previous].next = NOBODY
    if status.surveys > 0 and best > status.background:
        status.relief = components[status.leader].reward - status.background
    return waiting


@step
def _urgency(status: Record, component: Record, lead: float) -> float:
    """Return roughly what trials of this peak may add to the best reward."""
    doubt = min(component.potential, status.relief) + 1e-300
    if not status.exact:
        doubt = max(2.0 * component.error, RIVAL_DOUBT * status.relief, 1e-300)
    reward = present_reward(status, component)
    gap = min((lead - reward) / doubt, 1e6) if lead > reward else 0.0
    return doubt / (1.0 + gap**4) if status.exact else 1.0 / (1.0 + gap**2)


@step
def _share(status: Record, components: Table, scouting: bool, contextual: bool) -> None:
    """Set the share of the scouts, and of every slot that is at work."""
    scouts, lead = components[SCOUTS], present_reward(status, components[status.leader])
    urgency, peaks, explorers, slot = 1e-305, 0, int(scouting), scouts.next
    while slot != NOBODY:
        if _is_challenger(status, components, slot):
            explorers += 1
        else:
            urgency, peaks = urgency + _urgency(status, components[slot], lead), peaks + 1
        slot = components[slot].next

    known = _known_share(status, components[status.leader], peaks, explorers)
    even = CONTEXT_EVEN_SHARE if contextual else 0.0 if status.exact else EVEN_SHARE
    total, slot = scouting * (1.0 - known) / max(explorers, 1), scouts.next
    while slot != NOBODY:
        component = components[slot]
        if _is_challenger(status, components, slot):
            component.share = (1.0 - known) / explorers
        elif component.stage == PROBING:  # one trial tells much, and the leader's most of all
            component.share = 1000.0 if slot == status.leader else 30.0
        else:
            earned = _urgency(status, component, lead) / urgency
            component.share = known * (even / peaks + (1.0 - even) * earned)
        total, slot = total + component.share, component.next

    spare, slot = 1.0, scouts.next
    while slot != NOBODY:
        component = components[slot]
        useful = 1.5 if component.stage == PROBING else GENERATIONS_IN_FLIGHT * component.population
        most = max(useful / max(status.crowd, 1.0), LEADER_SHARE * (slot == status.leader))
        component.share = min(component.share / total, most)
        spare, slot = spare - component.share, component.next
    scouts.share = spare if spare > 1e-9 else 0.0


@step
def _known_share(status: Record, leader: Record, peaks: int, explorers: int) -> float:
    """Return the share of the trials that goes to the known peaks."""
    exploring = EXPLORING_RIPE if leader.ripe else EXPLORING
    if status.exact and status.changed_at > 0.0 and not leader.ripe:
        exploring = EXPLORING_RECOVERY
    useful = peaks * GENERATIONS_IN_FLIGHT * leader.population / max(status.crowd, 1.0)
    return min(1.0 / (1.0 + exploring * (explorers > 0)), max(useful, LEADER_SHARE * (peaks > 0)))


@step
def _watch(status: Record, components: Table) -> None:
    """Choose whose trial to repeat: the leader's, and by turns each other peak's."""
    if status.doubting and components[status.watched].stage >= TESTING:
        return
    status.watched = status.leader
    other = 1 + status.repeats // 2 % (status.used - 1)
    is_known = components[other].stage >= CLIMBING and (status.exact or components[other].listed)
    if status.repeats % 2 and is_known:
        status.watched = other
    watched = components[status.watched]
    if watched.reward == -math.inf or (watched.last == NOBODY and not status.exact):
        status.watched = SCOUTS
