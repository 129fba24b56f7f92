"""Repeated trials, which tell exact rewards from noisy ones, and noise from a sudden change."""

import math

from manyways.numerics.jit import step
from manyways.searches.mixture.state import Record

# Trials between repeats: sooner notice of a change, against trials lost to learning.
PERIOD_DRIFTING = 10.0
PERIOD_WATCHING = 32.0
PERIOD_NOISY = 40.0
PERIOD_FIRST = 2.0
OWN_RATE = 0.08  # at least, at which a component's own noise follows its rarer repeats
FIRST_REPEATS = 6  # these come quickly, to measure the noise
NOISE_MEMORY = 20  # repeats over which noise is averaged
OUTLIER = 40.0  # times the known variance: the most that a glitch or a sudden change counts for
MATCHES_FOR_EXACT = 8  # equal repeats in a row that show the noise has gone, for each that differed
SHORTEST_LULL = 150  # trials: changes that come more often leave no time to climb, and are noise


@step
def compare_probe(status: Record, difference: float, reward: float) -> None:
    """Judge a repeat of an exact reward. One that differs is repeated again at once."""
    same = abs(difference) <= 1e-13 * abs(reward)
    status.repeats += 1
    if status.doubting:
        status.doubting, status.changed = False, True
        lull = status.now - status.changed_at if status.changed_at else math.inf
        if not (same and lull >= SHORTEST_LULL):
            status.exact, status.repeats = False, 1
            status.mismatches += 1
            status.noise = (status.noise if same else abs(difference)) / math.sqrt(2.0)
        status.matches = 0
    elif same:
        status.matches += 1
    else:
        status.doubting, status.noise = True, abs(difference)
    if status.exact and not status.doubting:
        status.noise = 0.0

    period = PERIOD_DRIFTING if status.drifts or status.repeats < 3 else PERIOD_WATCHING
    if not status.may_drift:
        period += status.seen // 2
    status.watch_at = int(status.now + (period if status.exact and not status.doubting else 1))


@step
def compare_repeat(status: Record, component: Record, difference: float, drift: float) -> None:
    """Update the noise from two rewards of one point, of whose difference `drift` was expected."""
    if not math.isnan(difference):
        status.repeats += 1
        status.matches = status.matches + 1 if difference == 0.0 else 0
        status.mismatches += difference != 0.0
        variance = min(difference**2, (difference - drift) ** 2) / 2.0
        known = component.noise or status.noise
        if status.repeats > FIRST_REPEATS and known > 0.0:
            variance = min(variance, OUTLIER * max(known, status.noise) ** 2)
        rate = 1.0 / min(status.repeats, NOISE_MEMORY)
        status.noise = math.sqrt((1.0 - rate) * status.noise**2 + rate * variance)
        rate = max(rate, OWN_RATE)
        component.noise = math.sqrt((1.0 - rate) * known**2 + rate * variance)
        if status.matches >= MATCHES_FOR_EXACT * (1 + status.mismatches):
            status.exact, status.changed, status.noise = True, True, 0.0
    period = PERIOD_FIRST if status.repeats < FIRST_REPEATS else PERIOD_NOISY
    status.watch_at = int(status.now + period)
