"""From components to a policy: the distinct ways, each with its curvature."""

import numpy as np

from manyways.core.rows import POINT, REWARD
from manyways.core.values import Array
from manyways.policies.experts import Expert, Experts
from manyways.searches.mixture import basis
from manyways.searches.mixture.driver import take_step
from manyways.searches.mixture.state import LABEL, ROLE, SAMPLE, State

DOUBTFUL = 3  # generations in a row that show no peak through the noise, and hide a rival
# A way is hidden if its fit misses this many times what another's does, and this share of its own.
BLEND_MISFIT, BLEND_ROUGHNESS = 8.0, 0.3
NEARLY = 1e-6  # of its height: a distinct climb with less potential is shown before it ends
SAME_PEAK = 1e-4  # anchors closer than this, or than their own spread, are one way
# A peak is on a ridge if its least curvature is below twice this share of its most, and if a step
# along the ridge would cost less than this share of the relief.
FLAT = 0.05
RIDGE_SPACING, RIDGE_POINTS = 0.15, 8  # of a ridge, at most so many points this far apart
TIE = 1e-4  # of the relief: rewards this close are equal
CHECKED_CONTEXTS = 16  # recent contexts in which a way must pass the user's check


def summarise(state: State) -> Experts:
    """Return the leader and the listed components as a model."""
    components, leader = state.components, state.status["leader"][0]
    if components["reward"][leader] == -np.inf:
        _take_best_trial(state, leader)
    rivals = _rivals(state)
    if not state.status["exact"][0]:
        for slot in (leader, *rivals):
            if components["trusted"][slot]:  # bring it up to the present
                components["fresh"][slot] += components["population"][slot]
                take_step(state, slot)
    terms = basis.to_monomials(state.powers)
    experts = [_expert(state, slot, terms) for slot in _distinct(state, [leader, *rivals])]
    return Experts(_thin_ridges(state, experts))


def _rivals(state: State) -> list[int]:
    """Return the other peaks, best first, with those that only lack their last digits."""
    status, slots = state.status[0], state.live()
    slots = slots[slots != status["leader"]]
    slots = slots[np.argsort(-state.components["reward"][slots], kind="stable")]
    rivals = state.components[slots]
    heights = np.abs(rivals["reward"] - status["background"])
    nearly = rivals["arrived"] & rivals["valley"] & (rivals["potential"] < NEARLY * heights)
    shown = (rivals["listed"] | (nearly & status["exact"])) & (rivals["peaked"] > -DOUBTFUL)
    if state.space.n_context:  # a mean that runs from one way to another fits neither
        misfits = state.components["noise"][state.peaks()]
        least = misfits[misfits > 0.0].min(initial=np.inf)
        shown &= (rivals["noise"] <= BLEND_MISFIT * least) | (rivals["roughness"] < BLEND_ROUGHNESS)
    return slots[shown & np.isfinite(rivals["reward"])].tolist()


def _take_best_trial(state: State, slot: int) -> None:
    """Stand in for a component that has yet to see a success of its own."""
    rows = state.recent(len(state.log))
    best = rows[np.nan_to_num(rows[:, REWARD], nan=-np.inf).argmax()]
    state.anchors[slot], state.levels[slot] = 0.0, 0.0
    state.anchors[slot, 0] = state.points_of(best)
    state.levels[slot, 0] = state.components["reward"][slot] = np.nan_to_num(best[REWARD])


def _distinct(state: State, slots: list[int]) -> list[int]:
    """Drop each slot that lies on an earlier one, and has not been merged with it yet."""
    points = state.anchors[slots].reshape(len(slots), -1)
    sizes, labels = state.components["size"][slots], state.components["label"]
    kept = np.ones(len(slots), dtype=bool)
    for n in range(1, len(slots)):
        distances = np.linalg.norm(points[:n] - points[n], axis=1)
        twins = np.flatnonzero(kept[:n] & (distances < SAME_PEAK + np.minimum(sizes[:n], sizes[n])))
        kept[n] = not len(twins)
        if len(twins) and state.components["listed"][slots[n]]:
            labels[slots[twins[0]]] = min(labels[slots[twins[0]]], labels[slots[n]])
    return np.array(slots)[kept].tolist()


def _thin_ridges(state: State, experts: list[Expert]) -> list[Expert]:
    """Of the equally good points on a ridge, keep the oldest few that lie well apart."""
    best = experts[0]
    least = best.reward[0] - TIE * state.status["relief"][0] - 3.0 * best.reward_std
    tied = [expert for expert in experts if expert.reward[0] + 3.0 * expert.reward_std >= least]
    flat = [expert for expert in tied if _is_flat(state, expert)]
    on_ridge = tied if len(flat) > max(2 * len(tied) / 3, 4) else flat  # a bend can hide flatness
    kept: list[Expert] = []
    for expert in sorted(on_ridge, key=lambda expert: expert.label):
        gaps = [np.linalg.norm(expert.mean[0] - other.mean[0]) for other in kept]
        if len(kept) < RIDGE_POINTS and min(gaps, default=1.0) >= RIDGE_SPACING:
            kept.append(expert)
    dropped = {expert.label for expert in on_ridge} - {expert.label for expert in kept}
    return [expert for expert in experts if expert.label not in dropped]


def _is_flat(state: State, expert: Expert) -> bool:
    bends = np.linalg.eigvalsh(expert.curvature)
    loss = 0.5 * bends[0] * RIDGE_SPACING**2
    return bool(bends[0] <= 2.0 * FLAT * bends[-1] and loss <= FLAT * state.status["relief"][0])


def _expert(state: State, slot: int, terms: Array) -> Expert:
    status, component, factor = state.status[0], state.components[slot], state.factors[slot]
    level = _level(state, slot)
    if not state.space.n_context:
        # A rival whose estimate is higher but less sure has not yet won.
        level = np.minimum(level, _level(state, status["leader"]))
    depth = component["reward"] - status["background"]
    return Expert(
        label=int(component["label"]),
        mean=terms @ _permitted_anchor(state, slot),
        reward=terms @ level,
        reward_std=float(component["error"]),
        weight=float(component["share"]) + 1e-3,
        covariance=factor @ factor.T,
        curvature=_curvature(state, slot),
        depth=float(depth) if status["surveys"] and depth > 0 else None,
        gate=terms @ state.gates[slot] if state.space.n_context else None,
    )


def _level(state: State, slot: int) -> Array:
    component, level = state.components[slot], state.levels[slot].copy()
    if not state.space.n_context:
        level[0] = component["reward"]
    level[0] += component["trend"] * min(
        state.status["now"][0] - component["tick"], component["span"]
    )
    return level


def _curvature(state: State, slot: int) -> Array:
    """Return the fitted curvature, or else take the peak to have the shape of the spread."""
    component, factor = state.components[slot], state.factors[slot]
    if component["modelled"]:
        bends, axes = np.linalg.eigh(state.curvatures[slot])
        return (axes * bends.clip(min=0)) @ axes.T
    inverse = np.linalg.inv(factor / component["size"])
    return max(component["sharpness"], 0.0) * inverse.T @ inverse


def _permitted_anchor(state: State, slot: int) -> Array:
    """Return the anchor, or if the user's check refuses it, the component's best recent trial."""
    space, anchor = state.space, state.anchors[slot]
    if not space.has_check:
        return anchor
    rows = state.recent(len(state.log))
    features = state.features_of(rows[-CHECKED_CONTEXTS if space.n_context else -1 :])
    own = rows[(rows[:, ROLE] == SAMPLE) & (rows[:, LABEL] == state.components["label"][slot])]
    own = (own if len(own) else rows)[-4 * state.components["population"][slot] :]
    safe = np.zeros_like(anchor)
    safe[0] = own[np.nan_to_num(own[:, REWARD], nan=-np.inf).argmax(), POINT:][: space.n_params]
    for share in (1.0, 0.95, 0.8, 0.5):
        blend = share * anchor + (1.0 - share) * safe
        if space.permits(space.snap((features @ blend).clip(0.0, 1.0))).all():
            return blend
    return safe
