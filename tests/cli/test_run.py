import json
from pathlib import Path

import numba
import pytest

import manyways as mw
from manyways.cli.progress import showing_progress
from manyways.cli.tasks import BUILT_IN, load_task

ROBOT = """
import os, threading, time
import manyways as mw
from neighbour import BEST

device = threading.Lock()  # like a driver's handle, it cannot be pickled

def reach(trial):
    print("moving")
    with device:
        if trial.id == 5 and os.path.exists("trouble"):
            exec(open("trouble").read())
    return -(trial["a"] - BEST) ** 2
"""
RUN = "run robot.py:reach --problem plain.toml --search power --seed 0"


@pytest.fixture
def trouble(shell):
    Path("robot.py").write_text(ROBOT)
    Path("neighbour.py").write_text("BEST = 0.3")
    return Path("trouble")


def states(path="reach.study"):
    return mw.Study.open(path).table()["state"]


def test_a_function_is_learned_and_kept_in_a_study_of_its_name(shell, trouble):
    result = shell(f"{RUN} --json")
    summary = json.loads(result.stdout)
    assert summary["optima"][0]["params"]["a"] == pytest.approx(0.3, abs=0.1)
    assert (summary["study"], summary["budget"], summary["told"]) == ("reach.study", 100, 100)
    assert "100/100" in result.stderr
    assert "already" in shell("run robot.py:reach").stderr
    assert "from 110 trials" in shell("run robot.py:reach --trials 110").stdout


@pytest.mark.parametrize("retry", ["", "--retry-pending"])
def test_an_interrupt_leaves_a_study_that_resumes(shell, trouble, retry):
    trouble.write_text("raise KeyboardInterrupt")
    assert "the same command resumes" in shell(f"{RUN} --trials 8", code=130).stderr
    assert states() == ["told"] * 5 + ["pending"]
    trouble.unlink()
    said = shell(f"{RUN} --trials 8 {retry}").stderr
    assert ("with --retry-pending" in said) == (not retry)
    assert (states().count("told"), states()[5]) == (8, "told" if retry else "pending")


def test_an_exception_names_its_line_in_the_users_file(shell, trouble):
    trouble.write_text("1 / 0")
    said = shell(RUN, code=1).stderr
    assert "error: robot.py, line 12: ZeroDivisionError" in said.splitlines()[-1]
    assert "Traceback" not in said
    assert "Traceback" in shell(f"{RUN} --retry-pending --traceback", code=1).stderr


def test_workers_load_the_file_and_a_hung_trial_fails_alone(shell, trouble):
    trouble.write_text("time.sleep(600)")
    said = shell(f"{RUN} --trials 8 --workers 2 --timeout 3").stderr
    assert "1 of the trials failed, the last with 'timed out" in said
    assert states() == ["told"] * 5 + ["failed"] + ["told"] * 2


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("run dart", 2, "darts-thrown"),
        ("run absent.py:f", 2, "no file absent.py"),
        ("run robot.py:walk", 2, "no function 'walk'"),
        ("run robot.py:reach", 2, "--problem"),
        ("run robot.py:reach --problem absent.toml", 6, "absent.toml"),
        ("run robot.py:reach --problem aimed.toml --study s.study", 2, "another problem"),
        ("run robot.py:reach --problem aimed.toml --context x=9", 2, "context"),
        ("run robot.py:reach --problem plain.toml --timeout -1", 2, "timeout"),
        ("run robot.py:reach --problem plain.toml --report absent/r.html", 2, "absent"),
        ("run plain.toml.py:f", 1, "SyntaxError"),
        ("run arm --problem plain.toml", 2, "its own problem"),
    ],
)
def test_mistakes_show_before_a_study_is_made(shell, trouble, line, code, words):
    Path("plain.toml.py").write_text("def f(:")
    assert words in shell.error(line, code=code)
    assert not Path("reach.study").exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_name_gives_a_task(name):
    task = load_task(name)
    study = mw.Study(task.problem, mw.CREPS())
    study.run(task, 1)
    assert study.status()["told"] == 1


def test_a_built_in_task_leaves_no_file_unless_asked(shell):
    before = set(Path().iterdir())
    line = "run arm --search creps --trials 5 --context x=1 --context y=0.5"
    assert "from 5 trials, at x=1, y=0.5" in shell(line).stdout
    assert set(Path().iterdir()) == before


def test_a_report_can_come_with_the_run(shell):
    shell("run darts --search power --trials 12 --report darts.html")
    assert "12 trials" in Path("darts.html").read_text()


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    first, second = (numba.njit(lambda: 1) for _ in range(2))
    for notices in (1, 0):
        with showing_progress("task", 0, 1):
            first(), second()
        assert capsys.readouterr().err.count("Compiling") == notices
