"""What a search has learned, in unit-cube terms and with rewards to maximise."""

import math
from typing import NamedTuple

import msgspec

from manyways.core.values import Array


class Way(NamedTuple):
    """One way to do the task in one context."""

    label: int
    point: Array
    reward: float
    reward_std: float
    weight: float  # its share of the search's attention; the policy scales these to sum to one
    covariance: Array  # the spread of good points around it
    curvature: Array  # minus the Hessian of the reward, positive semi-definite
    depth: float = math.inf  # how far the reward falls before the peak levels out


class Model(msgspec.Struct, frozen=True, tag_field="kind", forbid_unknown_fields=True, eq=False):
    """The base of the model kinds. Their fields are the policy file's format.

    Array fields hold finite floats only, as JSON has no others.
    """

    def ways(self, context: Array) -> list[Way]:
        """Return the distinct ways in this context, best first. There is at least one."""
        raise NotImplementedError

    def point(self, context: Array, label: int | None = None) -> Array | None:
        """Return the point of the best way, or of the way with `label`, or None if it has none.

        It equals what `ways` lists. A kind overrides this where it has a quicker route.
        """
        ways = self.ways(context)
        return next((way.point for way in ways if label is None or way.label == label), None)

    def validate(self, n_params: int, n_context: int) -> None:
        """Raise ValueError unless all shapes and values fit together. A file may hold anything."""
        raise NotImplementedError
