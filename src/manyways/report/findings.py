"""What a report is drawn from: the ways in a few contexts, and what learning has gained."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manyways.core.history import LARGEST
from manyways.core.problem import Problem
from manyways.core.values import Array
from manyways.plot.leeway import losses
from manyways.plot.progress import MOMENTS
from manyways.plot.trials import Finished
from manyways.policies.optimum import Optimum
from manyways.policies.policy import Policy
from manyways.study.study import Study

MOST_ENTRIES = 4  # of the context, whose ends are looked at
MOST_EARLY = 15  # the first trials, whose median is the reward to be had without learning
LOOK_BACK = 0.6  # the recommendation is compared with that after this share of the results
TOLERATED_LOSS = 0.02  # of the stake


@dataclass(frozen=True)
class Findings:
    """A policy at several `moments`, the last of them now, and the trials behind it."""

    moments: list[tuple[int, Policy]]
    trials: Finished
    context: Array
    asked: int  # how many of the trials the study chose itself

    @classmethod
    def of(cls, study: Study, context: Any = None) -> "Findings":
        """Return what a study has learned, in `context` or else in a typical one."""
        moments, trials = study.policies(MOMENTS), Finished.of(study.problem, study.table())
        return cls(moments, trials, trials.context_or_typical(context), study.status()["finished"])

    @property
    def policy(self) -> Policy:
        return self.moments[-1][1]

    @property
    def problem(self) -> Problem:
        return self.policy.problem

    @cached_property
    def rewards(self) -> Array:
        """Those of the successful trials."""
        return self.trials.rewards[~self.trials.failed].clip(-LARGEST, LARGEST)

    @cached_property
    def inputs(self) -> int:
        """How many parameters and context entries can vary."""
        return len(self.problem.param_box.free) + len(self.problem.context_box.free)

    @cached_property
    def contexts(self) -> list[Array]:
        """`context`, and then each of the first entries at the two ends of what was tried."""
        box, contexts = self.problem.context_box, [self.context]
        ends = self.trials.context_near(0.0), self.trials.context_near(1.0)
        for place in box.free[:MOST_ENTRIES]:
            contexts += [np.where(np.arange(box.size) == place, end, self.context) for end in ends]
        return contexts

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
        early = np.median(self.rewards[: min(2 * self.inputs + 3, MOST_EARLY)])
        gains = [abs(ways[0].reward - early) for ways in self.optima]
        return max(float(np.median(gains)), self.best.reward_std)

    @property
    def loss(self) -> float:
        """A small round loss, for which tolerances are given."""
        return float(f"{TOLERATED_LOSS * self.stake:.1g}") or 1.0

    @cached_property
    def earlier(self) -> Policy:
        """The policy as it stood a while ago."""
        results = LOOK_BACK * self.policy.trials
        return min(self.moments, key=lambda moment: abs(moment[0] - results))[1]

    @cached_property
    def change(self) -> float:
        """By how much reward the recommendation has changed since `earlier`."""
        pairs = zip(self.contexts, self.optima, strict=True)
        changes = [_change(self.earlier.optima(context)[0], ways) for context, ways in pairs]
        return float(np.mean(changes))

    def swings(self) -> Array:
        """Return how far each context entry (a row) moves each parameter, as a share of range."""
        box = self.problem.param_box
        points = box.to_unit(np.array([ways[0].params for ways in self.optima]))
        ends = points[1:].reshape(-1, 2, len(box.free))
        return np.abs(ends - points[0]).sum(axis=1)


def loss_at(way: Optimum, other: Optimum) -> float:
    """Return the loss that one way's curvature predicts at the parameters of another."""
    return float(losses(way, other.box.to_unit(other.params)))


def _change(old: Optimum, ways: list[Optimum]) -> float:
    """Return what an old recommendation now seems to lose, or how far its prediction was off."""
    best = ways[0]
    loss = min(abs(best.reward - way.reward) + loss_at(way, old) for way in ways)
    surprise = abs(old.reward - best.reward) - 2 * math.hypot(old.reward_std, best.reward_std)
    return max(loss, surprise)
