"""Where in the space of contexts a component applies: where its mean is a peak of its own."""

import numpy as np

from manyways.core.rows import REWARD
from manyways.core.values import Array, Indices, Mask
from manyways.searches.mixture import basis
from manyways.searches.mixture.ranking import squared_distances
from manyways.searches.mixture.state import FREE, UNFITTED, Record, State
from manyways.searches.mixture.window import chain

ROWS_PER_TERM = 8.0  # between two settings of a gate, at first
MOST_ROWS = 500  # that a gate is set from
WITNESSES = 48  # contexts in which the way is examined
NEIGHBOURS = 24  # rows that speak for each: fewer draw a finer edge, and a less certain one
CLEAR = 0.45  # a correlation of reward with nearness that is too high to be chance
# A way is absent where that correlation, or its sharpness, falls below this share of its best.
LEAST_CORRELATION = 0.25
LEAST_SHARPNESS = 0.08
OPENING_CORRELATION = 0.55  # a shut gate takes more to open, as a slope shows some by chance
FIRST_OPEN = 0.6  # of the contexts, for a new component: fewer are surer, and slower
LEAST_OPEN = 0.1  # of the contexts: a way that exists in fewer is not told from chance
OVERLAP = 1.1  # in sample distances: two ways this close are one,
COPY_SHARE = 0.35  # if that holds in this share of its contexts,
SAME_PLACE = 0.01  # as are any two this close, which their polynomials alone may keep apart
# How far a mean may lie beyond a bound, where nothing draws it back, and where a quadratic does.
OVERHANG, TRUSTED_OVERHANG = 0.15, 1.0
RELAX = 0.003  # a ridge: more gives a straighter mean beyond the gate, and a worse one within


def tend(state: State, slot: int) -> None:
    """After a step: keep the mean near the cube, retire a copy, and set the gate if that is due."""
    component = state.components[slot]
    features = state.features_of(state.recent(WITNESSES))
    features = features[features @ state.gates[slot] >= 0.0]
    reach = np.abs(features @ state.means[slot] - 0.5).max(initial=0.0) - 0.5
    if reach > 1.5 * _overhang(component):
        _relax(state, slot, features)
    period = ROWS_PER_TERM * len(state.powers)
    is_due = component["count"] >= max(component["gate_at"], period, 2 * NEIGHBOURS)
    if not _retire_copy(state, slot, features) and is_due:
        component["gate_at"] = component["count"] + max(period, min(component["count"] / 8, 200))
        _set_gate(state, slot)


def open_around(state: State, slot: int, context: Array) -> None:
    """Open a new component's gate only near one context, so that it grows along a single way."""
    if state.components["roughness"][state.status["leader"][0]] == UNFITTED:
        return  # with too many parameters for a quadratic, too little is seen to open a gate
    rows = state.recent(2 * WITNESSES)
    squares = np.square(state.contexts_of(rows) - context).sum(axis=1)
    scores = np.quantile(squares, FIRST_OPEN) - squares
    state.gates[slot] = basis.regress(state.features_of(rows), scores, state.powers)


def _set_gate(state: State, slot: int) -> None:
    status, component = state.status[0], state.components[slot]
    most = int(min(MOST_ROWS, 0.7 * component["count"]))  # the first rows were still on the way up
    rows = state.log[chain(state.log, status["seen"], component["last"], most)]
    if len(rows) < NEIGHBOURS:
        return
    contexts, features = state.contexts_of(rows), state.features_of(rows[:WITNESSES])
    distances = squared_distances(contexts[:WITNESSES], contexts)
    # The more of the rewards a fit leaves unexplained, the more rows it takes to judge.
    count = NEIGHBOURS + min(3.0 * NEIGHBOURS * component["roughness"], len(rows) / 4)
    scores = _peak_scores(state, slot, rows, np.argsort(distances, axis=1)[:, : int(count)])
    is_open = _main_region(scores >= 0.0, distances[:, :WITNESSES])
    if is_open.mean() < LEAST_OPEN:
        if slot != status["leader"] and not component["listed"]:
            component["stage"] = FREE
        component["listed"], component["peaked"] = False, 0
        return
    state.gates[slot] = basis.regress(features, np.where(is_open, scores, -1.0), state.powers)
    if not is_open.all():
        _relax(state, slot, features[is_open])


def _overhang(component: Record) -> float:
    return TRUSTED_OVERHANG if component["trusted"] and component["roughness"] < 0.1 else OVERHANG


def _relax(state: State, slot: int, features: Array) -> None:
    """Keep the mean in these contexts, near the cube, and let it carry on smoothly beyond them."""
    overhang = _overhang(state.components[slot])
    for polynomials in (state.means, state.anchors):
        points = (features @ polynomials[slot]).clip(-overhang, 1.0 + overhang)
        polynomials[slot] = basis.regress(features, points, state.powers, RELAX)


def _peak_scores(state: State, slot: int, rows: Array, nearest: Indices) -> Array:
    """Return for each witness a score from −1 to 1, which is positive if the mean is on a peak.

    On a peak, the reward falls with the distance from the mean. On a slope or a plain it does not.
    """
    features, failed = state.features_of(rows), np.isnan(rows[:, REWARD])
    offsets = state.points_of(rows) - (features @ state.means[slot]).clip(0.0, 1.0)
    radii = np.square(np.linalg.solve(state.factors[slot], offsets.T)).sum(axis=0)
    losses = np.where(failed, 0.0, features @ state.levels[slot] - rows[:, REWARD])
    weights = (~failed / np.hypot(1.0, radii / (3.0 * np.median(radii) + 1e-30)))[nearest, None]

    # Take out what the context alone explains, which near a witness is about linear.
    trend = weights * np.column_stack([np.ones(len(rows)), state.contexts_of(rows)])[nearest]
    both = weights * np.column_stack([radii, losses])[nearest]
    gram = trend.mT @ trend + 1e-9 * np.eye(trend.shape[2])
    both -= trend @ np.linalg.solve(gram, trend.mT @ both)
    moments = both.mT @ both + 1e-300
    sharpness = moments[:, 0, 1] / moments[:, 0, 0]
    correlation = moments[:, 0, 1] / np.sqrt(moments[:, 0, 0]) / np.sqrt(moments[:, 1, 1])

    correlation[failed[nearest].mean(axis=1) > 0.6] = 0.0
    scores = 3.0 - 5.0 * failed[nearest[:, :10]].mean(axis=1)
    best = np.quantile(correlation, 0.85)
    was_open = features[:WITNESSES] @ state.gates[slot] >= 0.0
    if best <= CLEAR * np.sqrt(NEIGHBOURS / nearest.shape[1]):
        scores[~was_open] = -1.0
    else:
        least = np.where(was_open, LEAST_CORRELATION, OPENING_CORRELATION)
        scores = np.minimum(scores, 3.0 * (correlation / best - least))
        usual = np.median(sharpness[correlation >= best])
        scores = np.minimum(scores, sharpness / (LEAST_SHARPNESS * usual) - 1.0)
    return scores.clip(-1.0, 1.0)


def _retire_copy(state: State, slot: int, features: Array) -> bool:
    """Retire a component that mostly lies on an older way. Say whether it did."""
    components, size, slots = state.components, state.space.n_params, state.live()
    component = components[slot]
    older = components["label"][slots] < component["label"]
    slots = slots[components["listed"][slots] & (older | ~component["listed"]) & (slots != slot)]
    if not (len(slots) and len(features)):
        return False
    gaps = (features @ state.means[slots]).clip(0, 1) - (features @ state.means[slot]).clip(0, 1)
    factors = state.factors[np.append(slots, slot)]
    covariances = factors @ factors.mT
    covariance = covariances[:-1] + covariances[-1] + SAME_PLACE**2 * np.eye(size)
    near = np.sum(gaps @ np.linalg.inv(covariance) * gaps, axis=2) < OVERLAP**2 * size**0.5
    shares = np.mean(near & (state.gates[slots] @ features.T >= 0.0), axis=1)
    if shares.max() < COPY_SHARE:
        return False
    component["stage"] = FREE
    if slot == state.status["leader"][0]:
        state.status["leader"] = slots[shares.argmax()]
    return True


def _main_region(is_open: Mask, distances: Array) -> Mask:
    """Keep the largest patch of open witnesses. Across a shut stretch, it may be another way."""
    apart = distances[:, ~is_open]
    # Two open witnesses are linked unless a shut one lies in the ball that they span.
    blocked = (apart[:, None] + apart[None] < distances[..., None]).sum(axis=2) > 1
    linked = (~blocked & is_open & is_open[:, None]).astype(float)
    reached = np.linalg.matrix_power(linked, 16) > 0.0
    return reached[reached.sum(axis=1).argmax()]
