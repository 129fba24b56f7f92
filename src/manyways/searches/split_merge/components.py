"""One Gaussian of the mixture, and how it splits and merges (section II-D)."""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.numerics.gaussian import add_outer
from manyways.numerics.jit import step

REACH = math.sqrt(3 / 4)  # the paper's u: how far apart the halves of a split are placed


class Component(NamedTuple):
    """A Gaussian with its prior."""

    weight: float
    mean: Array
    covariance: Array


@step
def merge(a: Component, b: Component) -> Component:
    """Return the Gaussian with the same mass, mean and covariance as the pair (eq. 4)."""
    weight = a.weight + b.weight
    share = a.weight / weight
    gap = a.mean - b.mean
    covariance = share * a.covariance + (1 - share) * b.covariance
    add_outer(covariance, share * (1 - share), gap)
    return Component(weight, b.mean + share * gap, covariance)


@step
def split(whole: Component) -> tuple[Component, Component]:
    """Return two equal halves along the principal axis (eq. 5, with α = β = ½)."""
    variances, axes = np.linalg.eigh(whole.covariance)
    shift = REACH * math.sqrt(variances[-1]) * axes[:, -1]
    covariance = whole.covariance.copy()
    add_outer(covariance, -1.0, shift)
    half = whole.weight / 2
    return (
        Component(half, whole.mean - shift, covariance),
        Component(half, whole.mean + shift, covariance),
    )
