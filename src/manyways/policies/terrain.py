"""Reading ways off a model of the reward: which summits count, and what shape they have."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.values import Array
from manyways.numerics.ascent import Effort, Spots, climb, join, look
from manyways.numerics.prospect import Prospect
from manyways.numerics.warps import RewardWarp

EXACT = Effort(appraisals=60, precision=1e-5)
MOST_WAYS = 16
SAME = 0.03  # summits this close are one
LEAST_HEIGHT = 0.1  # of a runner-up above the plain, as a share of the best way's height
LEAST_DIP = 0.01  # of the valley between two ways, in the same terms
KNOWN_PROOF = 0.2
MOST_MISS = 0.07  # beyond the best way's, as a share of the diagonal of the targets' range
MOST_RISK = 0.1  # beyond what is allowed without a fine
CROSSINGS = np.array([0.1, 0.25, 0.5, 0.75])[:, None, None]  # where a valley is looked for
FLAT = 0.03  # a direction with less than this share of the greatest curvature may be a ridge
RIDGE_STEP, RIDGE_STEPS = 0.15, 2  # how a ridge is walked, on each side
RIDGE_DOUBT, RIDGE_LOSS = 0.03, 1e-4  # what a point on it may have, as shares of the height
NUDGE, WIDEST_NUDGE = 2e-3, 0.15  # for finite differences


class Terrain(NamedTuple):
    """A prospect at one time, within the box of parameters that may be recommended."""

    prospect: Prospect
    low: Array
    high: Array
    clock: Array  # the inputs that follow the context

    def inputs(self, points: Array, contexts: Array) -> Array:
        """Return rows of inputs, given one context for all points or one for each."""
        inputs = np.empty((len(points), self.prospect.outcomes.inputs.shape[1]))
        size, end = points.shape[1], inputs.shape[1] - len(self.clock)
        inputs[:, :size], inputs[:, size:end], inputs[:, end:] = points, contexts, self.clock
        return inputs

    def look(self, points: Array, contexts: Array) -> Spots:
        """Appraise points where they are."""
        return look(self.prospect, self.inputs(points, contexts), len(self.low))

    def ascend(self, points: Array, contexts: Array, effort: Effort = EXACT) -> Spots:
        """Return the summit above each point."""
        return climb(self.prospect, self.inputs(points, contexts), self.low, self.high, effort)

    def distinct(self, summits: Spots, plain: float, proof: float = KNOWN_PROOF) -> list[int]:
        """Return which summits of one context are ways, best first.

        A runner-up must surely stand above the `plain`, the mean at a typical point. It must also
        hit the target, and be cut off from every better way by a valley. That must be there by
        `proof` deviations: a way that is known in nearby contexts needs less than a new one.
        """
        order = np.argsort(-summits.scores, kind="stable")
        best = int(order[0])
        height = summits.means[best] - plain
        misses = np.sqrt(summits.misses)
        worthy = summits.means - 2 * summits.deviations > plain + LEAST_HEIGHT * abs(height)
        worthy &= misses <= misses[best] + MOST_MISS * np.linalg.norm(self.prospect.goal_map)
        worthy &= summits.risks < MOST_RISK
        gaps = cdist(summits.points, summits.points)
        kept = [best]
        for row in order[worthy[order]].tolist():
            apart = len(kept) < MOST_WAYS and gaps[row, kept].min() > SAME
            if apart and self._cut_off(summits, row, kept, LEAST_DIP * abs(height), proof):
                kept.append(row)
        return kept

    def _cut_off(
        self, summits: Spots, row: int, better: list[int], dip: float, proof: float
    ) -> bool:
        here = summits.inputs[row]
        between = here + CROSSINGS * (summits.inputs[better] - here)
        hopeful = self.prospect._replace(daring=proof)
        path = look(hopeful, between.reshape(-1, len(here)), len(self.low))
        valleys = path.scores.reshape(len(CROSSINGS), -1).min(axis=0)
        return bool(valleys.max() < summits.means[row] - proof * (summits.deviations[row] + dip))

    def curvature(self, summit: Spots, warp: RewardWarp | None, drop: float) -> Array:
        """Return minus the Hessian of the reward at one summit, made positive semi-definite.

        It is taken across the width in which the reward falls by `drop`. Any closer in, it would
        be that of a ripple in the model.
        """
        hessian = self._hessian(summit, warp, np.full(len(self.low), NUDGE))
        for _ in range(2 * (drop > 0)):
            widths = np.sqrt(2 * drop / hessian.diagonal().clip(2 * drop / WIDEST_NUDGE**2))
            hessian = self._hessian(summit, warp, widths.clip(NUDGE))
        values, axes = np.linalg.eigh(hessian)
        return (axes * values.clip(0)) @ axes.T

    def _hessian(self, summit: Spots, warp: RewardWarp | None, nudges: Array) -> Array:
        size = len(nudges)
        points = (summit.points[0] + np.vstack([np.diag(nudges), -np.diag(nudges)])).clip(0, 1)
        unbiased = self.prospect._replace(daring=0.0, fine=0.0)
        inputs = join(points, summit.inputs[0, size:])
        around = climb(unbiased, inputs, np.zeros(size), np.ones(size), Effort(0, 0.0))
        slopes = around.slopes * (1.0 if warp is None else warp.slopes(around.means)[:, None])
        hessian = (slopes[size:] - slopes[:size]) / (points[:size] - points[size:]).sum(axis=1)[
            :, None
        ]
        return np.nan_to_num(hessian + hessian.T) / 2

    def ridge(self, summit: Spots, curvature: Array, plain: float) -> dict[int, Spots]:
        """Return well-spread points as good as one summit, by their signed steps along a ridge."""
        values, axes = np.linalg.eigh(curvature)
        if values[0] >= FLAT * values[-1]:
            return {}
        along = axes[:, 0] * np.sign(axes[np.abs(axes[:, 0]).argmax(), 0])
        height = summit.means[0] - plain
        found = {}
        for side in (1, -1):
            last, heading = summit, side * along
            for count in range(1, RIDGE_STEPS + 1):
                spot = self._step_along(last, heading)
                heading = spot.points[0] - last.points[0]
                doubt, loss = spot.deviations[0], summit.means[0] - spot.means[0]
                level = loss < 2 * (doubt + summit.deviations[0]) + RIDGE_LOSS * height
                sure = doubt < RIDGE_DOUBT * height and spot.risks[0] < MOST_RISK
                if not (level and sure and np.linalg.norm(heading) > 0.75 * RIDGE_STEP):
                    break
                found[side * count] = last = spot
        return found

    def _step_along(self, last: Spots, heading: Array) -> Spots:
        """Step ahead, then climb back on to the crest with the leading parameter held."""
        start, size = last.inputs.copy(), len(heading)
        ahead = last.points[0] + RIDGE_STEP * heading / np.linalg.norm(heading)
        start[0, :size] = ahead.clip(self.low, self.high)
        low, high, held = self.low.copy(), self.high.copy(), np.abs(heading).argmax()
        low[held] = high[held] = start[0, held]
        return climb(self.prospect, start, low, high, EXACT)


def first_arrivals(starts: Array, ends: Array) -> list[int]:
    """Of the climbs that ended on the same summit, keep the one that started nearest to it."""
    together = cdist(ends, ends) <= SAME
    kept: list[int] = []
    for row in np.square(ends - starts).sum(axis=1).argsort(kind="stable").tolist():
        if not together[row, kept].any():
            kept.append(row)
    return kept
