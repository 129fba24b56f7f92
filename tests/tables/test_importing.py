from datetime import UTC, datetime

import numpy as np
import openpyxl
import pytest

import manyways as mw
from tests.toy import toy_study

PROBLEM = mw.Problem({"tau": (0, 5)}, {"x": (0, 2)})
HEADER = "tau,x,reward"
ROWS = ["1,0.5,10", "2,0.5,20", "2,0.5,20", "3,1.5,-30"]


@pytest.fixture
def study():
    return toy_study(PROBLEM)


@pytest.fixture
def add(tmp_path, study):
    def add(*lines, into=study, **how):
        (tmp_path / "runs.csv").write_text("\n".join(lines), encoding="utf-8")
        return mw.add_trials(into, tmp_path / "runs.csv", **how)

    return add


def rewards(study):
    return study.table()["reward"].tolist()


def test_columns_are_matched_by_name_and_the_summary_says_how(add, study):
    imported = add("Who;Score;X (m);TAU", "Ann;1,5;0,25;4", reward_column="score")
    table = study.table()
    assert (table["tau"][0], table["x"][0], table["reward"][0]) == (4, 0.25, 1.5)
    assert imported.columns == {"tau": "TAU", "x": "X (m)", "reward": "Score"}
    assert "reward from 'Score'" in str(imported)
    assert "Ignored: 'Who'" in str(imported)


def test_a_spreadsheet_equals_its_csv(add, study, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Monday's throws"], [], HEADER.split(","), [0.1 + 0.2, 1, 7]):
        book.active.append(row)
    book.save(tmp_path / "runs.xlsx")
    assert mw.add_trials(study, tmp_path / "runs.xlsx").added == 1
    assert add(HEADER, "0.3,1,7").known == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0.4s,1,1", r"line 6, column 'tau': '0.4s' is not a number"),
        ("9,1,1", r"line 6: parameter 'tau' is 9.0, outside its range"),
        ("1,,1", r"line 6, column 'x': the cell is empty"),
        ("1,1,", r"line 6, column 'reward': there is no result.*--blank"),
        ("1,1,inf", r"line 6, column 'reward': 'inf' is not a number"),
    ],
)
def test_one_bad_row_adds_nothing(add, study, row, message):
    with pytest.raises(mw.InputError, match=message):
        add(HEADER, *ROWS, row)
    assert study.status()["trials"] == 0


@pytest.mark.parametrize(
    ("lines", "how", "message"),
    [
        (["tau,x,distance", "1,1,1"], {}, r"among \['distance'\].*--reward-column"),
        (["taus,x,reward", "1,1,1"], {}, "--column tau=taus"),
        (["tau,reward", "1,1"], {}, "--context"),
        (["1,1,1", "2,2,2"], {}, "no row of names"),
        ([HEADER, "1,1,1"], {"reward_column": "far"}, "no column 'far'"),
        ([HEADER, "1,1,1"], {"columns": {"tow": "tau"}}, "reads no 'tow'"),
        ([HEADER, "1,1,1"], {"context": {"x": 1}}, "has a column for 'x'"),
        ([HEADER, "1,1,1"], {"blank": "drop"}, "'fail' or 'skip'"),
        ([f"{HEADER},state", "1,1,1,ok", "1,1,1,so-so"], {}, "line 3.*'so-so' is not a state"),
    ],
)
def test_errors_name_the_cure(add, lines, how, message):
    with pytest.raises(mw.InputError, match=message):
        add(*lines, **how)


def test_a_context_can_hold_for_all_rows(add, study):
    add("tau,reward", "1,2", "3,4", context={"x": 1.25})
    assert study.table()["x"].tolist() == [1.25, 1.25]


def test_blocks_fixed_values_and_targets(add):
    problem = mw.Problem({"w": mw.Range(0, 1, size=2), "m": (3, 3)}, {"x": (0, 2)}, targets=["x"])
    study = toy_study(problem)
    add("w_1,w[0],x,Reached X,cost", "0.2,0.1,1,1.5,0.5", "0.4,0.3,1,3,", into=study)
    table = study.table()
    assert [table[name][0] for name in ("w[0]", "w[1]", "m")] == [0.1, 0.2, 3]
    assert rewards(study) == [-0.75, -4]


def test_names_that_differ_only_in_case_never_share_a_column(add):
    study = toy_study(mw.Problem({"K": (0, 9), "k": (0, 9)}))
    with pytest.raises(mw.InputError, match="no column for"):
        add("k,reward", "1,2", into=study)
    add("k,K,reward", "1,2,3", into=study)
    assert (study.table()["k"][0], study.table()["K"][0]) == (1, 2)


@pytest.mark.parametrize(("blank", "last"), [("skip", []), ("fail", ["failed"])])
def test_rows_without_a_number(add, study, blank, last):
    add(HEADER, "1,1,5", "2,1,FAILED", "3,1,n/a", blank=blank)
    assert study.table()["state"] == ["told", "failed", *last]


def test_an_export_of_optuna(add, study):
    imported = add(
        "number,value,datetime_start,params_tau,params_x,state",
        "0,1.5,2025-03-01 10:00:00.5,1,1,COMPLETE",
        "1,,2025-03-01 10:00:01.5,2,1,FAIL",
        "2,,2025-03-01 10:00:02.5,3,1,RUNNING",
        reward_column="value",
    )
    assert (study.table()["state"], imported.unfinished) == (["told", "failed"], 1)


def test_columns_that_only_sound_like_ours_are_ignored(add):
    imported = add(f"{HEADER},state,time", "1,1,1,warm,12.5")
    assert (imported.added, imported.ignored) == (1, ["state", "time"])


@pytest.mark.parametrize("cell", ["2025-03-01T10:00:00Z", "1740823200", "1740823200000000000"])
def test_dates_place_trials_in_the_past_and_fill_down(add, study, cell):
    add(f"{HEADER},Date", f"1,1,1,{cell}", "2,1,1,")
    expected = datetime(2025, 3, 1, 10, tzinfo=UTC).timestamp()
    assert study.table()["asked_at"].tolist() == [expected] * 2


def test_a_spreadsheets_day_numbers_are_dates(add, study):
    add(f"{HEADER},date", "1,1,1,45717.5")
    assert study.table()["asked_at"][0] == datetime(2025, 3, 1, 12).timestamp()


def test_a_closing_mean_is_no_trial_but_max_may_be_a_person(add, study):
    rows = "Ann,1,1,2", "Max,3,1,4", "Mean:,2,1,3", "max,3,1,4"
    assert "summary in lines [4, 5]" in str(add(f"who,{HEADER}", *rows))
    assert rewards(study) == [2, 4]


@pytest.mark.parametrize("cell", ["1,204.5", "1.204,5", "1\u00a0204,5", "1'204.5"])
def test_thousands_are_read_where_they_cannot_be_decimals(add, study, cell):
    add("tau;x;reward", f"1;1;{cell}")
    assert rewards(study) == [1204.5]
    with pytest.raises(mw.InputError, match="thousands"):
        add("tau;x;reward", f"1;1;{cell}", "1;1;1.250")


def test_doubtful_dates_stop_only_a_study_that_needs_them(add):
    lines = f"{HEADER},date", "1,1,1,01/02/2025"
    assert "dates were left out" in str(add(*lines))
    drifting = toy_study(mw.Problem(PROBLEM.params, PROBLEM.context, drift=True))
    with pytest.raises(mw.InputError, match="day or the month first"):
        add(*lines, into=drifting)


def test_true_repeats_are_kept_and_the_same_file_adds_nothing(add, study):
    assert [add(HEADER, *rows).added for rows in (ROWS, ROWS, ROWS[::-1], ROWS[:2])] == [4, 0, 0, 0]
    assert rewards(study) == [10, 20, 20, -30]


def test_a_file_that_grows_adds_only_its_new_rows(add, study):
    for count in (1, 2, 4, 4):
        add(HEADER, *ROWS[:count])
    assert add(HEADER, ROWS[0], *ROWS).added == 1
    assert rewards(study) == [10, 20, 20, -30, 10]


def test_a_correction_survives_the_next_import(add, study):
    add(HEADER, *ROWS)
    study.correct(0, 11.0)
    study.discard(3)
    assert add(HEADER, *ROWS).added == 0


@pytest.mark.parametrize(("repeats", "new"), [("skip", [40]), ("add", [10, 40])])
def test_rows_shared_with_another_table_are_not_guessed_at(add, study, repeats, new):
    add(HEADER, *ROWS)
    other = HEADER, ROWS[0], "4,1,40"
    with pytest.raises(mw.InputError, match=r"lines \[2\] equal trials.*--repeats skip"):
        add(*other)
    add(*other, repeats=repeats)
    assert add(*other).added == 0
    assert rewards(study)[4:] == new


def test_dates_tell_a_repeat_from_the_same_trial(add, study):
    monday, tuesday = ([f"{row},2025-03-0{day}" for row in ROWS] for day in (3, 4))
    add(f"{HEADER},date", *monday)
    assert add(f"{HEADER},date", monday[3], tuesday[0]).added == 1
    assert add(f"{HEADER},date", *tuesday, *monday).added == 3
    np.testing.assert_array_equal(np.unique(study.table()["asked_at"], return_counts=True)[1], 4)


def test_a_row_that_was_edited_points_to_its_old_trial(add, study):
    add(HEADER, *ROWS)
    edited = HEADER, *ROWS[:3], "3,1.5,-3"
    assert "Trials [3] came from" in str(add(*edited, repeats="skip"))
    study.discard(3)
    assert add(*edited).notes == []
