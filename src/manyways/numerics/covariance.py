"""The kernel: an RBF, plus a share of finer and rougher Matérn 5/2 detail.

Inputs are bent, slid and scaled, which gives *sites*. The correlation depends on their distance.
"""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
from manyways.numerics.warps import bend_input

# Correlations are cut off at e to minus this, as subnormal numbers would slow all that follows.
FAR = 60.0


class Kernel(NamedTuple):
    """The kernel of one output. The parameters are the leading inputs."""

    rates: Array  # the inverse length scale of each input
    bends: Array  # its warp
    slides: Array  # parameters × other inputs: how far the landscape moves along one with the other
    texture: Array  # the detail's share of the variance, and how many times finer it is


@step
def correlation(squared: float, share: float, fineness: float) -> tuple[float, float, float, float]:
    """Return the correlation at a squared distance, and three derivatives of it.

    They are by the squared distance, by the share's logit, and by the fineness's logarithm.
    """
    smooth = math.exp(-min(0.5 * squared, FAR))
    if share == 0:
        return smooth, -0.5 * smooth, 0.0, 0.0
    reach = min(fineness * math.sqrt(5 * squared), FAR)
    decay = math.exp(-reach)
    rough = (1 + reach + reach * reach / 3) * decay
    rough_slope = -share * 5 / 6 * fineness * fineness * (1 + reach) * decay
    return (
        smooth + share * (rough - smooth),
        rough_slope - 0.5 * (1 - share) * smooth,
        share * (1 - share) * (rough - smooth),
        2 * squared * rough_slope,
    )


@step
def squared_distances(site: Array, sites: Array, first: int, out: Array) -> None:
    """Fill `out` with the squared distances from `site` to the columns of `sites` from `first`."""
    for j in range(len(out)):
        out[j] = 0.0
    for axis in range(len(site)):
        here, others = site[axis], sites[axis, first:]
        for j in range(len(out)):
            out[j] += (others[j] - here) * (others[j] - here)


@kernel
def _bend_all(inputs: Array, bends: Array, out: Array) -> None:
    for axis in range(len(bends)):
        for i in range(len(inputs)):
            out[0, axis, i], _, out[1, axis, i] = bend_input(inputs[i, axis], bends[axis])


@kernel
def correlate(rows: Array, sites: Array, texture: Array, upper: bool, out: Array) -> None:
    """Fill `out` (4 × m × n) with what `correlation` gives for each pair of sites.

    With `upper`, the two sets are the same, and only pairs above the diagonal are filled.
    """
    for i in range(rows.shape[1]):
        first = i + 1 if upper else 0
        squared = out[0, i, first:]
        squared_distances(rows[:, i], sites, first, squared)
        for j in range(first, sites.shape[1]):
            value, slope, by_share, by_fineness = correlation(out[0, i, j], texture[0], texture[1])
            out[0, i, j], out[1, i, j] = value, slope
            out[2, i, j], out[3, i, j] = by_share, by_fineness


def place(inputs: Array, settings: Kernel) -> tuple[Array, Array, Array]:
    """Return the sites (inputs × n), the bent inputs, and the derivatives of those by the bends."""
    rates, bends, slides, _ = settings
    bent, by_bend = out = np.empty((2, len(rates), len(inputs)))
    _bend_all(np.ascontiguousarray(inputs), bends, out)
    sites = bent.copy()
    sites[: len(slides)] -= slides @ bent[len(slides) :]
    return rates[:, None] * sites, bent, by_bend


def cross(rows: Array, sites: Array, texture: Array) -> Array:
    """Return the m × n correlations between two sets of sites."""
    out = np.empty((4, rows.shape[1], sites.shape[1]))
    correlate(rows, sites, texture, False, out)
    return out[0]


def gram(sites: Array, texture: Array, noise: Array) -> Array:
    """Return the upper triangle of the noisy correlation matrix, then its three derivatives."""
    out = np.zeros((4, len(noise), len(noise)))
    correlate(sites, sites, texture, True, out)
    out[0].flat[:: len(noise) + 1] = 1 + noise
    return out
