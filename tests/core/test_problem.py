import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import manyways as mw
from manyways.core.space import Space

X = {"x": (0, 1)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"params": {"x": (2, 1)}}, "'x'.*swap"),
        ({"params": {"x": (0, np.nan)}}, "'x'.*nan"),
        ({"params": {"x": ("0", "1")}}, "'x'.*'0'"),
        ({"params": {"x": (0, 1, 2)}}, "not a range"),
        ({"params": {"x": {"low": 0, "high": 1, "log": True}}}, "above 0"),
        ({"params": {"x": {"low": 0, "high": 1, "step": 2}}}, "smaller step"),
        ({"params": {"x": {"low": 0, "high": 1, "size": 10**9}}}, "2,000"),
        ({"params": {"x": {"min": 0, "max": 1}}}, "give low and high"),
        ({"params": {}}, "no parameter can vary"),
        ({"params": [(0, 1)]}, "mapping"),
        ({"params": {"reward": (0, 1)}}, "'reward'.*rename"),
        ({"params": {"w[0]": (0, 1)}}, "cannot name"),
        ({"params": X, "context": X}, "'x'.*rename"),
        ({"params": X, "start": [1.5]}, r"start 'x' is 1.5, outside"),
        ({"params": X, "start": {"y": 0}}, "no entry 'y'"),
        ({"params": X, "start": [0, 0]}, r"shape \(2,\)"),
        ({"params": X, "spread": -1}, "spread 'x' is -1"),
        ({"params": X, "spread": 0}, "equal bounds"),
        ({"params": X, "drift": "no"}, "True or False"),
        ({"params": X, "targets": ["c"]}, "not in the context"),
        ({"params": X, "context": {"c": (0, 1)}, "targets": {"c": 0}}, "weight"),
        ({"params": X, "context": {"c": (0, 1)}, "targets": ["c"], "minimize": True}, "minimize"),
    ],
)
def test_a_bad_problem_is_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        mw.Problem(**arguments)


def test_toml_gives_the_same_problem_as_python_even_from_windows(tmp_path):
    text = "drift = true\n[params]\ng = [-1, 1]\ntau = {low = 0.2, high = 5, log = true}\n"
    (tmp_path / "p.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    expected = mw.Problem({"g": (-1, 1), "tau": mw.Range(0.2, 5, log=True)}, drift=True)
    assert mw.Problem.read(tmp_path / "p.toml") == expected
    assert pickle.loads(pickle.dumps(expected)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[parameters]\nx = [0, 1]", "use params"),
        ("[params]\nx = (0, 1)", "line 2"),
        ("[params]\nx = [0, 1]\ndrift = true", "above the first"),
    ],
)
def test_a_bad_toml_file_names_itself_and_the_cure(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(ValueError, match=f"p.toml.*{message}"):
        mw.Problem.read(tmp_path / "p.toml")


@given(st.floats(1e-6, 1e6), st.floats(1.001, 1e6), st.floats(0, 1), st.booleans())
def test_the_unit_cube_maps_within_bounds_and_back(low, ratio, unit, log):
    box = mw.Problem({"x": mw.Range(low, low * ratio, log=log)}).param_box
    value = box.from_unit(np.array([unit]))
    assert low <= value[0] <= low * ratio
    assert value[0] == pytest.approx(low * ratio**unit if log else low * (1 + (ratio - 1) * unit))
    assert box.to_unit(value)[0] == pytest.approx(unit, abs=1e-9)


def test_steps_land_on_round_values_and_fixed_entries_stay():
    box = mw.Problem({"k": (7, 7), "x": mw.Range(0, 0.45, step=0.1)}).param_box
    values = box.from_unit(np.linspace(0, 1, 50)[:, None])
    assert set(values[:, 0]) == {7}
    assert set(values[:, 1]) == {0, 0.1, 0.2, 0.3, 0.4}


def test_spread_is_in_the_users_units_at_the_start():
    ranges = {"w": mw.Range(-5, 5, size=2), "t": mw.Range(1, np.e**4, log=True)}
    problem = mw.Problem(ranges, start={"w": [0, 1], "t": np.e}, spread={"w": 2, "t": 0.1})
    space = Space(problem)
    assert space.start == pytest.approx([0.5, 0.6, 0.25])
    assert space.spread == pytest.approx([0.2, 0.2, 0.1 / (4 * np.e)])
