"""What PoWER, SplitMergeEM and CREPS share: Gaussians fitted to the latest successful trials."""

import math
from dataclasses import dataclass

import numpy as np

from manyways.core.errors import InputError
from manyways.core.rows import REWARD, TICK, Rows, row_width
from manyways.core.space import Space
from manyways.core.values import Array, Indices
from manyways.numerics.gaussian import draw_mixture
from manyways.numerics.local import Sample, fit_local, peak_depth, settle_curvature
from manyways.policies.experts import Expert, context_features, feature_count

# After this many failures in a row, each further one widens the search until a trial succeeds.
PATIENCE, WIDENING = 5, 1.2
WIDEST = 0.25  # the variance at which widening stops: half of a range is one deviation
# The first this many trials are archived, and then ever fewer: as many again each time that the
# count grows by a factor e. They show the shape of a peak after the search has closed in on it.
ARCHIVED = 100
SCATTERED = 15  # the first trials, which lie wide enough to show where a peak levels out


@dataclass
class Memory:
    """Successful trials, oldest first. A failure has no weight, so only a run of them counts."""

    space: Space
    seed: int
    matrix: Array
    archive: Array
    successes: int = 0
    failures_in_a_row: int = 0

    @classmethod
    def empty(cls, space: Space, seed: int) -> "Memory":
        """Return the memory before any trial."""
        return cls(space, seed, *np.empty((2, 0, row_width(space))))

    @property
    def rows(self) -> Rows:
        """The trials that are remembered."""
        return Rows(self.matrix, self.space)

    def add(self, results: Rows) -> int:
        """Take in finished trials, and return how many of them succeeded."""
        failed = results.failed
        fresh = results.matrix[~failed]
        if len(fresh):
            self.failures_in_a_row = int(failed[::-1].argmin())
            self._archive(fresh)
            self.successes += len(fresh)
            joined = np.concatenate([self.matrix, fresh])
            self.matrix = joined.take(joined[:, TICK].argsort(kind="stable"), axis=0)
        else:
            self.failures_in_a_row += len(results)
        return len(fresh)

    def _archive(self, fresh: Array) -> None:
        first = self.successes
        kept = [row for row in range(len(fresh)) if _shelf(first + row) < _shelf(first + row + 1)]
        if kept:
            self.archive = np.concatenate([self.archive, fresh[kept]])

    def forget(self, window: int, keep_best: int = 0) -> None:
        """Drop all but the latest `window` trials and the `keep_best` best."""
        if keep_best:
            kept = np.arange(len(self.matrix)) >= len(self.matrix) - window
            kept[self.best(keep_best)] = True
            self.matrix = self.matrix[kept]
        else:
            self.matrix = self.matrix[-window:].copy()

    def best(self, count: int) -> Indices:
        """Return the indices of the best trials. Of equals, the newer is better."""
        return self.matrix[:, REWARD].argsort(kind="stable")[-count:]

    def draw(self, priors: Array, means: Array, covariances: Array, key: int, count: int) -> Array:
        """Draw from a mixture, which a long run of failures widens."""
        if self.failures_in_a_row > PATIENCE:
            widest = np.log(max(WIDEST / covariances.diagonal(axis1=1, axis2=2).max(), 1.0))
            growth = np.log(WIDENING) * (self.failures_in_a_row - PATIENCE)
            covariances = covariances * np.exp(min(growth, widest))
        return draw_mixture(priors, means, covariances, self.seed, key, count)

    def expert(self, label: int, weight: float, mean: Array, covariance: Array) -> Expert:
        """Describe a Gaussian, whose `mean` has a row for each context feature, as a way."""
        counts = [feature_count(self.space.n_context, degree) for degree in range(3)]
        n_features = max(count for count in counts if count == 1 or 4 * count <= len(self.matrix))
        recent = self._around(mean, self.matrix, n_features)
        if self.space.drift:
            age = self.rows.ticks[-1] - self.rows.ticks
            recent = wide = recent._replace(trend=np.c_[recent.trend, age / max(age[0], 1.0)])
        else:
            older = self.archive[self.archive[:, TICK] < self.matrix[0, TICK]]
            wide = self._around(mean, np.concatenate([older, self.matrix]), n_features)
        fit = fit_local(recent, covariance)
        reward, curvature = fit.level[:n_features], settle_curvature(fit, wide)
        first = self._around(mean, self.archive[:SCATTERED], n_features)
        depth = peak_depth(first.offsets, first.trend @ reward - first.rewards, curvature)
        # One error serves for all contexts, so it is taken over those that were tried.
        error = math.sqrt(np.square(recent.trend * fit.level_errors)[:, :n_features].mean(0).sum())
        return Expert(label, mean, reward, error, weight, covariance, curvature, depth)

    def _around(self, mean: Array, matrix: Array, n_features: int) -> Sample:
        rows = Rows(matrix, self.space)
        features = context_features(rows.contexts)
        centres = self.space.snap((features[:, : len(mean)] @ mean).clip(0.0, 1.0))
        return Sample(rows.points - centres, rows.rewards, features[:, :n_features])


def _shelf(count: int) -> int:
    """Return how many of `count` trials are archived."""
    return count if count <= ARCHIVED else int(ARCHIVED * (1 + math.log(count / ARCHIVED)))


def noise_floor(space: Space, variance: float) -> Array:
    """Return the diagonal of Σ₀: within the user's spread, yet enough to leave a step."""
    return np.maximum(np.minimum(variance, space.spread**2), (space.steps / 3) ** 2)


def refuse_context(search: object, space: Space) -> None:
    """Raise unless the problem is free of context."""
    if space.n_context:
        raise InputError(
            f"{type(search).__name__} cannot use a context, and this problem has one; "
            "use CREPS or BOCPS, or leave the search out"
        )
