"""The trials that are kept, and what has been noted about each."""

from dataclasses import dataclass

import numpy as np

from manyways.core.rows import Rows, row_width
from manyways.core.space import Space
from manyways.core.values import Array, Mask
from manyways.numerics.spacing import farthest
from manyways.searches.surrogate.outliers import screen

CAPACITY, THINNED, NEWEST = 400, 320, 80  # trials: at most, after thinning, and kept regardless


@dataclass
class Record:
    space: Space
    matrix: Array  # the trials, as rows
    remarks: Array  # a row for each, whose columns are named below
    rewards: Array  # as screened, with NaN for the trials that the model leaves out
    failures: Array  # one for those that count as failed, else zero

    @classmethod
    def empty(cls, space: Space) -> "Record":
        return cls(space, np.empty((0, row_width(space))), np.empty((0, 4)), *np.empty((2, 0)))

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def trials(self) -> Rows:
        return Rows(self.matrix, self.space)

    @property
    def surprises(self) -> Array:
        """By how many deviations each trial beat its prediction, as it came."""
        return self.remarks[:, 0]

    @property
    def windfalls(self) -> Array:
        """The same, as a share of the range of the modelled values."""
        return self.remarks[:, 1]

    @property
    def verdicts(self) -> Array:
        """Whether each is an outlier."""
        return self.remarks[:, 2]

    @property
    def luck(self) -> Array:
        """By how much each reward exceeds the model's mean there, as of the last fit."""
        return self.remarks[:, 3]

    @property
    def usable(self) -> Mask:
        """Which trials the model of the outcomes takes in."""
        return ~np.isnan(self.rewards)

    def add(self, results: Rows) -> None:
        self.matrix = np.vstack([self.matrix, results.matrix])
        self.remarks = np.vstack([self.remarks, np.zeros((len(results), 4))])
        self.screen()

    def screen(self) -> None:
        """Bring the rewards and failures into line with the trials and verdicts."""
        self.rewards, failed = screen(self.trials, self.verdicts)
        self.failures = failed.astype(float)

    def thin(self, drifts: bool) -> None:
        """Past the capacity, keep the newest trials, and without drift a spread of the others.

        The better the trials, the closer together they are kept.
        """
        if len(self) <= CAPACITY:
            return
        trials, newest = self.trials, THINNED if drifts else NEWEST
        by_age = np.argsort(trials.ticks, kind="stable")
        older, kept = by_age[:-newest], by_age[-newest:]
        ranks = np.argsort(np.argsort(-self.rewards[older], kind="stable")) / len(older)
        places = np.hstack([trials.points, trials.contexts])[older]
        spread = farthest(places, max(THINNED - newest, 1), 1 / np.sqrt(ranks + 0.01))
        kept = np.sort(np.concatenate([older[spread], kept]))
        self.matrix, self.remarks = self.matrix[kept], self.remarks[kept]
        self.screen()
