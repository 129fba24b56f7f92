"""Which search a study uses when the user names none."""

from typing import Any

import manyways
from manyways.core.space import Space
from manyways.searches.base import Search

# `Surrogate` needs far fewer trials, and `Mixture` a thousandth of the CPU for each. Past these
# numbers of trials, without context and with it, `Surrogate` improves little and `Mixture` is near.
MANY_TRIALS, MANY_WITH_CONTEXT = 1_000, 3_000
MANY_PARAMS = 40  # past this, a Gaussian process has too much to learn from so few trials


def default_search(space: Space, budget: int | None) -> Search[Any]:
    """Return the search that suits the problem's size and the budget."""
    many = MANY_WITH_CONTEXT if space.n_context else MANY_TRIALS
    if space.n_params > MANY_PARAMS or (budget or 0) > many:
        return manyways.Mixture()
    from manyways.study.handover import Handover

    return Handover(after=many)
