"""How wide a component samples, beyond what its step has set."""

import math

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import dot
from manyways.searches.mixture.state import QUICK, UNFITTED, Record

# After a Newton step the spread costs as much reward as this many times the step's gain, or the
# fit's doubt. Less converges sooner on a clean peak, and more steps over ripples.
GAIN_TO_BEND = 3.5
DOUBT_TO_BEND = 5.0  # on exact rewards; on noisy ones the noise has a rule of its own
MOST_SHRINK = 20.0  # of the variance in one Newton step
# A climb has strayed if its best point beats its samples by so many of their spreads.
STRAY = 0.5
STRAY_PER_PARAMETER = 0.08
STRAY_SCALE = 0.5  # of its spread that it keeps, on being sent back
WIDENING = 1.1  # in each generation whose signal is lost in the noise
NOISY_SIZE = 0.06  # noise widens a component to no more than this
ROUNDING = 0.3  # how far a shape set by noise goes back towards a sphere in each generation,
ANNEALING = 0.9  # and how much that sphere keeps of any size beyond NOISY_SIZE
STEP_FLOOR = 0.3  # of a stepped setting's step, so that its neighbours are still tried
WIDEST = 0.35  # standard deviation along any axis


@step
def bend_for(curvature: Array, doubt: float, gain: float, needed: float, exact: bool) -> float:
    """Return the whitened curvature to aim for. The lower it is, the narrower the next spread."""
    size = len(curvature)
    present = 0.0
    for i in range(size):
        present += curvature[i, i] / size
    unsure = (DOUBT_TO_BEND if exact else 1.0) * math.sqrt(doubt / size)
    progress = 2.0 * GAIN_TO_BEND * gain / size
    return max(progress, unsure, present / MOST_SHRINK, needed * math.sqrt(2.0 / size))


@step
def retreat(status: Record, component: Record, mean: Array, anchor: Array, factor: Array) -> None:
    """Respond to a generation that failed: go back to what has worked, or else look further."""
    if not status.exact:
        component.reward = -math.inf  # the anchor lies amid the failures
    _return_to(anchor, mean, factor, 0.6 if component.reward > -math.inf else 1.3)


@step
def adapt_exact(
    component: Record,
    top: float,
    median: float,
    mean: Array,
    anchor: Array,
    factor: Array,
    steps: Array,
) -> None:
    """Send a quick climb back to a best point that it has left behind, and widen one on a plain."""
    margin = (STRAY + STRAY_PER_PARAMETER * len(factor)) * (top - median)
    strayed = component.reward - top > margin and component.idle > 1
    if strayed and component.kind == QUICK and not component.trusted:
        _return_to(anchor, mean, factor, STRAY_SCALE)
    limit(component, factor, steps, 1.5 * component.size * (top == median), math.inf)


@step
def adapt_noisy(
    component: Record, varied: bool, faint: bool, widest: float, factor: Array, steps: Array
) -> None:
    """Widen a component whose rewards are all alike, or whose signal is lost in the noise."""
    least = 0.0
    if not varied:
        least = 1.5 * component.size
    elif faint:
        widest = min(widest, 1.2 * max(NOISY_SIZE, component.size))
        least = 0.0 if component.trusted else min(WIDENING * component.size, NOISY_SIZE)
        if not (component.trusted or component.roughness == UNFITTED):
            _round_off(factor, component.size)
    limit(component, factor, steps, least, widest)


@step
def _round_off(factor: Array, size: float) -> None:
    """Where no quadratic shows through the noise, any shape that the ranks have set is chance."""
    radius = min(size, NOISY_SIZE + ANNEALING * (size - NOISY_SIZE))
    for i in range(len(factor)):
        for j in range(i + 1):
            factor[i, j] *= math.sqrt(1.0 - ROUNDING)
        factor[i, i] = math.sqrt(factor[i, i] ** 2 + ROUNDING * radius**2)


@step
def _return_to(anchor: Array, mean: Array, factor: Array, scale: float) -> None:
    for i in range(len(factor)):
        mean[0, i] = anchor[0, i]
        for j in range(i + 1):
            factor[i, j] *= scale


@step
def limit(component: Record, factor: Array, steps: Array, least: float, widest: float) -> None:
    """Keep the spread above `least` overall, and within its limits along each axis."""
    size = len(factor)
    variance = 0.0
    for i in range(size):
        variance += dot(factor[i], factor[i]) / size
    overall, total = max(1.0, least / math.sqrt(variance)), 0.0
    for i in range(size):
        width = math.sqrt(dot(factor[i], factor[i]))
        scale = min(overall, min(widest, WIDEST) / width)
        for j in range(i + 1):
            factor[i, j] *= scale
        missing = max((STEP_FLOOR * min(steps[i], 1.0)) ** 2 - (scale * width) ** 2, 1e-34)
        factor[i, i] = math.sqrt(factor[i, i] ** 2 + missing)
        total += dot(factor[i], factor[i])
    component.size = math.sqrt(total / size)
    component.widest = max(component.widest, component.size)
