"""The adaptive Gaussian mixture of Calinon, Pervez and Caldwell (2012)."""

from manyways.searches.split_merge.search import SplitMergeEM

__all__ = ["SplitMergeEM"]
