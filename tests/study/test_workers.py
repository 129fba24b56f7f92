import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import psutil
import pytest

import manyways as mw
from tests.toy import toy_study

SCRIPT = """
import os, subprocess, sys, time
import manyways as mw

def task(trial):
    child = subprocess.Popen(["sleep", "300"])
    os.write(1, f"{os.getpid()} {child.pid}\\n".encode())
    time.sleep(300)

study = mw.Study(mw.Problem({"x": (0, 1)}), mw.PoWER(), path=sys.argv[1])
study.run(task, 10, workers=2)
"""


def is_gone(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_a_hang_or_a_crash_fails_its_own_trial_and_leaves_no_child(tmp_path):
    def task(trial):
        if trial.id in (1, 2):
            (tmp_path / str(subprocess.Popen(["sleep", "300"]).pid)).touch()
            time.sleep(300) if trial.id == 1 else os.kill(os.getpid(), signal.SIGSEGV)
        if trial.id == 3:
            raise mw.TrialFailed("fell over")
        return mw.Result(float(trial.id), info={"pid": os.getpid()})

    study = toy_study()
    study.run(task, 8, workers=2, timeout=4)
    table = study.table()
    assert table["state"] == ["told", *["failed"] * 3, *["told"] * 4]
    assert table["reason"][1:4] == [
        "timed out after 4 s",
        "the worker crashed: Segmentation fault",
        "fell over",
    ]
    assert [is_gone(int(file.name)) for file in tmp_path.iterdir()] == [True, True]


def test_nobody_waits_for_a_slow_sibling(tmp_path):
    def task(trial):
        (tmp_path / str(trial.id)).touch()
        while trial.id == 0 and not (tmp_path / "5").exists():
            time.sleep(0.01)
        return 1.0

    study = toy_study()
    study.run(task, 6, workers=2, timeout=60)
    assert study.status()["told"] == 6


def test_an_error_stops_the_run_but_keeps_the_trial_under_way(tmp_path):
    def task(trial):
        if trial.id == 0:
            (tmp_path / "raised").touch()
            raise TimeoutError("the robot does not answer")
        while not (tmp_path / "raised").exists():
            time.sleep(0.01)
        time.sleep(0.5)
        return 1.0

    study = toy_study()
    with pytest.raises(TimeoutError, match="does not answer"):
        study.run(task, 20, workers=2, timeout=60)
    assert study.table()["state"][:2] == ["pending", "told"]


def test_a_task_that_cannot_travel_is_refused_before_any_trial():
    study, device = toy_study(), threading.Lock()
    with pytest.raises(ValueError, match="inside the task"):
        study.run(lambda trial: device.locked(), 3, workers=2)
    assert study.status()["trials"] == 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ending_an_unguarded_script_leaves_no_process_and_two_pending_trials(tmp_path, how):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", tmp_path / "a"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        pids = [int(pid) for _ in range(2) for pid in script.stdout.readline().split()]
        study = mw.Study.open(tmp_path / "a")
        study.run(lambda trial: 1.0, 1, retry_pending=True)
        script.send_signal(how)
    assert [is_gone(pid) for pid in pids] == [True] * 4
    assert study.table()["state"] == ["pending", "pending", "told"]  # a live owner keeps its own
    study.run(lambda trial: 1.0, 3, retry_pending=True)
    assert study.table()["state"] == ["told"] * 3


def test_an_executor_is_kept_full_and_left_running():
    study, together = toy_study(), threading.Barrier(3, timeout=60)
    with ThreadPoolExecutor(3) as pool:
        study.run(lambda trial: together.wait(), 6, executor=pool)
        assert pool.submit(int, "1").result() == 1
    assert sorted(study.table()["reward"]) == [0, 0, 1, 1, 2, 2]


def test_a_lambda_runs_on_a_process_pool():
    study = toy_study()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        study.run(lambda trial: trial["a"], 3, executor=pool)
    assert study.table()["reward"].tolist() == study.table()["a"].tolist()


def test_a_dask_worker_killed_midway_costs_no_trial(tmp_path):
    from distributed import Client, LocalCluster

    def task(trial):
        if trial.id == 7 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return mw.Result(trial["a"], info=os.getpid())

    study = toy_study(path=tmp_path / "a")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        study.run(task, 20, executor=client.get_executor())
    table = study.table()
    assert (tmp_path / "killed").exists()
    assert table["reward"].tolist() == table["a"].tolist()
    assert len(table["id"]) == 20
    assert len(set(table["info"])) >= 2
