import numpy as np
import pytest

import manyways as mw
from manyways.report.findings import Findings
from manyways.report.verdicts import backups, bounds_reached, certainty, outlook
from manyways.report.wording import estimate
from tests.plot.known import Scripted, policy_of, scripted_study, way
from tests.toy import SQUARE, bowl

BEST = way(0, [0.3, 0.3], 1.0)


def believed(ways, problem=SQUARE, task=bowl, trials=60, context=None, **options):
    return Findings.of(scripted_study(problem, task, trials, ways, **options), context)


def learned(search, task, trials, problem=SQUARE):
    study = mw.Study(problem, search, seed=0)
    study.run(task, trials)
    return Findings.of(study)


@pytest.mark.parametrize(
    ("ways", "sure", "more"),
    [
        ([BEST], "Well measured", "Unlikely, with this search"),
        (
            [BEST, way(1, [0.8, 0.8], 0.999)],
            "Well measured, with a tie",
            "Unlikely, with this search",
        ),
        ([way(0, [0.3, 0.3], 1.0, error=0.2)], "A rough estimate", "Perhaps"),
        (lambda n: [way(0, [n / 100, 0.3], n / 60)], "A rough estimate", "Likely"),
        (lambda n: [way(0, [n / 600, 0.3], 1.0)], "Well measured", "Perhaps"),
    ],
)
def test_the_verdicts_follow_the_doubt_and_the_recent_change(ways, sure, more):
    found = believed(ways)
    assert (certainty(found).answer, outlook(found).answer) == (sure, more)


def test_a_lead_that_passes_between_equal_ways_is_no_progress():
    found = believed(lambda n: [BEST, way(1, [0.8, 0.8], 1 + (n - 50) * 1e-5)])
    assert outlook(found).answer.startswith("Unlikely")


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"trials": 5}, "Only 5 trials succeeded"), ({"task": lambda _: 2.0}, "the same reward")],
)
def test_no_model_is_trusted_on_too_little(options, reason):
    found = believed([BEST], **options)
    assert (certainty(found).answer, outlook(found).answer) == ("Not sure yet", "Yes")
    assert reason in certainty(found).reason


def test_a_drifting_system_always_needs_more_trials():
    assert "keep up" in outlook(believed([BEST], mw.Problem(SQUARE.params, drift=True))).answer


def test_failures_around_the_recommendation_are_told():
    found = believed([BEST], task=lambda trial: np.nan if bowl(trial) > -0.04 else bowl(trial))
    assert certainty(found).answer == "Close to failures"


def test_advice_is_for_a_context_that_was_tried_and_another_is_called_a_guess():
    problem = mw.Problem(SQUARE.params, {"heat": (0, 100)})
    options = {"problem": problem, "contexts": [[20], [22], [25]] * 20}
    found = believed([BEST], **options)
    assert np.ravel(found.contexts) == pytest.approx([22, 20, 25])
    assert "Trials cover heat from 20 to 25 only" in certainty(found).reason
    answer, reason = certainty(believed([BEST], context=[80], **options))
    assert answer == "Not sure yet"
    assert "No trial ran near heat = 80" in reason


def test_a_backup_is_given_with_its_price_in_the_users_sign():
    problem = mw.Problem({"a": (0, 1), "b": (0, 10)}, minimize=True)
    answer, reason = backups(believed([BEST, way(3, [0.4, 0.9], 0.75)], problem))
    assert answer == "1 other way"
    assert "way 3, at -0.7500\xa0±\xa00.0020, worse by 0.25" in reason
    assert "in b: 9 in place of 3" in reason


def test_components_on_one_peak_are_no_backups():
    found = learned(mw.SplitMergeEM(), lambda trial: 1 + bowl(trial), 500)
    assert len(found.optima[0]) > 1
    assert backups(found).answer == "None found"


def test_a_real_second_peak_is_a_backup():
    def task(trial):
        gaps = np.square(trial.params - [[0.25, 0.5], [0.75, 0.5]]).sum(axis=1)
        return np.exp(-gaps / 0.03) @ [1.0, 1.2]

    answer, reason = backups(learned(mw.SplitMergeEM(), task, 500))
    assert answer == "1 other way"
    assert "differs most in a: 0.2" in reason


def test_a_real_climb_is_called_unfinished_until_it_is_finished():
    problem = mw.Problem({"w": mw.Range(0, 1, size=6)}, start=[0.95] * 6, spread=0.02)
    early, late = (learned(mw.PoWER(), bowl, trials, problem) for trials in (100, 1500))
    assert bowl(early.best) < -0.5
    assert outlook(early).answer == "Likely"
    assert bowl(late.best) > -0.002
    assert outlook(late).answer.startswith("Unlikely")
    assert certainty(late).answer == "Well measured"
    assert late.best.reward == pytest.approx(bowl(late.best), abs=1e-6)


@pytest.mark.parametrize("trials", [20, 49])
def test_a_search_between_two_updates_is_not_called_settled(trials):
    assert "not revised" in outlook(learned(mw.CREPS(), bowl, trials)).reason


def test_imported_trials_alone_settle_nothing():
    study = mw.Study(SQUARE, Scripted(lambda _: [BEST]))
    study.add_many(mw.PastTrial([a, a], a) for a in np.linspace(0, 1, 100))
    assert "chosen 0 trials itself" in outlook(Findings.of(study)).reason


def test_a_recommendation_at_a_bound_is_pointed_out():
    assert bounds_reached(believed([way(0, [0.3, 1.0], 1.0)])) == ["b"]


@pytest.mark.parametrize(
    ("reward", "error", "text"),
    [
        (0.07189, 0.0405, "0.072 ± 0.081"),
        (123456.7, 600, "123,500 ± 1,200"),
        (-1e-5, 0.1, "0.00 ± 0.20"),
        (3.21e-12, 1e-13, "3.21e-12 ± 2e-13"),
        (1.5, 0, "1.5 ± 0"),
    ],
)
def test_a_reward_has_the_digits_that_its_error_justifies(reward, error, text):
    [optimum] = policy_of(SQUARE, way(0, [0.5, 0.5], reward, error=error)).optima()
    assert estimate(optimum).replace("\xa0", " ") == text
