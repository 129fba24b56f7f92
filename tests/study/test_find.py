import numpy as np
import pytest

import manyways as mw


def test_every_maximum_of_a_sine_is_found_best_first():
    optima = mw.find_optima(lambda x: np.sin(x[0]) - 0.01 * x[0], [(0, 20)], 2000, seed=0)
    tops = np.arccos(0.01) + 2 * np.pi * np.arange(3)
    assert [optimum.params[0] for optimum in optima[:3]] == pytest.approx(tops, abs=1e-3)
    assert [optimum.params[0] for optimum in optima[3:]] == [20.0]


def test_the_function_is_called_as_often_as_the_budget_says_and_within_the_bounds():
    calls = []
    mw.find_optima(lambda x: calls.append(x) or -(x**2).sum(), [(-1, 2), (3, 4)], 1500, seed=0)
    assert len(calls) == 1500
    assert (np.min(calls, axis=0) >= [-1, 3]).all()
    assert (np.max(calls, axis=0) <= [2, 4]).all()


def test_the_search_keeps_away_from_where_the_function_gives_nan():
    [only] = mw.find_optima(
        lambda x: np.nan if x[0] > 0.5 else -((x[0] - 0.3) ** 2), [(0, 1)], 1500, 0
    )
    assert only.params == pytest.approx([0.3], abs=1e-5)


@pytest.mark.parametrize(("bounds", "budget"), [("01", 10), (3, 10), ([(1, 0)], 10), ([(0, 1)], 0)])
def test_bad_bounds_or_budgets_are_refused(bounds, budget):
    with pytest.raises(mw.InputError):
        mw.find_optima(sum, bounds, budget)
