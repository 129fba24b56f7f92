"""What has been learned from the trials, and how one more is taken in.

Between fits, a trial costs one more row of a Cholesky factor. Settings are fitted again when the
trials have grown by a share, or soon after a surprise. Past a capacity, trials are thinned out.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from manyways.core.rows import Rows, row_width
from manyways.core.space import Space
from manyways.core.values import Array
from manyways.numerics import evidence
from manyways.numerics.evidence import UNIT, Sample, kernel_of, noise_of
from manyways.numerics.process import Process, condition, extend, newest_surprise, no_process
from manyways.numerics.prospect import Prospect
from manyways.numerics.spacing import farthest
from manyways.numerics.warps import RewardWarp
from manyways.searches.surrogate import fitting
from manyways.searches.surrogate.fitting import Fit
from manyways.searches.surrogate.outliers import screen
from manyways.searches.surrogate.priors import ERA, TICKS, TIME, Recipe, hazard_prior, outcome_prior

CAPACITY, THINNED, NEWEST = 400, 320, 80  # trials: at most, after thinning, and kept regardless
GROWTH, LEAST_GROWTH = 0.15, 0.04  # of the trials between fits: as a rule, and after a surprise
SURPRISING = 3.5  # deviations
RECENT = 40  # trials among which a sudden change is looked for
RISK_ALLOWED = 0.25  # the predicted share of failures above which a point is fined
FINE = 100.0  # for certain failure, in ranges of the reward


@dataclass
class Belief:
    """The kept trials, and the processes fitted to them."""

    space: Space
    recipe: Recipe
    matrix: Array  # the kept trials, as rows
    rewards: Array  # theirs as screened, with NaN for those that `outcomes` leaves out
    surprises: Array  # in deviations, as each trial came
    settings: Array  # a row for each outcome, and a last one for the hazard
    outcomes: Process
    hazard: Process
    top: float = 0.0  # the best reward at the last fit
    gap: float = 1.0  # the mean shortfall from it
    seen: int = 0
    fitted: int = 0  # how many trials had been seen at the last fit
    due: int = 0  # and how many will have been at the next
    changes: list[float] = field(default_factory=list)  # the ticks of sudden changes

    @classmethod
    def start(cls, space: Space, recipe: Recipe) -> "Belief":
        """Return the belief before any trial."""
        size, none = space.n_params + space.n_context + 2, np.empty(0)
        matrix = np.empty((0, row_width(space)))
        belief = cls(space, recipe, matrix, none, none, none, no_process(size), no_process(size))
        belief.settings = np.array([prior.means for prior in belief._priors()])
        return belief

    @property
    def trials(self) -> Rows:
        return Rows(self.matrix, self.space)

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
        return RewardWarp(self.top, self.gap * math.exp(self.settings[0, UNIT]))

    def clock(self, tick: float) -> Array:
        """Return the last two inputs for a trial that is still to come."""
        return np.array([tick / TICKS, 0.0])

    def inputs(self, trials: Rows) -> Array:
        """Return the processes' inputs for these trials."""
        eras = (trials.ticks[:, None] < self.changes).sum(axis=1)
        return np.column_stack([trials.points, trials.contexts, trials.ticks / TICKS, eras])

    def prospect(self, daring: float) -> Prospect:
        """Return the score that adds `daring` deviations to the mean."""
        goal_map = np.zeros((self.n_targets, self.outcomes.inputs.shape[1]))
        allowed, fine = RISK_ALLOWED, 0.0
        if self.n_targets:
            goal_map[:, self.space.n_params : TIME] = self.space.goal_map.T
        if len(self.hazard.values):
            # If even the successes had poor odds, failures strike anywhere and no place is safe.
            failed = self.hazard.values[0]
            risks = failed - self.hazard.noise[0] * self.hazard.weights[0]
            allowed += max(float(np.median(risks[failed == 0])), 0.0)
            spread = self.gap if self.n_targets else float(np.ptp(self.outcomes.values))
            fine = FINE * (spread or 1.0)
        return Prospect(self.outcomes, goal_map, self.hazard, allowed, fine, daring)

    def imagine(self, prospect: Prospect, inputs: Array) -> Prospect:
        """Return the prospect as it will be if trials at `inputs` turn out as expected."""
        noise = [noise_of(row, inputs, np.zeros(len(inputs))) for row in self.settings[:-1]]
        return prospect._replace(outcomes=extend(prospect.outcomes, inputs, None, np.array(noise)))

    def learn(self, results: Rows) -> None:
        """Take in finished trials. Several at once cost one fit."""
        known = self.rewards
        self.matrix = np.vstack([self.matrix, results.matrix])
        self.surprises = np.concatenate([self.surprises, np.zeros(len(results))])
        self.seen += len(results)
        self.rewards, failed = screen(self.trials)
        if np.isnan(self.rewards).all():
            self._thin()
            return
        in_step = len(results) == 1 and np.array_equal(known, self.rewards[:-1], equal_nan=True)
        in_step &= len(self.outcomes.values) > 0 and failed.any() == len(self.hazard.values)
        if in_step:
            self._append(results, bool(failed[-1]))
        if not in_step or self.seen >= self.due or len(self.matrix) > CAPACITY:
            self._thin()
            self._refit(fresh=not in_step)

    def _append(self, trial: Rows, failed: bool) -> None:
        inputs = self.inputs(trial)
        if len(self.hazard.values):
            noise = noise_of(self.settings[-1], inputs, np.zeros(1))
            self.hazard = extend(self.hazard, inputs, np.array([[float(failed)]]), noise[None])
            if abs(newest_surprise(self.hazard)[0]) > SURPRISING:
                self._hurry()
        if not np.isnan(self.rewards[-1]):
            samples = self._samples(trial, self.rewards[-1:])
            self.outcomes = extend(
                self.outcomes, inputs, *self._observations(samples, self.settings)
            )
            self.surprises[-1] = max(newest_surprise(self.outcomes), key=abs)
            if abs(self.surprises[-1]) > SURPRISING:
                self._hurry()

    def _hurry(self) -> None:
        """Fit soon, but only after the trials that tell a change of the system from a fluke."""
        soonest = self.fitted + int(LEAST_GROWTH * len(self.matrix))
        self.due = min(self.due, max(self.seen + 2, soonest))

    def _thin(self) -> None:
        """Keep the newest trials, and unless those are all that count, a spread of the others.

        The better the trials, the closer together they are kept.
        """
        if len(self.matrix) <= CAPACITY:
            return
        trials = self.trials
        drifts = self.changes or any(fitting.is_on(row, TIME) for row in self.settings)
        newest = THINNED if drifts or self.space.drift else NEWEST
        by_age = np.argsort(trials.ticks, kind="stable")
        older, kept = by_age[:-newest], by_age[-newest:]
        ranks = np.argsort(np.argsort(-self.rewards[older], kind="stable")) / len(older)
        places = self.inputs(trials)[older, :TIME]
        spread = farthest(places, max(THINNED - newest, 1), 1 / np.sqrt(ranks + 0.01))
        kept = np.sort(np.concatenate([older[spread], kept]))
        self.matrix, self.surprises = self.matrix[kept], self.surprises[kept]
        self.rewards = screen(self.trials)[0]

    def _refit(self, fresh: bool) -> None:
        self.fitted, self.due = self.seen, self.seen + max(1, int(GROWTH * len(self.matrix)))
        usable = ~np.isnan(self.rewards)
        trials, rewards = Rows(self.matrix[usable], self.space), self.rewards[usable]
        self.top = float(rewards.max())
        self.gap = float(np.mean(self.top - rewards)) or abs(self.top) or 1.0
        *priors, prior_of_hazard = self._priors()
        drift = self.space.drift if self.recipe.flexible else False
        samples = self._samples(trials, rewards)
        fits = [
            fitting.refit(sample, prior, last, drift, fresh)
            for sample, prior, last in zip(samples, priors, self.settings, strict=False)
        ]
        self.settings[:-1] = [found.settings for found in fits]
        if not any(fitting.is_on(row, ERA) for row in self.settings):
            self.changes = []
        if drift is not False and len(trials) >= fitting.LEAST_FOR_DRIFT:
            self._look_for_change(trials, samples, fits)
        self.outcomes = self._condition(self._samples(trials, rewards), self.settings[:-1])
        self._refit_hazard(prior_of_hazard)

    def _look_for_change(self, trials: Rows, samples: list[Sample], fits: list[Fit]) -> None:
        """Take a recent surprise for the start of a new era, if that explains much."""
        ticks = self.trials.ticks[-RECENT:-2]
        suspects = ticks[np.abs(self.surprises[-RECENT:-2]) > SURPRISING]
        suspects = suspects[suspects > max(self.changes, default=-math.inf) + 2].tolist()
        for tick in dict.fromkeys(suspects[:1] + suspects[-1:]):
            eras = self.inputs(trials)[:, ERA] + (trials.ticks < tick)
            for output, (sample, best) in enumerate(zip(samples, fits, strict=True)):
                if found := fitting.try_clock(sample, best, ERA, eras):
                    self.settings[output] = found.settings
                    self.changes = sorted({*self.changes, tick})
            if tick in self.changes:
                return

    def _refit_hazard(self, prior: evidence.Prior) -> None:
        inputs, failed = self.inputs(self.trials), screen(self.trials)[1]
        self.hazard = no_process(inputs.shape[1])
        if failed.any():
            sample = Sample(inputs, failed.astype(float), np.zeros(len(inputs)))
            self.settings[-1] = evidence.fit(sample, prior, self.settings[-1], fitting.STEPS)[0]
            self.hazard = self._condition([sample], self.settings[-1:])

    def _priors(self) -> list[evidence.Prior]:
        outcome = outcome_prior(self.space, self.recipe, is_reward=not self.n_targets)
        return [*[outcome] * (self.n_targets + 1), hazard_prior(self.space, not self.n_targets)]

    def _samples(self, trials: Rows, rewards: Array) -> list[Sample]:
        inputs = self.inputs(trials)
        if not self.n_targets:
            gaps = (self.top - rewards) / self.gap
            remoteness = gaps.clip(0) / (1 + gaps.clip(0))
            return [Sample(inputs, -gaps, remoteness, warped=True)]
        spans = self.space.goal_map.sum(axis=0)
        outside = np.linalg.norm(trials.reached - trials.reached.clip(0, spans), axis=1)
        remoteness = outside / (outside + (np.linalg.norm(spans) or np.inf))
        return [Sample(inputs, values, remoteness) for values in (*trials.reached.T, -trials.costs)]

    def _observations(self, samples: list[Sample], settings: Array) -> tuple[Array, Array]:
        """Return each output's values as its process takes them, and their noise."""
        pairs = list(zip(samples, settings, strict=False))
        values = [evidence.values_of(row, sample) for sample, row in pairs]
        noise = [noise_of(row, sample.inputs, sample.remoteness) for sample, row in pairs]
        return np.array(values), np.array(noise)

    def _condition(self, samples: list[Sample], settings: Array) -> Process:
        kernels = (np.array(part) for part in zip(*map(kernel_of, settings), strict=True))
        return condition(samples[0].inputs, *self._observations(samples, settings), *kernels)
