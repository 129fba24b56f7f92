"""What has been learned from the trials: the processes, and what they lead one to expect."""

import math
from dataclasses import dataclass, field

import numpy as np

from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array, Mask
from manyways.numerics.evidence import UNIT, Prior, Sample, Settings
from manyways.numerics.process import Process, extend, no_process
from manyways.numerics.prospect import Prospect
from manyways.numerics.warps import RewardWarp
from manyways.searches.surrogate.calibration import Calibration
from manyways.searches.surrogate.hazard import risk_allowed
from manyways.searches.surrogate.priors import TICKS, TIME, Recipe, outcome_prior
from manyways.searches.surrogate.record import Record

FINE = 100.0  # for certain failure, in ranges of the reward


@dataclass
class Belief:
    """The kept trials, and the processes fitted to them."""

    space: Space
    recipe: Recipe
    record: Record
    outcomes: Process
    hazard: Process
    settings: list[Settings] = field(default_factory=list)  # of each outcome
    calibration: Calibration = field(default_factory=Calibration)
    top: float = 0.0  # the best reward at the last fit
    gap: float = 1.0  # the mean shortfall from it
    most_gap: float = math.inf  # the shortfall at which rewards are clipped
    seen: int = 0
    fitted: int = 0  # how many trials had been seen at the last fit
    due: int = 0  # and how many will have been at the next
    slide_due: int = 0  # and at the next decision on sliding
    changes: list[float] = field(default_factory=list)  # the ticks of sudden changes

    @classmethod
    def start(cls, space: Space, recipe: Recipe) -> "Belief":
        """Return the belief before any trial."""
        size = space.n_params + space.n_context + 2
        belief = cls(space, recipe, Record.empty(space), no_process(size), no_process(size))
        belief.settings = [belief.prior().means] * (belief.n_targets + 1)
        return belief

    @property
    def n_targets(self) -> int:
        """How many outcomes are modelled as reached. With none, the reward itself is."""
        return self.space.n_targets * self.recipe.flexible

    @property
    def is_flat(self) -> bool:
        """Whether every trial has had the same outcome, so that the model has nothing to say."""
        return not np.ptp(self.outcomes.values, axis=1).any()

    @property
    def warp(self) -> RewardWarp | None:
        """The warp of the reward, unless targets are modelled."""
        if self.n_targets:
            return None
        return RewardWarp(self.top, self.gap * math.exp(self.settings[0].flat[UNIT]))

    def clock(self, tick: float) -> Array:
        """Return the last two inputs for a trial that is still to come."""
        return np.array([tick / TICKS, 0.0])

    def inputs(self, trials: Rows) -> Array:
        """Return the processes' inputs for these trials."""
        eras = (trials.ticks[:, None] < self.changes).sum(axis=1)
        return np.column_stack([trials.points, trials.contexts, trials.ticks / TICKS, eras])

    def prospect(self, daring: float, shyness: float = 0.0) -> Prospect:
        """Return the score that adds `daring` deviations to the mean."""
        goal_map = np.zeros((self.n_targets, self.outcomes.inputs.shape[1]))
        if self.n_targets:
            goal_map[:, self.space.n_params : TIME] = self.space.goal_map.T
        spread = self.gap if self.n_targets else float(np.ptp(self.outcomes.values))
        allowed, fine = risk_allowed(self.hazard), FINE * (spread or 1.0)
        return Prospect(self.outcomes, goal_map, self.hazard, allowed, fine, daring, shyness)

    def noise(self, inputs: Array) -> Array:
        """Return each outcome's noise in good trials at `inputs`, as a share of its variance."""
        return np.array([settings.noise(inputs) for settings in self.settings])

    def imagine(self, prospect: Prospect, inputs: Array) -> Prospect:
        """Return the prospect as it will be if trials at `inputs` turn out as expected."""
        outcomes = extend(prospect.outcomes, inputs, None, self.noise(inputs))
        return prospect._replace(outcomes=outcomes)

    def prior(self) -> Prior:
        """Return the prior on each outcome's settings."""
        return outcome_prior(self.space, self.recipe, is_reward=not self.n_targets)

    def samples(self, rows: Mask | slice) -> list[Sample]:
        """Return what each outcome is fitted to, from these rows of the record."""
        trials = Rows(self.record.matrix[rows], self.space)
        inputs = self.inputs(trials)
        if not self.n_targets:
            gaps = np.minimum(self.top - trials.rewards, self.most_gap) / self.gap
            # Judged by the reward itself, an unlucky trial would count for less than a lucky one.
            expected = (gaps + self.record.luck[rows] / self.gap).clip(0)
            return [Sample(inputs, -gaps, expected / (1 + expected), warped=True)]
        spans = self.space.goal_map.sum(axis=0)
        outside = np.linalg.norm(trials.reached - trials.reached.clip(0, spans), axis=1)
        remoteness = outside / (outside + (np.linalg.norm(spans) or np.inf))
        return [Sample(inputs, values, remoteness) for values in (*trials.reached.T, -trials.costs)]
