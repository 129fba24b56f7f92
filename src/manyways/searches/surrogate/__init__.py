"""`Surrogate`, the search for few costly trials."""

from manyways.searches.surrogate.search import Surrogate

__all__ = ["Surrogate"]
