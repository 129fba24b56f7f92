"""How a belief takes in trials.

Between fits, a trial costs one more row of a Cholesky factor. Settings are fitted again when the
trials have grown by a share, or soon after a surprise.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from manyways.core.rows import Rows
from manyways.numerics.evidence import Fit, conditioned, observations
from manyways.numerics.process import extend, fitted_values, held_out, surprise
from manyways.numerics.warps import ceiling
from manyways.searches.surrogate import outliers
from manyways.searches.surrogate.belief import Belief
from manyways.searches.surrogate.fitting import LEAST_FOR_DRIFT, Fitter
from manyways.searches.surrogate.hazard import fit_hazard
from manyways.searches.surrogate.priors import ERA, Switches, hazard_prior
from manyways.searches.surrogate.record import CAPACITY
from manyways.searches.surrogate.scouting import are_leads

GROWTH, LEAST_GROWTH = 0.15, 0.04  # of the trials between fits: as a rule, and after a surprise
SLIDE_GROWTH = 0.25  # and between decisions on sliding, which each cost a fit
SURPRISING, SHOCKING = 3.5, 8.0  # deviations: fit soon, and look for an outlier at once
MOST_SURPRISE = 1e3  # after equal values, any other is infinitely surprising
RECENT = 40  # trials among which a sudden change or a lead is looked for
MOST_CONVICTED = 4  # outliers in one fit
CLIP_SETTLED = 100  # trials; later ones crowd the top, and would draw the clip up to it


class Suspect(NamedTuple):
    output: int
    row: int  # of the process
    is_high: bool


def learn(belief: Belief, results: Rows) -> None:
    """Take in finished trials. Several at once cost one fit."""
    record = belief.record
    known = np.array([record.rewards, record.failures])
    record.add(results)
    belief.seen += len(results)
    # The processes can be extended if they exist, and hold exactly the trials before the last.
    older = np.array([record.rewards, record.failures])[:, :-1]
    in_step = len(belief.outcomes.values) > 0 and np.array_equal(known, older, equal_nan=True)
    in_step &= record.failures.any() == len(belief.hazard.values)
    if in_step and len(belief.hazard.values):
        _extend_hazard(belief, results)
    if in_step and record.usable[-1]:
        _extend_outcomes(belief, results)
    if not in_step or belief.seen >= belief.due or len(record) > CAPACITY:
        _refit(belief, fresh=not in_step)


def catch_up(belief: Belief) -> None:
    """Fit the settings to all trials now, if some have come since the last fit."""
    if belief.seen > belief.fitted:
        _refit(belief, fresh=False)


def _extend_hazard(belief: Belief, trial: Rows) -> None:
    before, failed = belief.hazard, belief.record.failures[None, -1:]
    belief.hazard = extend(before, belief.inputs(trial), failed, before.noise[:, :1])
    if abs(surprise(before, belief.hazard)[1][0]) > SURPRISING:
        _hurry(belief)


def _extend_outcomes(belief: Belief, trial: Rows) -> None:
    before, record = belief.outcomes, belief.record
    seen = observations(belief.samples(slice(-1, None)), belief.settings)
    belief.outcomes = extend(before, belief.inputs(trial), *seen)
    errors, deviations = surprise(before, belief.outcomes)
    deviations = deviations.clip(-MOST_SURPRISE, MOST_SURPRISE)
    belief.calibration.note(deviations[0], belief.outcomes)
    if len(before.inputs) < outliers.LEAST_TO_JUDGE:
        return
    record.surprises[-1] = max(deviations, key=abs)
    record.windfalls[-1] = errors[0] / (np.ptp(belief.outcomes.values[0]) or 1.0)
    if abs(record.surprises[-1]) > SURPRISING:
        _hurry(belief)
    if abs(record.surprises[-1]) > SHOCKING and _suspect(belief):
        belief.due = belief.seen


def _hurry(belief: Belief) -> None:
    """Fit soon, but only after the trials that tell a change of the system from a fluke."""
    soonest = belief.fitted + int(LEAST_GROWTH * len(belief.record))
    belief.due = min(belief.due, max(belief.seen + 2, soonest))


def _refit(belief: Belief, fresh: bool) -> None:
    record = belief.record
    # A fit can hide an outlier in its noise, so a suspect is sought before it as well as after.
    suspect = None if fresh or len(record) > CAPACITY else _suspect(belief)
    if not fresh and belief.warp is not None:
        means = belief.warp.undo(fitted_values(belief.outcomes)[0])
        record.luck[record.usable] = record.rewards[record.usable] - means
    drifts = any(Switches.of(settings).time for settings in belief.settings)
    record.thin(bool(drifts or belief.changes or belief.space.drift))
    if not record.usable.any():
        return
    belief.fitted, belief.due = belief.seen, belief.seen + max(1, int(GROWTH * len(record)))

    untainted = [*belief.settings], [*belief.changes], belief.slide_due
    fits = _fit_outcomes(belief, fresh)
    for _ in range(MOST_CONVICTED):
        suspect = suspect or _suspect(belief)
        if not (suspect and _convict(belief, suspect, fits[suspect.output])):
            break
        belief.settings, belief.changes, belief.slide_due = copy.deepcopy(untainted)
        suspect, fits = None, _fit_outcomes(belief, fresh=True)
    prior = hazard_prior(belief.space, sees_goals=not belief.n_targets)
    may_change = belief.recipe.flexible and belief.space.drift is not False
    belief.hazard = fit_hazard(belief.inputs(record.trials), record.failures, prior, may_change)


def _fit_outcomes(belief: Belief, fresh: bool) -> list[Fit]:
    record, flexible = belief.record, belief.recipe.flexible
    _scale_rewards(belief)
    drift = belief.space.drift if flexible else False
    rugged = flexible and bool(are_leads(record)[-RECENT:].any())
    fitters = _fitters(belief)
    fits = [one.refit(belief.settings[k], drift, fresh, rugged) for k, one in enumerate(fitters)]
    if flexible and belief.seen >= belief.slide_due:
        belief.slide_due = belief.seen + int(SLIDE_GROWTH * len(record))
        fits = list(map(Fitter.reconsider_sliding, fitters, fits))
    if not any(Switches.of(found.settings).era for found in fits):
        belief.changes = []
    if drift is not False and record.usable.sum() >= LEAST_FOR_DRIFT:
        _look_for_change(belief, fits)
    belief.settings = [found.settings for found in fits]
    belief.outcomes = conditioned(belief.samples(record.usable), belief.settings)
    return fits


def _scale_rewards(belief: Belief) -> None:
    rewards, clip = belief.record.rewards[belief.record.usable], belief.recipe.clip
    belief.top = ceiling(rewards)
    gaps = belief.top - rewards
    belief.gap = float(gaps.mean()) or abs(belief.top) or 1.0
    if clip is not None and (belief.seen <= CLIP_SETTLED or belief.most_gap == math.inf):
        belief.most_gap = clip * float(np.median(gaps)) or math.inf


def _fitters(belief: Belief) -> list[Fitter]:
    prior = belief.prior()
    return [Fitter(sample, prior) for sample in belief.samples(belief.record.usable)]


def _look_for_change(belief: Belief, fits: list[Fit]) -> None:
    """Take a recent surprise for the start of a new era, if that improves some `fits` much."""
    ticks, known = belief.record.trials.ticks, belief.changes
    recent = slice(-RECENT, -2)  # a change must have had trials after it
    starts = ticks[recent][np.abs(belief.record.surprises[recent]) > SURPRISING]
    starts = starts[starts > max(known, default=-math.inf) + 2].tolist()
    for tick in dict.fromkeys(starts[:1] + starts[-1:]):
        belief.changes = [*known, tick]
        found = [one.with_clock(fits[k], ERA) for k, one in enumerate(_fitters(belief))]
        if any(found):
            fits[:] = [new or old for new, old in zip(found, fits, strict=True)]
            return
    belief.changes = known


def _suspect(belief: Belief) -> Suspect | None:
    """Return a value that may be an outlier. With targets, a wrong one is never a good sign."""
    record = belief.record
    doubted = outliers.open_to_doubt(record.trials, record.verdicts)[record.usable]
    for output, values in enumerate(belief.outcomes.values if belief.recipe.flexible else ()):
        errors, deviations = held_out(belief.outcomes, output)
        row = outliers.prime_suspect(values, errors, deviations * doubted)
        if row is not None:
            return Suspect(output, row, errors[row] > 0 and not belief.n_targets)
    return None


def _convict(belief: Belief, suspect: Suspect, best: Fit) -> bool:
    """Say whether the suspect is an outlier, and if so record it."""
    record = belief.record
    if not outliers.is_guilty(_fitters(belief)[suspect.output], best, suspect.row):
        return False
    row = np.flatnonzero(record.usable)[suspect.row]
    verdict = outliers.HIGH if suspect.is_high else outliers.LOW
    outliers.convict(record.trials, record.verdicts, row, verdict)
    record.screen()
    return True
