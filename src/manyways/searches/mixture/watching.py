"""Repeated trials, which tell exact rewards from noisy ones, and noise from a sudden change."""

import math

from manyways.numerics.jit import step
from manyways.searches.mixture.state import Record

# Trials between repeats: sooner notice of a change, against trials lost to learning.
PERIOD_DRIFTING, PERIOD_WATCHING, PERIOD_NOISY = 12, 32, 40
FIRST_REPEATS = 6  # these come quickly, to measure the noise
NOISE_MEMORY = 10  # repeats over which noise is averaged
MATCHES_FOR_EXACT = 8  # so many equal repeats in a row show that the noise has gone
MATCHES_FOR_CHANGE = 3  # changes that come closer together than this are noise


@step
def compare_probe(status: Record, difference: float, reward: float) -> None:
    """Judge a repeat of an exact reward. One that differs is repeated again at once."""
    same = abs(difference) <= 1e-12 * (abs(reward) + status.relief)
    status.repeats += 1
    if status.doubting:
        status.doubting = False
        if same and status.matches >= MATCHES_FOR_CHANGE:
            status.changed = True
        else:
            status.exact, status.repeats = False, 1
            status.noise = max(status.noise, abs(difference)) / math.sqrt(2.0)
        status.matches = 0
    elif same:
        status.matches += 1
    else:
        status.doubting, status.noise = True, abs(difference)
    if status.exact and not status.doubting:
        status.noise = 0.0

    period = PERIOD_DRIFTING if status.drifts else PERIOD_WATCHING
    if not status.may_drift:
        period += status.seen // 2
    status.watch_at = int(status.now) + (1 if status.doubting else period)


@step
def compare_repeat(status: Record, difference: float) -> None:
    """Update the noise from two rewards of one point, taken in quick succession."""
    if not math.isnan(difference):
        status.repeats += 1
        status.matches = status.matches + 1 if difference == 0.0 else 0
        variance = difference**2 / 2.0
        if status.repeats > FIRST_REPEATS and status.noise > 0.0:
            variance = min(variance, 16.0 * status.noise**2)  # an outlier, or a sudden change
        rate = 1.0 / min(status.repeats, NOISE_MEMORY)
        status.noise = math.sqrt((1.0 - rate) * status.noise**2 + rate * variance)
        if status.matches >= MATCHES_FOR_EXACT:
            status.exact, status.changed, status.noise = True, True, 0.0
    period = PERIOD_DRIFTING if status.repeats < FIRST_REPEATS else PERIOD_NOISY
    status.watch_at = int(status.now) + period
