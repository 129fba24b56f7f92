import numpy as np
import pytest

from manyways import InputError, Trial
from manyways.core.trial import Origin
from manyways.tasks.darts import OFFICIAL, Darts


def time_at(spread):
    return (75 - spread) / 59 * 2999


@pytest.mark.parametrize(
    ("spread", "aim", "score"),
    [
        (75, (-19.59, -6.23), 11.609),
        (50, (-49.00, -41.35), 12.906),
        (30, (-43.38, -92.79), 14.687),
        (17, (-35.06, -99.58), 19.745),
        (16, (-1.80, 105.85), 20.689),
    ],
)
def test_the_best_aims_are_the_known_ones(spread, aim, score):
    found, best = Darts().best(time_at(spread))
    assert found == pytest.approx(aim, abs=0.05)
    assert best == pytest.approx(score, abs=6e-4)
    assert Darts().regret(aim, time_at(spread)) == pytest.approx(0, abs=1e-5)


def test_the_best_aim_jumps_from_the_treble_19_to_the_treble_20():
    darts = Darts()
    assert darts.score(*darts.best(2951)[0]) == 57
    assert darts.score(*darts.best(2955)[0]) == 60


@pytest.mark.parametrize(
    ("x", "y", "score"),
    [(0, 0, 50), (10, 0, 25), (50, 0, 6), (-50, 0, 11), (0, -165, 6), (-1, -50, 3), (171, 0, 0)],
)
def test_a_dart_scores_by_ring_and_sector(x, y, score):
    assert Darts().score(x, y) == score


@pytest.mark.parametrize("sectors", [OFFICIAL, range(1, 21)])
def test_thrown_darts_average_to_the_expected_score(sectors):
    darts, aim = Darts(thrown=True, sectors=sectors), np.array([-40.0, 90.0])
    boxes = darts.problem.param_box, darts.problem.context_box
    trials = (Trial(2500, aim, np.empty(0), Origin(*boxes, seed)) for seed in range(20_000))
    scores = np.array([darts(trial) for trial in trials])
    assert abs(scores.mean() - darts.expected(aim, 2500)) < 4 * scores.std() / len(scores) ** 0.5


def test_sectors_must_be_twenty_numbers():
    with pytest.raises(InputError, match="20 scores"):
        Darts(sectors=[1, 2, 3])
