"""Choosing the next trial: improve the best way, learn a rival, or look somewhere new."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manyways.core.values import Array, Mask
from manyways.numerics.ascent import Effort, Spots, climb
from manyways.numerics.spacing import hilltops
from manyways.policies.terrain import MOST_RISK, Terrain
from manyways.searches.surrogate.batches import is_crowded
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.outliers import untested
from manyways.searches.surrogate.scouting import gaps, leads

QUICK = Effort(appraisals=20, precision=2e-4)
EXTRA_DARING = 1.0  # deviations that a rival is granted beyond the best way
RANDOM, NEAREST, NUDGED = 24, 8, 12  # candidates: anywhere, from like contexts, and near those
CLIMBS, RIVAL_CLIMBS = 3, 5
RIVAL_SHARE = 0.3  # of the trials
KNOWN_RIVAL_SHARE = 0.5  # while another way, to be learned in every context, lags far behind
SPARE_SHARE = 0.7  # of the trials, once the best way is settled
SETTLED = 0.003  # a deviation below this share of the best way's height is not worth a trial
RIVAL_HEIGHT = 0.3  # the share of that height which a rival must hope to reach
APART = 0.1  # the least distance of a rival from the best way
REACH = 1.0  # the half-diagonal of the box that one climb keeps to
SAFETY = 2.0  # deviations by which a trial must be expected to clear the floor
LIKE_CONTEXT = 0.25  # the distance within which a high outlier is tried again
# Once the noise exceeds the deviation at a summit so many times, this share of trials flank it.
NOISY, FLANK_SHARE = 1.5, 0.7
FLANKS = 8  # candidates
FLANK_LOSS, MOST_FLANK_LOSS = 4.0, 0.3  # in deviations of the noise, and as a share of the height
GOLDEN = 0.6180339887498949  # its multiples deal out the turns evenly


@dataclass(frozen=True)
class Chooser:
    """Makes one proposal."""

    belief: Belief
    terrain: Terrain  # which already allows for the pending trials
    taken: Array  # the inputs of those
    context: Array
    ways: Array  # the points of the ways last found in a like context
    plain: float  # and the mean at a typical point there
    floor: float  # the lowest mean that a trial may risk
    rng: np.random.Generator

    def choose(self, tick: int) -> Array:
        """Return the first point, in order of preference, that may be tried; else the safest."""
        pool = self.terrain.look(self._pool(), self.context)
        for options in self._options(pool, turn=tick * GOLDEN % 1):
            for row in np.flatnonzero(self._acceptable(options)):
                if self.belief.space.permits(options.points[row : row + 1])[0]:
                    return options.points[row]
        worst_cases = pool.means - SAFETY * pool.deviations
        order = np.lexsort((-worst_cases, pool.risks, is_crowded(pool, self.taken)))
        return pool.points[order[0]]

    def _options(self, pool: Spots, turn: float) -> Iterator[Spots]:
        record = self.belief.record
        tried = np.vstack([record.trials.points, self.taken[:, : pool.n_params]])
        for row in untested(record.trials, record.verdicts):
            if np.linalg.norm(record.trials.contexts[row] - self.context) < LIKE_CONTEXT:
                yield self._look(record.trials.points[row : row + 1])
        best = self._climb(pool.points[hilltops(pool.points, pool.scores, CLIMBS)])
        height = best.means[0] - self.plain
        settled = best.deviations[0] <= SETTLED * height or self.belief.is_flat
        if turn < SPARE_SHARE and not len(self.context):
            yield from map(self._look, leads(record, best.points[0], tried, self.rng))
        has_known_rival = len(self.ways) > 1 and len(self.context) > 0
        if turn < (KNOWN_RIVAL_SHARE if has_known_rival else RIVAL_SHARE):
            least_doubt = 0.0 if turn < RIVAL_SHARE else 2 * best.deviations[0]
            rivals = self._rivals(pool, best, height, max(least_doubt, SETTLED * height))
            yield from self._flanks(rivals, height)
            yield rivals
        if settled and turn < SPARE_SHARE:
            yield self._look(gaps(record, self.terrain, tried, self.rng))
        yield from self._flanks(best, height)
        yield best
        yield _by(pool, pool.scores)
        yield self._look(gaps(record, self.terrain, tried, self.rng))

    def _pool(self) -> Array:
        """Return candidates: the known ways, good trials, points near both, and random ones."""
        space, terrain, rng = self.belief.space, self.terrain, self.rng
        trials, rewards = self.belief.record.trials, self.belief.record.rewards
        if self.belief.n_targets:
            misses = np.square(trials.reached - self.context @ space.goal_map).sum(axis=1)
            rewards = np.where(self.belief.record.usable, -misses - trials.costs, np.nan)
        ranks = np.argsort(np.argsort(-rewards, kind="stable")) / len(rewards)
        gaps = np.square(trials.contexts - self.context)[:, ~space.is_target].sum(axis=1)
        good = np.vstack([trials.points[np.argsort(gaps + 0.1 * ranks)[:NEAREST]], self.ways])
        scales = 0.3 / np.sqrt(space.n_params) * rng.random((NUDGED, 1)) ** 2 + space.steps
        nudged = good[rng.integers(len(good), size=NUDGED)]
        nudged += scales * rng.standard_normal(nudged.shape)
        anywhere = rng.uniform(terrain.low, terrain.high, (RANDOM, space.n_params))
        return space.snap(np.vstack([good, nudged, anywhere]).clip(terrain.low, terrain.high))

    def _look(self, points: Array) -> Spots:
        points = self.belief.space.snap(points.clip(self.terrain.low, self.terrain.high))
        return self.terrain.look(points, self.context)

    def _climb(self, starts: Array, extra_daring: float = 0.0) -> Spots:
        """Return the summits near `starts`, best first and on the machine's steps."""
        space, terrain = self.belief.space, self.terrain
        prospect = terrain.prospect._replace(daring=terrain.prospect.daring + extra_daring)
        reach = REACH / np.sqrt(space.n_params)
        low, high = np.clip([starts - reach, starts + reach], terrain.low, terrain.high)
        found = climb(prospect, terrain.inputs(starts, self.context), low, high, QUICK)
        if space.steps.any() or space.has_check:
            shares = np.array([1.0, 0.75, 0.5, 0.25])[:, None, None]
            points = (starts + shares * (found.points - starts)).reshape(-1, space.n_params)
            found = terrain._replace(prospect=prospect).look(space.snap(points), self.context)
        return _by(found, found.scores)

    def _rivals(self, pool: Spots, best: Spots, height: float, least_doubt: float) -> Spots:
        """Return other summits that may be good ways, the most doubtful first."""
        hopes = pool.scores + EXTRA_DARING * pool.deviations
        starts = np.vstack([self.ways, pool.points[hilltops(pool.points, hopes, RIVAL_CLIMBS)]])
        starts = starts[np.linalg.norm(starts - best.points[0], axis=1) > APART]
        found = self._climb(self.rng.permutation(starts)[:RIVAL_CLIMBS], EXTRA_DARING)
        worthy = np.linalg.norm(found.points - best.points[0], axis=1) > APART
        worthy &= found.scores > self.plain + RIVAL_HEIGHT * height
        worthy &= found.deviations > least_doubt
        return _by(found, found.deviations, worthy)

    def _flanks(self, summits: Spots, height: float) -> Iterator[Spots]:
        """Yield points around the first summit, if noise would drown one more trial on top of it.

        The slope is zero there, so only the flanks tell where the top lies and how sharp it is.
        """
        outcomes = self.belief.outcomes
        if self.belief.n_targets or not len(summits.inputs) or self.rng.random() > FLANK_SHARE:
            return
        noise = np.sqrt(outcomes.levels[0, 1] * self.belief.noise(summits.inputs[:1]).item())
        wanted = min(FLANK_LOSS * noise, MOST_FLANK_LOSS * height)
        if noise <= NOISY * summits.deviations[0] or wanted <= 0:
            return
        headings = self.rng.standard_normal((FLANKS, summits.n_params))
        headings /= np.linalg.norm(headings, axis=1)[:, None]
        headings /= outcomes.rates[0, : summits.n_params].clip(1)
        reach = np.full((FLANKS, 1), 0.2)  # in length scales
        for _ in range(3):  # as if the loss were quadratic in the reach
            found = self._look(summits.points[0] + reach * headings)
            losses = (summits.means[0] - found.means).clip(wanted / 9, 25 * wanted)
            reach = np.minimum(reach * np.sqrt(wanted / losses)[:, None], 1.0)
        yield _by(found, found.deviations, losses < 2 * wanted)

    def _acceptable(self, options: Spots) -> Mask:
        fine = options.risks < MOST_RISK
        fine &= options.means - SAFETY * options.deviations >= self.floor
        return fine & ~is_crowded(options, self.taken)


def _by(spots: Spots, merits: Array, kept: Mask | None = None) -> Spots:
    """Return the spots that are `kept`, in order of falling merit."""
    order = np.argsort(-merits, kind="stable")
    return spots.take(order if kept is None else order[kept[order]])
