"""What has been learned from the trials, and how one more is taken in.

Between fits, a trial costs one more row of a Cholesky factor. Settings are fitted again when the
trials have grown by a share, or soon after a surprise.
"""

import copy
import math
from dataclasses import dataclass, field

import numpy as np

from manyways.core.rows import Rows
from manyways.core.space import Space
from manyways.core.values import Array, Mask
from manyways.numerics.evidence import UNIT, Fit, Prior, Sample, Settings, conditioned, observations
from manyways.numerics.process import (
    Process,
    extend,
    fitted_values,
    held_out,
    no_process,
    surprise,
)
from manyways.numerics.prospect import Prospect
from manyways.numerics.warps import RewardWarp, ceiling
from manyways.searches.surrogate import outliers
from manyways.searches.surrogate.calibration import Calibration
from manyways.searches.surrogate.fitting import LEAST_FOR_DRIFT, Fitter
from manyways.searches.surrogate.hazard import fit_hazard, risk_allowed
from manyways.searches.surrogate.priors import (
    ERA,
    TICKS,
    TIME,
    Recipe,
    Switches,
    hazard_prior,
    outcome_prior,
)
from manyways.searches.surrogate.record import CAPACITY, Record
from manyways.searches.surrogate.scouting import are_leads

GROWTH, LEAST_GROWTH = 0.15, 0.04  # of the trials between fits: as a rule, and after a surprise
SLIDE_GROWTH = 0.25  # and between decisions on sliding, which each cost a fit
SURPRISING, SHOCKING = 3.5, 8.0  # deviations: fit soon, and look for an outlier at once
RECENT = 40  # trials among which a sudden change is looked for
MOST_CONVICTED = 4  # outliers in one fit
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
    most_gap: float = math.inf  # at which shortfalls are clipped, in those units
    seen: int = 0
    fitted: int = 0  # how many trials had been seen at the last fit
    due: int = 0  # and how many will have been at the next
    slide_due: int = 0
    changes: list[float] = field(default_factory=list)  # the ticks of sudden changes

    @classmethod
    def start(cls, space: Space, recipe: Recipe) -> "Belief":
        """Return the belief before any trial."""
        size = space.n_params + space.n_context + 2
        belief = cls(space, recipe, Record.empty(space), no_process(size), no_process(size))
        belief.settings = [belief._prior().means] * (belief.n_targets + 1)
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

    def learn(self, results: Rows) -> None:
        """Take in finished trials. Several at once cost one fit."""
        record = self.record
        known = np.array([record.rewards, record.failures])
        record.add(results)
        self.seen += len(results)
        older = np.array([record.rewards, record.failures])[:, :-1]
        in_step = np.array_equal(known, older, equal_nan=True)
        in_step &= len(self.outcomes.values) > 0
        in_step &= record.failures.any() == len(self.hazard.values)
        if in_step:
            self._append(results)
        if not in_step or self.seen >= self.due or len(record) > CAPACITY:
            self._refit(fresh=not in_step)

    def _append(self, trial: Rows) -> None:
        inputs, record = self.inputs(trial), self.record
        hazard, outcomes = self.hazard, self.outcomes
        if len(hazard.values):
            noise = hazard.noise[:, :1]
            self.hazard = extend(hazard, inputs, record.failures[None, -1:], noise)
            if abs(surprise(hazard, self.hazard)[0]) > SURPRISING:
                self._hurry()
        if record.usable[-1]:
            samples = self._samples(slice(-1, None))
            self.outcomes = extend(outcomes, inputs, *observations(samples, self.settings))
            surprises = surprise(outcomes, self.outcomes).clip(-1e3, 1e3)
            self.calibration.note(surprises[0], self.outcomes)
            if len(outcomes.inputs) >= outliers.LEAST_TO_JUDGE:
                record.surprises[-1] = max(surprises, key=abs)
                errors = (
                    surprises * self.outcomes.factors[:, -1, -1] * np.sqrt(outcomes.levels[:, 1])
                )
                record.windfalls[-1] = errors[0] / (np.ptp(self.outcomes.values[0]) or 1.0)
            if abs(record.surprises[-1]) > SURPRISING:
                self._hurry()
            if abs(record.surprises[-1]) > SHOCKING and self._suspect() is not None:
                self.due = self.seen

    def _hurry(self) -> None:
        """Fit soon, but only after the trials that tell a change of the system from a fluke."""
        soonest = self.fitted + int(LEAST_GROWTH * len(self.record))
        self.due = min(self.due, max(self.seen + 2, soonest))

    def _refit(self, fresh: bool) -> None:
        record = self.record
        # A fit can hide an outlier in its noise, so the suspect is named before it as well.
        suspect = None if fresh or len(record) > CAPACITY else self._suspect()
        if not fresh and self.warp is not None:
            means = self.warp.undo(fitted_values(self.outcomes)[0])
            record.luck[record.usable] = record.rewards[record.usable] - means
        drifts = any(Switches.of(settings).time for settings in self.settings)
        record.thin(bool(drifts or self.changes or self.space.drift))
        if not record.usable.any():
            return
        self.fitted, self.due = self.seen, self.seen + max(1, int(GROWTH * len(record)))
        before = [*self.settings], [*self.changes], self.slide_due
        fitters, fits = self._fit_outcomes(fresh)
        for _ in range(MOST_CONVICTED):
            if not self._convict(suspect or self._suspect(), fitters, fits):
                break
            self.settings, self.changes, self.slide_due = copy.deepcopy(before)
            suspect, (fitters, fits) = None, self._fit_outcomes(fresh=True)
        prior = hazard_prior(self.space, sees_goals=not self.n_targets)
        self.hazard = fit_hazard(self.inputs(record.trials), record.failures, prior)

    def _fit_outcomes(self, fresh: bool) -> tuple[list[Fitter], list[Fit]]:
        trials = Rows(self.record.matrix[self.record.usable], self.space)
        self.top = ceiling(trials.rewards)
        gaps = self.top - trials.rewards
        self.gap = float(gaps.mean()) or abs(self.top) or 1.0
        if self.recipe.clip is not None:
            self.most_gap = self.recipe.clip * float(np.median(gaps)) / self.gap or math.inf
        drift, prior = self.space.drift if self.recipe.flexible else False, self._prior()
        fitters = [Fitter(sample, prior) for sample in self._samples(self.record.usable)]
        rugged = self.recipe.flexible and bool(are_leads(self.record)[-RECENT:].any())
        fits = [one.refit(self.settings[k], drift, fresh, rugged) for k, one in enumerate(fitters)]
        if self.recipe.flexible and self.seen >= self.slide_due:
            self.slide_due = self.seen + int(SLIDE_GROWTH * len(trials))
            fits = list(map(Fitter.reconsider_sliding, fitters, fits))
        if not any(Switches.of(found.settings).era for found in fits):
            self.changes = []
        if drift is not False and len(trials) >= LEAST_FOR_DRIFT:
            self._look_for_change(trials, fitters, fits)
        self.settings = [found.settings for found in fits]
        samples = self._samples(self.record.usable)
        self.outcomes = conditioned(samples, self.settings)
        return [Fitter(sample, prior) for sample in samples], fits

    def _look_for_change(self, trials: Rows, fitters: list[Fitter], fits: list[Fit]) -> None:
        """Take a recent surprise for the start of a new era, if that improves some `fits` much."""
        ticks = self.record.trials.ticks[-RECENT:-2]
        suspects = ticks[np.abs(self.record.surprises[-RECENT:-2]) > SURPRISING]
        suspects = suspects[suspects > max(self.changes, default=-math.inf) + 2].tolist()
        for tick in dict.fromkeys(suspects[:1] + suspects[-1:]):
            inputs = self.inputs(trials)
            inputs[:, ERA] += trials.ticks < tick
            for output, fitter in enumerate(fitters):
                divided = Fitter(fitter.sample._replace(inputs=inputs), fitter.prior)
                if found := divided.with_clock(fits[output], ERA):
                    fits[output], self.changes = found, sorted({*self.changes, tick})
            if tick in self.changes:
                return

    def _suspect(self) -> tuple[int, int, bool] | None:
        """Return the output and row of a value that may be an outlier, and whether it is high."""
        record = self.record
        unjudged = outliers.open_to_doubt(record.trials, record.verdicts)[record.usable]
        for output, values in enumerate(self.outcomes.values if self.recipe.flexible else ()):
            errors, deviations = held_out(self.outcomes, output)
            row = outliers.prime_suspect(values, errors, deviations * unjudged)
            if row is not None:
                return output, row, errors[row] > 0 and not self.n_targets
        return None

    def _convict(
        self, suspect: tuple[int, int, bool] | None, fitters: list[Fitter], fits: list[Fit]
    ) -> bool:
        if suspect is None:
            return False
        (output, row, is_high), record = suspect, self.record
        if not outliers.is_guilty(fitters[output], fits[output], row):
            return False
        verdict = outliers.HIGH if is_high else outliers.LOW
        outliers.convict(record.trials, record.verdicts, record.usable.nonzero()[0][row], verdict)
        record.screen()
        return True

    def _prior(self) -> Prior:
        return outcome_prior(self.space, self.recipe, is_reward=not self.n_targets)

    def _samples(self, rows: Mask | slice) -> list[Sample]:
        trials = Rows(self.record.matrix[rows], self.space)
        inputs = self.inputs(trials)
        if not self.n_targets:
            gaps = np.minimum((self.top - trials.rewards) / self.gap, self.most_gap)
            # Judged by the reward itself, an unlucky trial would count for less than a lucky one.
            expected = (gaps + self.record.luck[rows] / self.gap).clip(0)
            return [Sample(inputs, -gaps, expected / (1 + expected), warped=True)]
        spans = self.space.goal_map.sum(axis=0)
        outside = np.linalg.norm(trials.reached - trials.reached.clip(0, spans), axis=1)
        remoteness = outside / (outside + (np.linalg.norm(spans) or np.inf))
        return [Sample(inputs, values, remoteness) for values in (*trials.reached.T, -trials.costs)]
