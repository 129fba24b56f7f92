"""`Mixture`: finds every optimum and follows them as they move, for many cheap trials."""

from manyways.searches.mixture.search import Mixture

__all__ = ["Mixture"]
