"""Components from the notes that an earlier state left, as after a correction."""

import math
from collections.abc import Iterator

import numpy as np

from manyways.core.rows import POINT, REWARD, TICK
from manyways.core.values import Array
from manyways.searches.mixture.births import most_components, population
from manyways.searches.mixture.climbing import FINEST_CURVATURE
from manyways.searches.mixture.rehearsal import pin, rehearse
from manyways.searches.mixture.state import (
    CENTRE,
    DETAIL,
    FREE,
    LABEL,
    MOST_ROWS,
    PROBE,
    REPEAT,
    RESTING,
    ROLE,
    SLOT,
    State,
)

AT_WORK = 8  # generations: an unlisted component with no trial for longer was retired
LISTED_AT_WORK = 600  # trials, likewise, for a listed one whose rewards are noisy
WINDOW_GROWTH = 2.5  # between the windows that are tried on a noisy peak
REPEATS = 12  # from which the noise is measured


def rebuild(state: State, rows: Array) -> None:
    """Replace the components with those that these rows, all noted by us, speak of."""
    status, components = state.status[0], state.components
    status["labels"] = max(status["labels"], rows[:, LABEL].max() + 1)
    _judge_noise(state, rows)
    changes = np.unique(np.append(rows[rows[:, ROLE] == PROBE, DETAIL], [0, status["changed_at"]]))
    changed_at = changes[-1]
    outdated = (components["stage"] != RESTING) | (changed_at > status["changed_at"])
    components["stage"][1:][outdated[1:]] = FREE
    status["changed_at"] = changed_at
    status["drifts"] |= status["may_drift"] and status["exact"] and len(changes) > 2

    is_cut = status["exact"] and changed_at > 0
    groups = list(_groups(rows[rows[:, TICK] > changed_at] if is_cut else rows))
    if status["exact"]:
        groups.sort(key=lambda group: -np.nanmax(group[:, REWARD]))
    recent = status["now"] - AT_WORK * population(state)
    for turn, group in enumerate(groups):
        label, listed, last = int(group[0, LABEL]), group[-1, SLOT] < 0, group[-1, TICK]
        if label in state.components["label"][state.live()]:
            continue
        if status["exact"] and (listed or turn == 0 or last > recent):
            if turn < most_components(state) - 2:
                _resume_exact(state, group, label)
        elif not status["exact"] and last > recent - listed * LISTED_AT_WORK:
            _resume_noisy(state, group, label)


def _judge_noise(state: State, rows: Array) -> None:
    """Measure the noise again from the trials that repeated another."""
    status = state.status[0]
    watches = np.flatnonzero(np.isin(rows[:, ROLE], (PROBE, REPEAT)))[-REPEATS:]
    differences = []
    for index in watches:
        earlier = rows[max(index - MOST_ROWS, 0) : index]
        twins = earlier[(earlier[:, POINT:] == rows[index, POINT:]).all(axis=1)]
        differences += (rows[index, REWARD] - twins[-1:, REWARD]).tolist()
    differing = np.count_nonzero(np.nan_to_num(differences))
    if differing > len(differences) // 2 and not state.space.n_context:
        status["exact"], status["repeats"], status["mismatches"] = False, differing, differing
        status["noise"] = math.sqrt(np.nanmean(np.square(differences)) / 2)


def _groups(rows: Array) -> Iterator[Array]:
    """Yield the samples and probes of each label that has a success, oldest first."""
    rows = rows[rows[:, ROLE] <= PROBE]
    rows = rows[np.argsort(rows[:, LABEL], kind="stable")]
    for group in np.split(rows, np.flatnonzero(np.diff(rows[:, LABEL])) + 1):
        if not np.isnan(group[:, REWARD]).all():
            yield group


def _resume_exact(state: State, group: Array, label: int) -> None:
    best, listed = group[np.nanargmax(group[:, REWARD])], group[-1, SLOT] < 0
    samples = group[group[:, ROLE] <= CENTRE]
    at_rest = listed and (not len(samples) or samples[-1, SLOT] > 0)
    count = min(max((state.space.n_params + 2) ** 2, 3 * population(state)), MOST_ROWS // 4)
    if at_rest:  # its curvature is wanted, which the last and finest steps do not show
        gaps = best[REWARD] - samples[:, REWARD]
        coarse = np.count_nonzero(gaps > 0.1 * FINEST_CURVATURE * state.status["relief"][0])
        samples = samples[: max(coarse, count)]
    samples = samples[-count:] if len(samples) else best[None]
    slot = rehearse(state, samples, count if at_rest else 3 * population(state), label)
    pin(state, slot, best)
    component = state.components[slot]
    component["listed"], component["ripe"] = listed, at_rest
    component["stage"] = RESTING if at_rest else component["stage"]


def _resume_noisy(state: State, group: Array, label: int) -> None:
    """Reach back as far as gives the surest estimate: further evens out noise, but adds misfit."""
    samples = group[group[:, ROLE] <= CENTRE]
    if np.isnan(samples[-3 * population(state) :, REWARD]).all():
        return

    def attempt(count: int) -> int:
        return rehearse(state, samples[-count:], max(3 * population(state), count // 4), label)

    counts, errors = [5 * population(state)], []
    while counts[-1] < min(len(samples), MOST_ROWS):
        counts.append(int(WINDOW_GROWTH * counts[-1]))
    for count in counts:
        slot = attempt(count)
        component = state.components[slot]
        errors.append(component["error"])
        component["stage"] = FREE
    slot = attempt(counts[int(np.argmin(errors))])
    state.components["listed"][slot] = group[-1, SLOT] < 0
