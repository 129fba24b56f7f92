"""Trials as a search sees them: one row of floats each, in unit-cube terms."""

import numpy as np

from manyways.core.space import Space
from manyways.core.values import Array, Mask

NOTE_SIZE = 4
# Columns of a row. The point is followed by the context, and that by what was reached.
TICK, REWARD, COST, NOTE, POINT = 0, 1, 2, 3, 3 + NOTE_SIZE


def row_width(space: Space) -> int:
    """Return the number of columns in a row."""
    return POINT + space.n_params + space.n_context + space.n_targets


class Rows:
    """Named views of a C-ordered matrix, which a kernel can also take whole.

    The matrix belongs to the study: a search copies what it keeps, and never writes to it.
    """

    __slots__ = ("matrix", "space")

    def __init__(self, matrix: Array, space: Space) -> None:
        self.matrix = matrix
        self.space = space

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def ticks(self) -> Array:
        """When each trial ran, counted in trials. This is the clock for drift."""
        return self.matrix[:, TICK]

    @property
    def rewards(self) -> Array:
        """Rewards to maximise, within ±1e100. NaN where the trial failed or is pending."""
        return self.matrix[:, REWARD]

    @property
    def failed(self) -> Mask:
        """Which of these finished trials failed."""
        return np.isnan(self.rewards)

    @property
    def costs(self) -> Array:
        """The cost told beside `reached`, or zero."""
        return self.matrix[:, COST]

    @property
    def notes(self) -> Array:
        """What the search noted with each proposal. NaN where it did not propose the trial."""
        return self.matrix[:, NOTE:POINT]

    @property
    def points(self) -> Array:
        """The parameters that really ran, which may differ from those proposed."""
        return self.matrix[:, POINT : POINT + self.space.n_params]

    @property
    def contexts(self) -> Array:
        """The contexts in which they ran."""
        first = POINT + self.space.n_params
        return self.matrix[:, first : first + self.space.n_context]

    @property
    def reached(self) -> Array:
        """What was reached, scaled so that each squared miss has weight one."""
        return self.matrix[:, POINT + self.space.n_params + self.space.n_context :]
