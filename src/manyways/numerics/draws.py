"""Counter-based random numbers for kernels: a draw depends on its key and index alone.

NumPy code takes `np.random.default_rng([seed, purpose, key])` instead, at about 10 µs.
"""

import math

import numpy as np

from manyways.numerics.jit import step


@step
def _mix(key: int, index: int) -> int:
    """Return output number `index` of the SplitMix64 generator seeded with `key`."""
    bits = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@step
def stream(seed: int, purpose: int, trial: int) -> int:
    """Return the key of an independent stream of draws."""
    return _mix(_mix(_mix(seed, 0), purpose), trial)


@step
def uniform(key: int, index: int) -> float:
    """Return draw number `index` of a stream, uniform in (0, 1)."""
    return ((_mix(key, index) & (2**52 - 1)) + 0.5) / 2.0**52


@step
def normal(key: int, index: int) -> float:
    """Return a standard normal draw, independent of the stream's uniform ones (Box-Muller)."""
    radius = math.sqrt(-2.0 * math.log(uniform(~key, 2 * index)))
    return radius * math.cos(2.0 * math.pi * uniform(~key, 2 * index + 1))
