"""The conformance suite that every search must pass."""

from manyways.testing.suite import ConformanceError, check_search

__all__ = ["ConformanceError", "check_search"]
