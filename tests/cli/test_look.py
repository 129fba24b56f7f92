import csv
import io
from pathlib import Path

import numpy as np
import pytest

import manyways as mw


@pytest.fixture
def study(shell):
    problem = mw.Problem({"a": (0, 1)}, {"c": (0, 1)})
    with mw.Study(problem, mw.CREPS(), "c.study", seed=0) as study:
        trials = study.ask_many(60, "choose")
        study.tell_many(trials, -((trials.params - 0.2 - 0.6 * trials.contexts) ** 2)[:, 0])
        study.fail(study.ask([0.5]), "=1+1")
        study.ask([0.5])
        yield study


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_trials_go_to_standard_output_or_a_file_and_import_again(shell, study):
    shell("trials c.study -o all.csv")
    assert shell("trials c.study").stdout_bytes == Path("all.csv").read_bytes()
    assert [row["reason"] for row in rows_of(shell("trials c.study --state failed").stdout)] == [
        "'=1+1"
    ]
    mw.Study(study.problem, path="copy.study").close()
    assert shell.json("add copy.study all.csv")["added"] == 61


def test_an_empty_study_lists_a_header_and_has_no_policy(shell):
    assert shell("trials s.study").stdout.split() == [
        "id,state,reward,reason,asked_at,told_at,a,w[0],w[1]"
    ]
    assert shell.json("trials s.study --state told") == []
    for command in ("optima", "export"):
        assert "no trial succeeded" in shell.error(f"{command} s.study", code=5)


def test_status_counts_and_lists_what_is_pending(shell, study):
    assert shell.json("status c.study")["pending_ids"] == [61]
    assert "60 told, 1 failed, 0 discarded, 1 pending" in shell("status c.study").stdout


def test_optima_and_exports_give_the_policys_answers(shell, study):
    policy = study.policy()
    expected = [optimum.to_dict() for optimum in policy.optima([0.25])]
    shell("export c.study -o policy.json")
    assert shell("export c.study -o -").stdout_bytes == Path("policy.json").read_bytes()
    for source in ("c.study", "policy.json"):
        assert shell.json(f"optima {source} --context c=0.25") == expected
    assert f"{policy([0.25])[0]:.5g}" in shell("optima c.study --context c=0.25").stdout
    [noisy] = shell.json("optima c.study --context c=0.25 --noise a=0.1")
    assert noisy["reward"] < expected[0]["reward"]

    grid = rows_of(shell("export c.study --grid 5").stdout)
    assert [float(row["c"]) for row in grid] == [0, 0.25, 0.5, 0.75, 1]
    np.testing.assert_allclose(float(grid[1]["a"]), policy([0.25])[0])
    shell("export c.study -o grid.csv")
    assert len(rows_of(Path("grid.csv").read_text())) == 11


def test_a_forgotten_context_is_not_invented(shell, study):
    assert "['c']" in shell.error("optima c.study")


@pytest.mark.parametrize("line", ["trials c.study -o", "export c.study -o", "backup c.study"])
def test_no_output_replaces_a_study(shell, study, line):
    before = Path("s.study").read_bytes()
    assert "s.study" in shell.error(f"{line} s.study", code=6)
    assert Path("s.study").read_bytes() == before


def test_a_backup_goes_on_as_the_original_does(shell, study):
    shell("backup c.study copy.study")
    assert shell.json("ask copy.study --context c=1") == study.ask([1]).to_dict()


def test_a_report_is_for_the_context_given(shell, study):
    shell("report c.study --context c=0.125 -o at.html")
    assert "c=0.125" in Path("at.html").read_text()


def test_a_report_is_named_after_its_study(shell):
    assert shell.json("report s.study") == {"path": "s.html"}
    assert "No trial has a result" in Path("s.html").read_text()
