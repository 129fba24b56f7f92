"""From components to a policy: the distinct ways, each with its curvature."""

import numpy as np
from scipy.linalg import solve_triangular

from manyways.core.rows import POINT, REWARD
from manyways.core.values import Array
from manyways.policies.experts import Expert, Experts
from manyways.searches.mixture.state import LABEL, ROLE, SAMPLE, State

SAME_PEAK = 1e-4  # anchors closer than this, or than their own spread, are one way
FLAT = 0.01  # a peak whose least curvature is below this share of its most may be on a ridge
RIDGE_SPACING, RIDGE_POINTS = 0.15, 6  # of a ridge, at most so many points this far apart
TIE = 1e-4  # of the relief: rewards this close are equal
CHECKED_CONTEXTS = 16  # recent contexts in which a way must pass the user's check


def summarise(state: State) -> Experts:
    """Return the leader and the listed components as a model."""
    components, leader = state.components, state.status["leader"][0]
    if components["reward"][leader] == -np.inf:
        _take_best_trial(state, leader)
    slots = state.live()
    slots = slots[components["listed"][slots] & np.isfinite(components["reward"][slots])]
    rivals = sorted(set(slots.tolist()) - {leader}, key=lambda slot: -components["reward"][slot])
    experts = [_expert(state, slot) for slot in _distinct(state, [leader, *rivals])]
    return Experts(_thin_ridges(state, experts))


def _take_best_trial(state: State, slot: int) -> None:
    """Stand in for a component that has yet to see a success of its own."""
    rows = state.log[state.places()]
    best = rows[np.nan_to_num(rows[:, REWARD], nan=-np.inf).argmax()]
    state.anchors[slot], state.levels[slot] = 0.0, 0.0
    state.anchors[slot, 0] = best[POINT : POINT + state.space.n_params]
    state.levels[slot, 0] = state.components["reward"][slot] = np.nan_to_num(best[REWARD])


def _distinct(state: State, slots: list[int]) -> list[int]:
    """Drop each slot that lies on an earlier one, and has not been merged with it yet."""
    points = state.anchors[slots].reshape(len(slots), -1)
    sizes = state.components["size"][slots]
    kept = np.ones(len(slots), dtype=bool)
    for n in range(1, len(slots)):
        distances = np.linalg.norm(points[:n] - points[n], axis=1)
        kept[n] = not (kept[:n] & (distances < SAME_PEAK + np.minimum(sizes[:n], sizes[n]))).any()
    return np.array(slots)[kept].tolist()


def _thin_ridges(state: State, experts: list[Expert]) -> list[Expert]:
    """Of the equally good points on a ridge, keep the oldest few that lie well apart."""
    best = experts[0]
    least = best.reward[0] - TIE * state.status["relief"][0] - 3.0 * best.reward_std
    on_ridge = [e for e in experts if e.reward[0] + 3.0 * e.reward_std >= least and _is_flat(e)]
    kept: list[Expert] = []
    for expert in sorted(on_ridge, key=lambda expert: expert.label):
        gaps = [np.linalg.norm(expert.mean[0] - other.mean[0]) for other in kept]
        if len(kept) < RIDGE_POINTS and min(gaps, default=1.0) >= RIDGE_SPACING:
            kept.append(expert)
    dropped = {expert.label for expert in on_ridge} - {expert.label for expert in kept}
    return [expert for expert in experts if expert.label not in dropped]


def _is_flat(expert: Expert) -> bool:
    bends = np.linalg.eigvalsh(expert.curvature)
    return bool(bends[0] <= FLAT * bends[-1])


def _expert(state: State, slot: int) -> Expert:
    status, component, factor = state.status[0], state.components[slot], state.factors[slot]
    level = _level(state, slot)
    if not state.space.n_context:
        # A rival whose estimate is higher but less sure has not yet won.
        level = np.minimum(level, _level(state, status["leader"]))
    depth = component["reward"] - status["background"]
    return Expert(
        label=int(component["label"]),
        mean=_permitted_anchor(state, slot),
        reward=level,
        reward_std=float(component["error"]),
        weight=float(component["share"]) + 1e-3,
        covariance=factor @ factor.T,
        curvature=_curvature(state, slot),
        depth=float(depth) if status["surveys"] and depth > 0 else None,
        gate=state.gates[slot] if state.space.n_context else None,
    )


def _level(state: State, slot: int) -> Array:
    component, level = state.components[slot], state.levels[slot].copy()
    level[0] += component["trend"] * (state.status["now"][0] - component["tick"])
    return level


def _curvature(state: State, slot: int) -> Array:
    """Return the fitted curvature, or else take the peak to have the shape of the spread."""
    component, factor = state.components[slot], state.factors[slot]
    if component["modelled"]:
        bends, axes = np.linalg.eigh(state.curvatures[slot])
        return (axes * bends.clip(min=0)) @ axes.T
    inverse = solve_triangular(factor / component["size"], np.eye(len(factor)), lower=True)
    return max(component["sharpness"], 0.0) * inverse.T @ inverse


def _permitted_anchor(state: State, slot: int) -> Array:
    """Return the anchor, or if the user's check refuses it, the component's best recent trial."""
    space, anchor = state.space, state.anchors[slot]
    if not space.has_check:
        return anchor
    rows = state.log[state.places()]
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
