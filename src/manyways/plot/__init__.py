"""Matplotlib figures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from manyways.core.errors import needs_extra

with needs_extra("plot"):
    from manyways.plot.contexts import policy_lines, policy_map
    from manyways.plot.leeway import tolerances
    from manyways.plot.movements import movement_lines, movement_paths
    from manyways.plot.parameters import landscape
    from manyways.plot.progress import learning_curve, ways_over_time

__all__ = [
    "landscape",
    "learning_curve",
    "movement_lines",
    "movement_paths",
    "policy_lines",
    "policy_map",
    "tolerances",
    "ways_over_time",
]
