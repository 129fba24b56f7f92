import subprocess
import sys
import threading

import manyways as mw
from tests.toy import SQUARE, Toy, toy_study


def test_200_kills_of_4_writers_lose_no_result_and_repeat_no_id(tmp_path, pytestconfig):
    command = [sys.executable, "-m", "tests.store.writer", tmp_path / "a", "200"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    receipts = [line.split() for line in done.stdout.splitlines()]
    asked = [int(trial) for step, trial, _ in receipts if step == "asked"]
    told = {int(trial): float(reward) for step, trial, reward in receipts if step == "told"}

    study = toy_study(path=tmp_path / "a")
    table = study.table()
    assert len(asked) == len(set(asked)) > 50
    assert {trial: table["reward"][trial] for trial in told} == told
    unfinished = [trial for trial, state in enumerate(table["state"]) if state != "told"]
    assert [trial.id for trial in study.pending()] == unfinished != []
    assert study.ask().id == len(table["id"])


def test_a_slow_ask_does_not_block_others_and_then_takes_a_fresh_id(tmp_path):
    proposing, release = threading.Event(), threading.Event()

    class Slow(Toy):
        def propose(self, state, contexts, pending):
            proposing.set()
            assert release.wait(60)
            return super().propose(state, contexts, pending)

    slow, quick = (
        mw.Study(SQUARE, Slow(), path=tmp_path / "a"),
        mw.Study.open(tmp_path / "a", Toy()),
    )
    asking = threading.Thread(target=slow.ask)
    asking.start()
    assert proposing.wait(60)
    quick.tell(quick.ask(), 1.0)
    release.set()
    asking.join()
    table = quick.table()
    assert table["state"] == ["told", "pending"]
    assert table["a"][0] != table["a"][1]
