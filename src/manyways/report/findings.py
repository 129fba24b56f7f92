"""What a report opens with: what to use, how sure that is, the backups, and whether to go on."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from manyways.core.history import LARGEST
from manyways.core.problem import Problem
from manyways.core.values import Array
from manyways.plot.entries import context_or_middle
from manyways.policies.optimum import Optimum
from manyways.policies.policy import Policy

FIRST_TRIALS = 10  # their median is the reward to be had without learning
TRIALS_PER_INPUT = 5  # with fewer successes than this, no estimate deserves trust
# Shares of all that learning has gained. A smaller recent gain or doubt is not worth more trials.
NOTABLE_GAIN, NOTABLE_DOUBT = 0.005, 0.05
TOLERATED_LOSS = 0.02


class Verdict(NamedTuple):
    """A short answer, and the evidence for it."""

    answer: str
    reason: str


@dataclass(frozen=True)
class Findings:
    """Judges a policy, given its earlier `moments` and the `rewards` of successful trials."""

    policy: Policy
    moments: list[tuple[int, Policy]]
    rewards: Array

    @property
    def problem(self) -> Problem:
        return self.policy.problem

    @cached_property
    def contexts(self) -> list[Array]:
        """The middle context, and then each of the first two entries at its two ends."""
        box = self.problem.context_box
        ends = [end * axis for axis in np.eye(len(box.free))[:2] for end in (-0.5, 0.5)]
        return [context_or_middle(box, None), *(box.from_unit(0.5 + end) for end in ends)]

    @cached_property
    def optima(self) -> list[list[Optimum]]:
        """The ways in each of `contexts`."""
        return [self.policy.optima(context) for context in self.contexts]

    @property
    def best(self) -> Optimum:
        return self.optima[0][0]

    @cached_property
    def stake(self) -> float:
        """The difference in reward that learning has made, by which others are judged."""
        first = self.rewards[:FIRST_TRIALS].clip(-LARGEST, LARGEST)
        return max(abs(self.best.reward - float(np.median(first))), self.best.reward_std)

    @property
    def loss(self) -> float:
        """A small round loss, for which tolerances are given."""
        return float(f"{TOLERATED_LOSS * self.stake:.1g}") or 1.0

    @cached_property
    def _too_little(self) -> str | None:
        inputs = len(self.problem.param_box.free) + len(self.problem.context_box.free)
        if (count := len(self.rewards)) < TRIALS_PER_INPUT * (inputs + 1):
            return f"Only {counted(count, 'trial')} succeeded, for {counted(inputs, 'input')}."
        if self.rewards.min() == self.rewards.max():
            return "Every trial had the same reward, so nothing tells good parameters from bad."
        return None

    @cached_property
    def _doubt(self) -> float:
        return float(np.mean([2 * optima[0].reward_std for optima in self.optima]))

    def certainty(self) -> Verdict:
        """Say how far the predicted reward and the ranking can be trusted."""
        best, others = self.best, self.optima[0][1:]
        reason = f"The predicted reward is {estimate(best)} (two standard errors)."
        if self._too_little:
            return Verdict("Not sure yet", f"{reason} {self._too_little}")
        is_clear = True
        if others:
            gap, rival = abs(best.reward - others[0].reward), others[0]
            is_clear = gap > 2 * math.hypot(best.reward_std, rival.reward_std)
            if is_clear:
                reason += f" Way {best.label} is clearly ahead of way {rival.label}, by {gap:.2g}."
            else:
                reason += f" Way {rival.label} may be just as good."
        if self._doubt > NOTABLE_DOUBT * self.stake:
            return Verdict("A rough estimate", reason)
        return Verdict("Well measured" if is_clear else "Well measured, with a tie", reason)

    def outlook(self) -> Verdict:
        """Say whether more trials are likely to help."""
        if self._too_little:
            return Verdict("Yes", self._too_little)
        if self.problem.drift:
            return Verdict(
                "Yes, to keep up", "The system drifts, so this answer ages without them."
            )
        used, earlier = min(self.moments, key=lambda at: abs(at[0] - 0.7 * self.policy.trials))
        pairs = zip(self.contexts, self.optima, strict=True)
        change = float(np.mean([_change(earlier.optima(at)[0], now) for at, now in pairs]))
        reason = (
            f"The last {counted(self.policy.trials - used, 'result')} changed the recommendation "
            f"by about {change:.2g} in reward. "
            f"It differs from a typical early trial by {self.stake:.2g}."
        )
        if change > NOTABLE_GAIN * self.stake:
            return Verdict("Likely", reason)
        if self._doubt > NOTABLE_DOUBT * self.stake:
            return Verdict("They would firm up the estimate", reason)
        return Verdict("Little, for this way", f"{reason} An unseen way can never be ruled out.")


def _change(old: Optimum, optima: list[Optimum]) -> float:
    """Return what an old recommendation now seems to lose, or how far its prediction was off."""
    losses: list[float] = []
    for optimum in optima:
        step = old.params - optimum.params
        off_peak = float(step @ optimum.curvature @ step) / 2
        losses.append(abs(optima[0].reward - optimum.reward) + off_peak)
    return max(min(losses), abs(old.reward - optima[0].reward) - 2 * old.reward_std)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def estimate(optimum: Optimum) -> str:
    """Return a reward with two standard errors, and no more digits than those justify."""
    reward, error = optimum.reward, 2 * optimum.reward_std
    digits = 2 + math.floor(math.log10(abs(reward)) - math.log10(error)) if reward and error else 4
    return f"{reward:.{min(max(digits, 3), 8)}g}\N{NBSP}±\N{NBSP}{error:.2g}"


def setting(value: float, width: float) -> str:
    """Return a parameter to five digits, or more where its range is narrow beside its size."""
    extra = math.ceil(math.log10(abs(value) / width)) if abs(value) > width > 0 else 0
    return f"{value:.{min(5 + extra, 17) if width else 15}g}"
