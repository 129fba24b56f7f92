"""One generation of one component: fit its window, take a step, and set its spread and memory."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture.algebra import clamp, dot
from manyways.searches.mixture.evolution import evolve
from manyways.searches.mixture.fitting import Fit, column_count, curvature_of, fit
from manyways.searches.mixture.newton import match_shape, newton_step, unwhiten
from manyways.searches.mixture.state import Record, Table
from manyways.searches.mixture.window import Window, gather, top_and_median, weigh

MOST_COLUMNS = 140  # a larger quadratic costs more time than its steps save
MOST_ROWS = 1024  # in a window
ROWS_PER_COLUMN = 1.8  # in a window at least: more are steadier, fewer are more local
TRUST = 0.05  # a quadratic is followed if its doubt is below this share of its signal
STEP_TO_SCALE = 1.0  # after a Newton step, the spread follows the step's length
MOST_SHRINK = 0.25  # of the spread in one Newton step
SIGNAL_TO_NOISE = 4.0  # the spread stays wide enough for rewards to differ by this many noises,
SIGNAL_TO_RELIEF = 0.1  # or by this share of the relief, if that is less
NOISY_SIZE = 0.5  # noise widens a component to no more than this share of the first spread
MEMORY_GROWTH = 1.2  # for each generation that is limited by noise
TREND_PRIOR = 0.1  # of the relief: the drift to expect over a window
STEP_FLOOR = 0.3  # of a stepped setting's step, so that its neighbours are still tried
WIDEST = 0.35  # standard deviation along any axis
FINEST_CURVATURE = 1e-5  # of the relief: finer differences say nothing of a peak's useful width


@kernel
def climb(
    statuses: Table,
    components: Table,
    means: Array,
    anchors: Array,
    paths: Array,
    factors: Array,
    curvatures: Array,
    levels: Array,
    log: Array,
    steps: Array,
    slot: int,
) -> None:
    """Take one step with the component's fresh rows."""
    status, component = statuses[0], components[slot]
    mean, factor = means[slot], factors[slot]
    terms, size = mean.shape
    timed = status.may_drift and not status.exact
    columns = column_count(terms, size, timed, True)
    quadratic = columns <= MOST_COLUMNS and component.count >= component.fit_at
    quadratic = quadratic and component.count - component.since >= 1.2 * columns + 2
    wanted = max(component.fresh, ROWS_PER_COLUMN * columns + 4 if quadratic else 0.0)
    if not status.exact:
        wanted = max(wanted, component.memory, 8.0 * (terms + 2))
    most = int(min(wanted, MOST_ROWS, component.count - component.since))
    window = gather(status, component, means, slot, factor, log, most)
    component.fresh, component.stepped = 0, True
    component.generation += 1
    component.idle += 1

    top, median = top_and_median(window.rewards, window.sampled, window.fresh)
    if top == -math.inf:
        if not status.exact:
            component.reward = -math.inf  # the anchor is the mean, amid the failures
        _retreat(component, mean, anchors[slot], factor)
        return
    noise = component.noise if terms > 1 else status.noise
    spread = max(top - median, noise)
    if status.surveys == 0:
        status.relief = max(status.relief, top - median)
    weigh(window, median, spread + 1e-300)
    time_ridge = (noise / (TREND_PRIOR * status.relief + 1e-300)) ** 2 + 1e-6
    model = fit(window, median, timed, quadratic, time_ridge)
    trusted = quadratic and model.doubt < TRUST * model.signal

    advantages = _advantages(window, model, timed, trusted or not quadratic)
    best, middle = top_and_median(advantages, window.sampled, window.fresh)
    signal = math.sqrt(model.signal if trusted else max(0.5 * (best - middle) ** 2 - noise**2, 0.0))
    needed = min(SIGNAL_TO_NOISE * noise, max(SIGNAL_TO_RELIEF * status.relief, 0.3 * noise))
    component.potential = (best - middle) * (1.0 + 0.25 * size)
    component.calm = component.calm + 1 if signal <= 1.5 * needed else 0
    telling = signal > FINEST_CURVATURE * status.relief
    if telling and model.doubt < math.inf:
        sharpness = -2.0 * model.coefficients[terms + 2 * timed] / component.size**2
        component.sharpness += 0.2 * (sharpness - component.sharpness)

    length = -1.0
    if trusted:
        curvature = curvature_of(model.coefficients, terms, size, timed)
        if telling or not component.modelled:
            unwhiten(curvature, factor, curvatures[slot])
            component.modelled = True
        length = newton_step(model.coefficients[terms + 2 * timed + 1 :], curvature, mean, factor)
        if length >= 0.0:
            blur = math.sqrt(model.doubt / model.signal)
            scale = clamp(max(STEP_TO_SCALE * length, 3.0 * blur), MOST_SHRINK, 1.5)
            scale = max(scale, min(math.sqrt(needed / signal), 1.1))
            match_shape(curvature, factor, scale, min(1.0, 2.0 * component.population / most))
    if length < 0.0:
        evolve(window, advantages, mean, paths[slot], factor)
    if quadratic:
        component.misfits = 0 if length >= 0.0 and component.idle < 3 else component.misfits + 1
        component.fit_at = component.count + int(columns * min(0.2 + 0.2 * component.misfits**2, 6))
    component.centre_due = length >= 0.0 and status.exact

    least = 0.0
    if length < 0.0 and signal <= needed:
        widest = NOISY_SIZE * components[0].widest
        least = min(component.size * (1.05 if best > middle else 1.5), widest)
    _limit_spread(component, factor, steps, least)
    if not status.exact:
        _remember(component, model, noise, trusted, most)
        _estimate(status, component, window, model, median, top, levels[slot], timed)
    for term in range(terms):
        for i in range(size):
            if terms == 1:
                mean[term, i] = clamp(mean[term, i], 0.0, 1.0)
            if not status.exact:
                anchors[slot, term, i] = mean[term, i]


@step
def _retreat(component: Record, mean: Array, anchor: Array, factor: Array) -> None:
    """Respond to a generation that failed: go back to what has worked, or else look further."""
    scale = 0.6 if component.reward > -math.inf else min(1.3, WIDEST / component.size)
    component.size *= scale
    for i in range(len(factor)):
        mean[0, i] = anchor[0, i]
        for j in range(i + 1):
            factor[i, j] *= scale


@step
def _advantages(window: Window, model: Fit, timed: bool, usable: bool) -> Array:
    """Return the fresh rewards, less what their contexts and times alone account for."""
    terms = window.features.shape[1]
    advantages = np.empty(window.fresh)
    for n in range(window.fresh):
        advantages[n] = window.rewards[n]
        if model.doubt < math.inf and (usable or terms > 1):
            advantages[n] -= dot(window.features[n, 1:], model.coefficients[1:])
            if timed:
                time = -window.ages[n] / model.span
                slope, bend = model.coefficients[terms], model.coefficients[terms + 1]
                advantages[n] -= time * (slope + time * bend)
    return advantages


@step
def _limit_spread(component: Record, factor: Array, steps: Array, least: float) -> None:
    """Keep the spread above `least` overall, and within its limits along each axis."""
    size = len(factor)
    variance = 0.0
    for i in range(size):
        variance += dot(factor[i], factor[i]) / size
    overall, total = max(1.0, least / math.sqrt(variance)), 0.0
    for i in range(size):
        width = math.sqrt(dot(factor[i], factor[i]))
        scale = min(overall, WIDEST / width)
        for j in range(i + 1):
            factor[i, j] *= scale
        missing = max((STEP_FLOOR * min(steps[i], 1.0)) ** 2 - (scale * width) ** 2, 1e-34)
        factor[i, i] = math.sqrt(factor[i, i] ** 2 + missing)
        total += dot(factor[i], factor[i])
    component.size = math.sqrt(total / size)
    component.widest = max(component.widest, component.size)


@step
def _remember(component: Record, model: Fit, noise: float, trusted: bool, rows: int) -> None:
    """Reach further back while noise is the limit, and less far once the past no longer fits."""
    outdated = trusted and model.misfit > 2.0 * noise**2
    longer = component.calm > 0 and not outdated
    memory = (
        max(component.memory, float(rows)) * MEMORY_GROWTH if longer else 0.8 * component.memory
    )
    component.memory = min(memory, float(MOST_ROWS))


@step
def _estimate(
    status: Record,
    component: Record,
    window: Window,
    model: Fit,
    median: float,
    top: float,
    level: Array,
    timed: bool,
) -> None:
    """Estimate the reward at the mean, where no single trial gives it."""
    terms, fitted = len(level), model.doubt < math.inf
    for term in range(terms):
        level[term] = model.coefficients[term] if fitted else 0.0
    if terms == 1:
        reach = top - median + status.noise
        level[0] = clamp(level[0], -status.noise, 2.0 * reach)
    level[0] += median
    reward, squares, centres = 0.0, 0.0, 0.0
    for n in range(len(window.rewards)):
        reward += dot(level, window.features[n]) / len(window.rewards)
        if not window.sampled[n]:
            squares += window.weights[n] * model.residuals[n] ** 2
            centres += window.weights[n]
    if terms > 1 and fitted and centres > 1.0:
        component.noise += 0.3 * (math.sqrt(squares / centres) - component.noise)
    component.reward, component.tick = reward, status.now
    component.error = math.sqrt(model.doubt) if fitted else max(top - median, status.noise)
    component.trend = model.coefficients[terms] / model.span if timed and fitted else 0.0
