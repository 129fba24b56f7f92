"""Where no single trial can be believed: what signal to seek, how long to remember, and the mean.

Drift counts as noise here, and so does a context, as no trial in one can be repeated at will.
"""

import math

from manyways.core.values import Array
from manyways.numerics.jit import step
from manyways.searches.mixture.algebra import dot
from manyways.searches.mixture.fitting import Fit
from manyways.searches.mixture.state import MOST_ROWS, UNFITTED, Record
from manyways.searches.mixture.window import Window

SIGNAL_TO_NOISE = 3.0  # the spread stays wide enough for rewards to differ by this many noises,
SIGNAL_TO_RELIEF = 0.15  # or by this share of the relief, if that is less
RANK_SIGNAL = 0.7  # noises, where there are too many parameters for a quadratic
FAINTEST = 1e-6  # of the relief: the least signal, which keeps the spread from vanishing
# With a context, a way that samples narrowly cannot feel its way into neighbouring contexts. So
# below this size it seeks this share of the relief.
CONTEXT_SIZE = 0.03
CONTEXT_SIGNAL = 0.03
SIGNAL_TO_MISFIT = 0.55  # and at any size this share of what its fit misses; more may run away
NOISY_CONTEXT_SIZE = 0.09  # in a wider one, a misfit is blamed on the quadratic and not on noise
UNSURE_NOISE = 2.5  # times its first estimate, that the noise may well be
MEMORY_GROWTH = 1.2  # for each generation that is limited by noise
OUTDATED = 2.0  # times the noise's variance: a greater misfit shows that the past no longer fits
TREND_PRIOR = 0.1  # of the relief: the drift to expect over a window
# Standard errors by which the reward must fall away, to show a new peak and to keep a known one.
NEW_PEAK = 3.0
KNOWN_PEAK = 2.0
CALM_PACE = 0.35  # of a usual step by ranks, for each usual generation's worth of noisy rows
CALM_SIZE = 0.08  # a wider component goes slower still, as each of its steps goes further
CALM_FOLLOW = 0.4  # how far the anchor follows such a step: less averages more, and lags more
STILL_FOLLOW = 0.12  # the least that this falls to, where no drift is known
BIAS = 0.15  # of the signal: how far a quadratic may miss the height of a peak that is not one


@step
def measured(status: Record, component: Record) -> float:
    """Return the standard deviation of a component's rewards at one point."""
    return 0.0 if status.exact else component.noise or status.noise


@step
def time_ridge(status: Record, noise: float) -> float:
    """Return the ridge, in rows, that keeps noise from passing for a trend."""
    return min(noise / (TREND_PRIOR * status.relief + 1e-300), 1e6) ** 2 + 1e-6


@step
def weigh(
    status: Record,
    component: Record,
    model: Fit,
    rough_signal: float,
    contextual: bool,
    quadratic: bool,
    fits: bool,
) -> tuple[float, float]:
    """Return by how much the rewards in a component's spread differ, and how much they should."""
    if model.doubt == math.inf:
        return rough_signal, 0.0 if contextual else UNSURE_NOISE * measured(status, component)
    residual, total = math.sqrt(model.misfit), model.signal + model.misfit
    if contextual:
        component.noise = residual
        narrow = component.size < CONTEXT_SIZE
        if not (fits or (quadratic and component.size < NOISY_CONTEXT_SIZE)):
            return math.sqrt(total), 0.0
        least = (CONTEXT_SIGNAL if narrow else FAINTEST) * status.relief
        return math.sqrt(model.signal), max(SIGNAL_TO_MISFIT * residual, least)
    unsure = 1.0 + (UNSURE_NOISE - 1.0) * 3.0 / (status.repeats + 2.0)
    noise = min(unsure * measured(status, component), residual if fits else math.inf)
    # Ranks see only the smoothed peak, whose top may lie elsewhere, so they work nearer the noise.
    wished = min(SIGNAL_TO_NOISE * noise, SIGNAL_TO_RELIEF * status.relief) if quadratic else 0.0
    least = 0.0 if fits else noise if quadratic else RANK_SIGNAL * noise
    signal = math.sqrt(model.signal if fits else max(total - noise**2, 0.0))
    return signal, max(wished, least, FAINTEST * status.relief)


@step
def pace(status: Record, component: Record, rows: int) -> float:
    """Return the share of a usual step by ranks that these rows can justify."""
    if status.exact or not component.calm:
        return 1.0
    narrowness = 1.0
    if component.roughness != UNFITTED or component.generation < 4:  # many parameters need haste
        narrowness = min(CALM_SIZE / component.size, 1.0) ** 2
    return min(CALM_PACE * narrowness * rows / component.population, 1.0)


@step
def remember(component: Record, model: Fit, noise: float, rows: int) -> None:
    """Reach further back while noise is the limit, and less far once the past no longer fits."""
    outdated = component.trusted and model.misfit > OUTDATED * noise**2
    if model.misfit > 5.0 * OUTDATED * noise**2:
        component.memory *= 0.3
    elif component.calm and not outdated:
        component.memory = min(max(component.memory, float(rows)) * MEMORY_GROWTH, MOST_ROWS)
    else:
        component.memory *= 0.7
    if model.fall > (KNOWN_PEAK if component.listed else NEW_PEAK):
        component.peaked = max(component.peaked, 0) + 1
    else:
        component.peaked = min(component.peaked, 0) - 1


@step
def estimate(
    status: Record,
    component: Record,
    window: Window,
    model: Fit,
    median: float,
    gain: float,
    level: Array,
    timed: bool,
) -> None:
    """Estimate the reward at the mean, its error and its trend."""
    terms = len(level)
    for term in range(terms):
        level[term] = model.coefficients[term]
    level[0] += median + gain * component.arrived
    if terms == 1 and not component.trusted:  # far from every sample, the fit is a guess
        highest = -math.inf
        for n in range(len(window.rewards)):
            highest = max(highest, window.rewards[n])
        level[0] = min(level[0], highest)
    reward, seen, squares, total = 0.0, 0.0, 0.0, 1e-300
    for n in range(window.fresh):
        if window.weights[n] > 0.0:
            reward += window.weights[n] * dot(level, window.features[n])
            seen += window.weights[n] * window.rewards[n]
            squares += window.weights[n] * (window.rewards[n] - median) ** 2
            total += window.weights[n]
    if terms > 1 and component.peaked < 0 and reward > seen:
        # With no sign of a peak, as beyond a bound, the mean is no better than its samples.
        level[0], reward = level[0] - (reward - seen) / total, seen
    component.reward, component.tick, component.span = reward / total, status.now, model.span
    variance = max(model.error**2, model.doubt) + BIAS**2 * model.signal
    component.error = math.sqrt(min(variance, squares / total + status.noise**2))
    component.trend = model.coefficients[terms] / model.span if timed and component.trusted else 0.0


@step
def move_anchor(status: Record, component: Record, gain: float, mean: Array, anchor: Array) -> None:
    """Recommend the mean, or where noise shakes it, its recent average."""
    share = 1.0
    if component.calm and not component.trusted:
        share = CALM_FOLLOW if status.drifts else max(1.0 / (2.0 + component.calm), STILL_FOLLOW)
    if component.count < component.held:
        if (component.calm or component.generation < 4) and gain < 2.0 * component.error:
            return
        component.held = 0
    for term in range(len(mean)):
        for i in range(mean.shape[1]):
            anchor[term, i] += share * (mean[term, i] - anchor[term, i])
