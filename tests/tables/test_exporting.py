import csv

import numpy as np
import pytest

import manyways as mw
from manyways.policies.experts import Expert, Experts
from manyways.tables.exporting import policy_columns
from tests.toy import toy_study

AIMED = mw.Problem({"w": mw.Range(-1, 1, size=2)}, {"x": (0, 2)}, targets=["x"])
REASON = '=HYPERLINK("a"), then;@b\nünd "c"'


@pytest.fixture
def study():
    study = toy_study(AIMED)
    trials = study.ask_many(5)
    study.tell(trials[0], reached=[1 / 3], cost=0.1, info={"video": "a,b.mp4"})
    study.fail(trials[1], REASON)
    study.discard(trials[2], "-glitch")
    study.tell(trials[3], reached=[1.5], info="12")
    return study


def test_an_export_imports_again_as_it_was(study, tmp_path):
    mw.write_trials(study, tmp_path / "all.csv")
    copy = toy_study(AIMED)
    assert mw.add_trials(copy, tmp_path / "all.csv").unfinished == 1
    before, after = study.table(), copy.table()
    for name in before.keys() - {"asked_at", "told_at"}:
        np.testing.assert_array_equal(after[name], before[name][:4])
    np.testing.assert_allclose(after["asked_at"], before["asked_at"][:4], rtol=0, atol=1e-6)


def test_exports_double_neither_their_own_study_nor_a_copy(study, tmp_path):
    path, copy = tmp_path / "all.csv", toy_study(AIMED)
    mw.write_trials(study, path)
    assert [mw.add_trials(into, path).added for into in (study, copy, copy)] == [0, 4, 0]
    study.tell(4, reached=[1.0])
    study.correct(3, reached=[0.5])
    mw.write_trials(study, path)
    imported = mw.add_trials(copy, path)
    assert imported.added == 1
    assert "Trials [3] have another outcome" in str(imported)


def test_no_text_in_an_export_is_a_formula(study, tmp_path):
    mw.write_trials(study, tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(newline="", encoding="utf-8") as file:
        reasons = [row["reason"] for row in csv.DictReader(file)]
    assert [reason[:2] for reason in reasons[1:3]] == ["'=", "'-"]


def test_csv_is_not_written_under_the_name_of_a_workbook(study, tmp_path):
    with pytest.raises(mw.InputError, match="written as CSV"):
        mw.write_trials(study, tmp_path / "all.xlsx")


def constant_policy(context):
    eye = np.eye(1)
    ways = [
        Expert(label, np.array([[at]]), np.r_[reward], 0.0, 1.0, eye, eye)
        for label, at, reward in ((0, 0.25, 1.0), (1, 0.75, 2.0))
    ]
    return mw.Policy(mw.Problem({"way": (0, 4)}, context), Experts(ways), 2)


def test_the_grid_follows_each_range_and_keeps_the_users_names():
    policy = constant_policy({"x": mw.Range(1, 100, log=True), "y": mw.Range(0, 1, step=1)})
    columns = policy_columns(policy, 3)
    assert columns["x"] == (1, 1, 10, 10, 100, 100)
    assert columns["y"] == (0, 1) * 3
    assert (set(columns["way"]), set(columns["[way]"])) == ({3}, {1})
    assert set(policy_columns(policy, 3, way=0)["way"]) == {1}


def test_a_grid_that_cannot_be_made_is_refused():
    policy = constant_policy(dict.fromkeys("abcdef", (0, 1)))
    with pytest.raises(mw.InputError, match="1,771,561 rows"):
        policy_columns(policy, 11)
    with pytest.raises(mw.InputError, match=r"way 7 does not exist at a=0.*\[1, 0\]"):
        policy_columns(policy, 2, way=7)
