"""What a report opens with: how sure its advice is, the backups, and whether to go on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.plot.leeway import AT_BOUND, leeway, settings
from manyways.plot.style import rough
from manyways.plot.trials import COVERED
from manyways.policies.optimum import Optimum
from manyways.report.findings import Findings, loss_at
from manyways.report.wording import counted, estimate

TRIALS_PER_INPUT = 5  # with fewer successes than this, no estimate deserves trust
YOUNG = 20  # successes for each input, below which standing still is no sign of having settled
# Shares of all that learning has gained. A change, a doubt or a valley between two ways matters
# if it is NOTABLE. `python -m benchmarks.report truth` shows what follows each verdict.
NOTABLE, SETTLED = 0.05, 0.002
APART = 0.2  # of a range: ways this far apart are worth having, even on one ridge
NEIGHBOURS, MANY_FAILURES = 10, 3  # of the trials nearest to the recommendation


class Verdict(NamedTuple):
    """A short answer, and the evidence for it."""

    answer: str
    reason: str


def certainty(found: Findings) -> Verdict:
    """Say how far the predicted reward and the ranking can be trusted."""
    best, rivals = found.best, _separate_ways(found)
    reasons = [f"The predicted reward is {estimate(best)} (two standard errors)."]
    if doubts := [*_too_little(found), *_untried_context(found)]:
        return Verdict("Not sure yet", " ".join(reasons + doubts))
    tied = [rival for rival in rivals if not _is_behind(found, rival)]
    if tied:
        reasons.append(f"Way {tied[0].label} may be just as good.")
    elif rivals:
        reasons.append(f"It is clearly ahead of way {rivals[0].label}.")
    reasons += _narrow_contexts(found)
    if failures := list(_failures_nearby(found)):
        return Verdict("Close to failures", " ".join(reasons + failures))
    if 2 * best.reward_std > NOTABLE * found.stake:
        return Verdict("A rough estimate", " ".join(reasons))
    if not found.problem.drift and found.change > NOTABLE * found.stake:
        return Verdict("A rough estimate", " ".join([*reasons, "It has not settled yet."]))
    return Verdict("Well measured" + ", with a tie" * bool(tied), " ".join(reasons))


def backups(found: Findings) -> Verdict:
    """Say what else could be used, at what price, and how it differs."""
    best, others, box = found.best, _separate_ways(found), found.problem.param_box
    variants = len(found.optima[0]) - 1 - len(others)
    note = f" {counted(variants, 'listed way')} may only be another spot on a better way's peak."
    if not others:
        return Verdict("None found", "The search knows of one peak only." + note * bool(variants))
    second = others[0]
    place = box.free[_offsets(best, second).argmax()]
    theirs, ours = (settings(box, way.params, digits=3)[place] for way in (second, best))
    price = f"worse by {rough(abs(best.reward - second.reward))}"
    price = price if _is_behind(found, second) else "and perhaps no worse"
    return Verdict(
        counted(len(others), "other way"),
        f"The next best is way {second.label}, at {estimate(second)}, {price}. It differs most "
        f"in {box.names[place]}: {theirs} in place of {ours}." + note * bool(variants),
    )


def outlook(found: Findings) -> Verdict:
    """Say whether more trials are likely to help."""
    if lacks := list(_too_little(found)):
        return Verdict("Yes", lacks[0])
    if found.problem.drift:
        return Verdict("Yes, to keep up", "The system drifts, so this answer ages without them.")
    if found.asked < TRIALS_PER_INPUT * found.inputs and found.change <= NOTABLE * found.stake:
        chosen = f"The search has chosen {counted(found.asked, 'trial')} itself"
        return Verdict("Perhaps", f"{chosen}, too few to test what the added ones suggest.")
    if len(found.moments) == 1:
        return Verdict("Yes", "There is no earlier recommendation to compare this one with.")
    count, change = found.policy.trials - found.earlier.trials, found.change
    if _awaits_update(found):
        wait = f"The search has not revised its choice in the last {counted(count, 'result')}"
        return Verdict("Perhaps", f"{wait}, and it is too early to call that settled.")
    is_settled = change < SETTLED * found.stake
    size = f"less than {rough(SETTLED * found.stake)}" if is_settled else f"about {rough(change)}"
    reason = (
        f"The last {counted(count, 'result')} changed the recommendation by {size} in reward. "
        f"It differs from a typical early trial by {rough(found.stake)}."
    )
    if change > NOTABLE * found.stake:
        return Verdict("Likely", reason)
    if np.mean([2 * ways[0].reward_std for ways in found.optima]) > NOTABLE * found.stake:
        return Verdict("Perhaps", f"{reason} Its reward is still uncertain.")
    if not is_settled:
        return Verdict("Perhaps", reason)
    return Verdict(
        "Unlikely, with this search",
        f"{reason} A way that the search never saw cannot be ruled out.",
    )


def bounds_reached(found: Findings) -> list[str]:
    """Return the parameters that are recommended at a bound, where a wider range may do better."""
    names, texts = found.problem.param_box.names, leeway(found.best, found.loss)
    return [name for name, text in zip(names, texts, strict=True) if text == AT_BOUND]


def _too_little(found: Findings) -> Iterator[str]:
    if (count := len(found.rewards)) < TRIALS_PER_INPUT * (found.inputs + 1):
        yield f"Only {counted(count, 'trial')} succeeded, for {counted(found.inputs, 'input')}."
    elif found.rewards.min() == found.rewards.max():
        yield "Every successful trial had the same reward, so none stands out."


def _awaits_update(found: Findings) -> bool:
    """Say whether a young search stands exactly still, as one that learns in rounds does."""
    box, params = found.problem.param_box, found.best.params
    can_move = (box.low < params) & (params < box.high) & (box.step == 0)
    is_still = can_move.any() and (found.earlier(found.context) == params).all()
    return bool(is_still) and len(found.rewards) < YOUNG * (found.inputs + 1)


def _untried_context(found: Findings) -> Iterator[str]:
    box = found.problem.context_box
    gaps = np.abs(box.to_unit(found.trials.contexts) - box.to_unit(found.context)).min(axis=0)
    for place in box.free[gaps > COVERED][:1]:
        yield f"No trial ran near {box.names[place]} = {found.context[place]:.4g}."


def _narrow_contexts(found: Findings) -> Iterator[str]:
    box, tried = found.problem.context_box, found.trials.contexts
    for place in box.free[np.ptp(box.to_unit(tried), axis=0) < 1 - 2 * COVERED][:1]:
        low, high = tried[:, place].min(), tried[:, place].max()
        yield f"Trials cover {box.names[place]} from {low:.4g} to {high:.4g} only."


def _failures_nearby(found: Findings) -> Iterator[str]:
    trials = found.trials.current()
    nearest = trials.distances(found.best.params, found.context).argsort()[:NEIGHBOURS]
    if (count := trials.failed[nearest].sum()) >= MANY_FAILURES:
        yield f"Of the {len(nearest)} trials nearest to it, {count} failed."


def _is_behind(found: Findings, rival: Optimum) -> bool:
    """A cautious search may rank first a surer way whose predicted reward is not the best."""
    best, sign = found.best, -1.0 if found.problem.minimize else 1.0
    return sign * (best.reward - rival.reward) > 2 * math.hypot(best.reward_std, rival.reward_std)


def _separate_ways(found: Findings) -> list[Optimum]:
    """Return the runners-up that a valley or a distance parts from every better way."""
    kept = [found.best]
    for way in found.optima[0][1:]:
        if not any(_share_a_peak(better, way, found.stake) for better in kept):
            kept.append(way)
    return kept[1:]


def _share_a_peak(better: Optimum, way: Optimum, stake: float) -> bool:
    halfway = max(loss_at(better, way), loss_at(way, better)) / 4
    valley = halfway - abs(better.reward - way.reward) / 2
    is_near = _offsets(better, way).max() < APART
    return bool(is_near and better.curvature.any() and valley < NOTABLE * stake)


def _offsets(one: Optimum, other: Optimum) -> Array:
    return np.abs(one.box.to_unit(one.params) - one.box.to_unit(other.params))
