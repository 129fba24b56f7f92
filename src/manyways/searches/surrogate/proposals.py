"""Choosing the next trial: improve the best way, learn a rival, or look somewhere new."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from manyways.core.values import Array, Mask
from manyways.numerics.ascent import Effort, Spots, climb
from manyways.numerics.spacing import hilltops
from manyways.policies.terrain import MOST_RISK, Terrain
from manyways.searches.surrogate.batches import is_crowded
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.opening import first_spread, is_guided
from manyways.searches.surrogate.survey import Atlas

QUICK = Effort(appraisals=20, precision=2e-4)
DARING, RIVAL_DARING = 1.0, 2.0  # deviations added to the mean
RANDOM, NEAREST, NUDGED = 24, 8, 12  # candidates: anywhere, from like contexts, and near those
CLIMBS, RIVAL_CLIMBS = 3, 5
RIVAL_SHARE = 0.3  # of the trials
SPARE_SHARE = 0.7  # of the trials, once the best way is settled
SETTLED = 0.003  # a deviation below this share of the best way's height is not worth a trial
RIVAL_HEIGHT = 0.3  # the share of that height which a rival must hope to reach
APART = 0.1  # the least distance of a rival from the best way
REACH = 1.0  # the half-diagonal of the box that one climb keeps to
WIDENING = 0.4  # of the region on each side, as a share of the extent of the better trials
SAFETY = 2.0  # deviations by which a trial must be expected to clear the floor
GAP_CANDIDATES = 128
GOLDEN = 0.6180339887498949


def region(belief: Belief) -> tuple[Array, Array]:
    """Return the box in which to search: from a start, it grows with the better trials."""
    space = belief.space
    if not is_guided(space):
        return np.zeros(space.n_params), np.ones(space.n_params)
    good = belief.trials.points[belief.rewards >= np.nanmedian(belief.rewards)]
    low, high = np.minimum(good.min(axis=0), space.start), np.maximum(good.max(axis=0), space.start)
    margin = np.maximum(first_spread(space), WIDENING * (high - low))
    return (low - margin).clip(0, 1), (high + margin).clip(0, 1)


class Chooser:
    """Makes one proposal. `terrain` already allows for the pending trials, which are `taken`."""

    def __init__(
        self,
        belief: Belief,
        atlas: Atlas,
        terrain: Terrain,
        context: Array,
        taken: Array,
        floor: float,
        rng: np.random.Generator,
    ) -> None:
        self.belief, self.terrain, self.context, self.rng = belief, terrain, context, rng
        self.taken, self.floor = taken, floor
        self.ways, self.plain = atlas.near(context)

    def choose(self, tick: int) -> Array:
        """Return the first point, in order of preference, that may be tried."""
        space = self.belief.space
        for options in self._options(turn=tick * GOLDEN % 1):
            for row in np.flatnonzero(self._acceptable(options)):
                if space.permits(options.points[row : row + 1])[0]:
                    return options.points[row]
        return options.points[0]

    def _options(self, turn: float) -> Iterator[Spots]:
        pool = self._pool()
        seen = self.terrain.look(pool, self.context)
        best = self._climb(pool[hilltops(pool, seen.scores, CLIMBS)], DARING)
        height = best.means[0] - self.plain
        settled = best.deviations[0] <= SETTLED * height or self.belief.is_flat
        if turn < (SPARE_SHARE if settled else RIVAL_SHARE):
            if not settled or turn < RIVAL_SHARE:
                yield self._rivals(pool, seen, best, height)
            if settled:
                yield self._gaps()
        yield best
        yield seen.take(np.argsort(-seen.scores, kind="stable"))
        yield self._gaps()

    def _pool(self) -> Array:
        """Return candidates: the known ways, good trials, points near both, and random ones."""
        belief, terrain, rng = self.belief, self.terrain, self.rng
        trials, rewards = belief.trials, belief.rewards
        if belief.n_targets:
            goals = self.context @ belief.space.goal_map
            rewards = -np.square(trials.reached - goals).sum(axis=1) - trials.costs + 0 * rewards
        ranks = np.argsort(np.argsort(-rewards, kind="stable")) / len(rewards)
        gaps = np.square(trials.contexts - self.context)[:, ~belief.space.is_target].sum(axis=1)
        good = np.vstack([trials.points[np.argsort(gaps + 0.1 * ranks)[:NEAREST]], self.ways])
        size = good.shape[1]
        scales = 0.3 / np.sqrt(size) * rng.random((NUDGED, 1)) ** 2 + belief.space.steps
        nudged = good[rng.integers(len(good), size=NUDGED)]
        nudged += scales * rng.standard_normal(nudged.shape)
        anywhere = rng.uniform(terrain.low, terrain.high, (RANDOM, size))
        return belief.space.snap(
            np.vstack([good, nudged, anywhere]).clip(terrain.low, terrain.high)
        )

    def _climb(self, starts: Array, daring: float) -> Spots:
        """Return the summits near `starts`, best first and on the machine's steps."""
        terrain = self.terrain._replace(prospect=self.terrain.prospect._replace(daring=daring))
        reach = REACH / np.sqrt(starts.shape[1])
        low, high = (
            np.maximum(starts - reach, terrain.low),
            np.minimum(starts + reach, terrain.high),
        )
        found = climb(terrain.prospect, terrain.inputs(starts, self.context), low, high, QUICK)
        if self.belief.space.steps.any() or self.belief.space.has_check:
            shares = np.array([1.0, 0.75, 0.5, 0.25])[:, None, None]
            points = (starts + shares * (found.points - starts)).reshape(-1, starts.shape[1])
            found = terrain.look(self.belief.space.snap(points), self.context)
        return found.take(np.argsort(-found.scores, kind="stable"))

    def _rivals(self, pool: Array, seen: Spots, best: Spots, height: float) -> Spots:
        """Return other summits that may be good ways, the most doubtful first."""
        hopes = seen.scores + (RIVAL_DARING - DARING) * seen.deviations
        starts = np.vstack([self.ways, pool[hilltops(pool, hopes, RIVAL_CLIMBS)]])
        starts = starts[np.linalg.norm(starts - best.points[0], axis=1) > APART]
        found = self._climb(starts[self.rng.permutation(len(starts))[:RIVAL_CLIMBS]], RIVAL_DARING)
        worthy = np.linalg.norm(found.points - best.points[0], axis=1) > APART
        worthy &= found.scores > self.plain + RIVAL_HEIGHT * height
        worthy &= found.deviations > SETTLED * height
        order = np.argsort(-found.deviations, kind="stable")
        return found.take(order[worthy[order]])

    def _gaps(self) -> Spots:
        """Return the points farthest from every trial, whatever the model expects of them.

        A trial that was far better than predicted may be on the skirt of a narrow peak, so the
        gaps around it count for more.
        """
        belief, terrain = self.belief, self.terrain
        size = belief.space.n_params
        points = belief.space.snap(
            self.rng.uniform(terrain.low, terrain.high, (GAP_CANDIDATES, size))
        )
        gaps = cdist(points, np.vstack([belief.trials.points, self.taken[:, :size]]))
        lures = 1 + (belief.surprises - 2).clip(0, 2)
        to_walls = 2 * np.minimum(points, 1 - points).min(axis=1) + 0.03
        room = np.minimum(gaps.min(axis=1), to_walls * np.sqrt(size))
        room *= lures[gaps[:, : len(lures)].argmin(axis=1)]
        return terrain.look(points[np.argsort(-room)[:16]], self.context)

    def _acceptable(self, options: Spots) -> Mask:
        fine = options.risks < MOST_RISK
        fine &= options.means - SAFETY * options.deviations >= self.floor
        return fine & ~is_crowded(options, self.taken)
