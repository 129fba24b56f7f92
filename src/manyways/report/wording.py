"""Numbers as a report words them."""

import math

from manyways.policies.optimum import Optimum

MOST_DIGITS = 8
PLUS_OR_MINUS = "\N{NBSP}±\N{NBSP}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def estimate(optimum: Optimum) -> str:
    """Return a reward with two standard errors, and no more digits than those justify."""
    reward, error = optimum.reward, 2 * optimum.reward_std
    if error <= abs(reward) / 10**MOST_DIGITS:
        return f"{reward:.{MOST_DIGITS}g}{PLUS_OR_MINUS}{error:.1g}"
    decimals = 1 - math.floor(math.log10(error))
    reward, error = round(reward, decimals) + 0.0, round(error, decimals)
    form = f",.{max(decimals, 0)}f" if -6 < decimals < 8 else ".10g"
    return f"{reward:{form}}{PLUS_OR_MINUS}{error:{form}}"
