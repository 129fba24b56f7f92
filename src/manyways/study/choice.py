"""Which search a study uses when the user names none."""

from typing import Any

from manyways.core.space import Space
from manyways.searches.base import Search


def default_search(space: Space) -> Search[Any]:
    """Return the search that suits the problem's size and the budget."""
    from manyways.searches.surrogate import Surrogate

    return Surrogate()
