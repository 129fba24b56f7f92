"""One generation of one component: fit its window, take a step, and set its spread."""

import math

import numpy as np

from manyways.core.values import Array
from manyways.numerics.jit import kernel, step
from manyways.searches.mixture import noise, spread
from manyways.searches.mixture.algebra import clamp, dot
from manyways.searches.mixture.evolution import evolve
from manyways.searches.mixture.fitting import (
    MOST_COLUMNS,
    Fit,
    column_count,
    curvature_of,
    fit,
)
from manyways.searches.mixture.newton import match_shape, newton_step, unwhiten
from manyways.searches.mixture.state import MOST_ROWS, SCOUTS, Record, Table
from manyways.searches.mixture.window import Window, discount_outliers, gather, top_and_median

# Rows in a window for each column of a quadratic: more are steadier, and fewer are more local.
EXACT_ROWS = 2.6
NOISY_ROWS = 5.0
CONTEXT_ROWS = 2.6
# A quadratic is followed if its doubt is below this share of its signal.
EXACT_TRUST = 0.05
NOISY_TRUST = 0.18
BLUR = 0.4  # standard errors of curvature added as damping, so that noise sets no step's length
MATCH_RATE = 0.6  # how far the covariance moves towards the inverse curvature in one step
ARRIVAL = 0.7  # in sample distances: a shorter Newton step has found the top
UNSEEN_GAIN = 10.0  # times what a fit's doubt would cost on a true quadratic; a cusp hides more
IDLE_STEPS = 3.0  # Newton steps with no improvement, after which quadratics are rested
FINEST_CURVATURE = 1e-3  # of the relief: finer differences say nothing of a peak's useful width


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
    gates: Array,
    log: Array,
    degrees: Array,
    steps: Array,
    slot: int,
) -> None:
    """Take one step with the component's fresh rows: by a quadratic if one fits, or by ranks."""
    status, component = statuses[0], components[slot]
    mean, anchor, factor = means[slot], anchors[slot], factors[slot]
    terms, size = mean.shape
    timed = status.may_drift and not status.exact
    columns = column_count(terms, size, timed, True)
    quadratic, rows = _plan_fit(status, component, columns, terms)
    window = gather(status, component, means, gates, slot, factor, log, rows)
    component.fresh, component.stepped = 0, True
    component.trusted = component.arrived = False
    component.generation += 1
    component.idle += 1

    top, median = top_and_median(window.rewards, window.sampled, window.fresh)
    if top == -math.inf:
        spread.retreat(status, component, mean, anchor, factor)
        spread.limit(component, factor, steps, 0.0, math.inf)
        return
    if status.surveys == 0:
        status.relief = max(status.relief, top - median)
    blur = noise.measured(status, component)
    discount_outliers(window, median, max(top - median, 2.0 * blur) + 1e-300)
    time_ridge = noise.time_ridge(status, blur)
    model = fit(window, median, timed, quadratic, degrees, component.roughness, time_ridge)
    fits = quadratic and model.doubt < (EXACT_TRUST if status.exact else NOISY_TRUST) * model.signal
    if quadratic:
        component.roughness = min(model.misfit / (model.signal + 1e-300), 1.0)

    advantages = _advantages(window, model, timed and (fits or not quadratic))
    best, middle = top_and_median(advantages, window.sampled, window.fresh)
    component.potential = (best - middle) * (1.0 + 0.25 * size)
    signal, needed = best - middle, 0.0
    if not status.exact:
        signal, needed = noise.weigh(status, component, model, signal, terms > 1, quadratic, fits)
    component.calm = component.calm + 1 if signal <= 1.5 * needed else 0
    telling = signal > FINEST_CURVATURE * status.relief or component.sharpness <= 0.0
    if telling and model.doubt < math.inf:
        sharpness = -2.0 * model.coefficients[terms + 2 * timed] / component.size**2
        component.sharpness += 0.2 * (sharpness - component.sharpness)

    gain = 0.0
    if fits:
        curvature = curvature_of(model.coefficients, terms, size, timed)
        if telling or not component.modelled:
            unwhiten(curvature, factor, curvatures[slot])
            component.modelled = True
        rate = MATCH_RATE if status.exact else min(MATCH_RATE, 2.0 * window.fresh / rows)
        gain = _follow(status, component, model, curvature, needed, rate, mean, factor, timed)
    first_size = components[SCOUTS].size
    if not component.trusted:
        pace = noise.pace(status, component, window.fresh)
        evolve(window, advantages, degrees, first_size, pace, mean, paths[slot], factor)
    _keep_in_reach(mean)

    if status.exact:
        component.centre_due = component.trusted
        if quadratic:
            _schedule_fit(component, columns)
        spread.adapt_exact(component, top, median, mean, anchor, factor, steps)
    else:
        noise.remember(component, model, noise.measured(status, component), rows)
        noise.estimate(status, component, window, model, median, gain, levels[slot], timed)
        noise.move_anchor(status, component, gain, mean, anchor)
        widest = first_size if terms > 1 and columns > MOST_COLUMNS else math.inf
        varied = top > median or blur > 0.0  # under noise, a generation may be alike by chance
        spread.adapt_noisy(component, varied, signal <= needed, widest, factor, steps)


@step
def _plan_fit(status: Record, component: Record, columns: int, terms: int) -> tuple[bool, int]:
    """Say whether to try a quadratic, and how many rows to fit."""
    rows, wanted = component.count - component.since, float(component.fresh)
    enough = rows >= (1.1 if status.exact else 1.5) * columns + 3
    quadratic = enough and columns <= MOST_COLUMNS and component.count >= component.fit_at
    if quadratic:
        per_column = EXACT_ROWS if status.exact else NOISY_ROWS if terms == 1 else CONTEXT_ROWS
        wanted = max(wanted, per_column * columns + 4)
    if not status.exact:
        wanted = max(wanted, component.memory, 8.0 * (terms + 2))
    return quadratic, int(min(wanted, MOST_ROWS, rows))


@step
def _schedule_fit(component: Record, columns: int) -> None:
    """Wait ever longer between quadratics while they are of no use."""
    if component.trusted and component.idle < IDLE_STEPS:
        component.misfits = 0
        return
    component.misfits += 1
    pause = columns * min(0.1 + 0.2 * component.misfits**2, 6.0)
    component.fit_at = component.count + int(pause + 1.1 * component.population * component.trusted)


@step
def _follow(
    status: Record,
    component: Record,
    model: Fit,
    curvature: Array,
    needed: float,
    rate: float,
    mean: Array,
    factor: Array,
    timed: bool,
) -> float:
    """Step towards the quadratic's top, and give the spread its shape. Return the gain in view."""
    gradients = model.coefficients[len(mean) + 2 * timed + 1 :]
    damping = BLUR * math.sqrt(model.doubt / len(model.coefficients))
    length, gain = newton_step(gradients, curvature, damping, mean, factor)
    component.trusted, component.arrived = length < math.inf, length < ARRIVAL
    if component.trusted:
        bend = spread.bend_for(curvature, model.doubt, gain, needed, status.exact)
        match_shape(curvature, factor, bend, rate)
    if component.arrived:
        component.potential = 2.0 * gain + UNSEEN_GAIN * model.doubt / math.sqrt(model.signal)
    return gain


@step
def _advantages(window: Window, model: Fit, timed: bool) -> Array:
    """Return the fresh rewards, less what their contexts and times alone account for."""
    terms = window.features.shape[1]
    advantages = np.empty(window.fresh)
    for n in range(window.fresh):
        advantages[n] = window.rewards[n] - dot(window.features[n, 1:], model.coefficients[1:])
        if timed:
            time = -window.ages[n] / model.span
            slope, bend = model.coefficients[terms], model.coefficients[terms + 1]
            advantages[n] -= time * (slope + time * bend)
    return advantages


@step
def _keep_in_reach(mean: Array) -> None:
    """Let the mean pass a bound only so far that it still comes back in some context."""
    for i in range(mean.shape[1]):
        swing = 0.0
        for term in range(1, len(mean)):
            swing += math.sqrt(3.0) * abs(mean[term, i])
        mean[0, i] = clamp(mean[0, i], -swing, 1.0 + swing)
