import sqlite3
from contextlib import closing
from typing import get_type_hints

import numba
import numpy as np
import pytest

import manyways as mw
from manyways.core.space import Space
from manyways.store import snapshot
from manyways.study import learner
from tests.toy import bowl, params_of

PROBLEM = mw.Problem({"a": (0, 1), "b": (0, 1)}, context={"c": (0, 1)})
PLAIN = mw.Problem({"a": (0, 1), "b": (0, 1)})
CASES = [
    (PLAIN, "PoWER"),
    (PLAIN, "SplitMergeEM"),
    (PROBLEM, "CREPS"),
    (PROBLEM, "BOCPS"),
    (PROBLEM, "Mixture"),
    (PROBLEM, "Surrogate"),
    (PROBLEM, None),
]


@pytest.fixture(autouse=True)
def snapshot_at_every_close(monkeypatch):
    monkeypatch.setattr(learner, "_SPARED", np.inf)


def run(problem, name, until, path=None):
    with mw.Study(problem, name and getattr(mw, name)(), path, seed=3) as study:
        study.run(bowl, until=until, batch=4)
        return params_of(study)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize(("problem", "name"), CASES)
def test_a_snapshot_is_used_and_changes_no_trial(problem, name, tmp_path, monkeypatch):
    path, decoded, decode = tmp_path / "a.study", [], snapshot.decode
    run(problem, name, 28, path)
    monkeypatch.setattr(snapshot, "decode", lambda *a: decoded.append(decode(*a)) or decoded[-1])
    np.testing.assert_array_equal(run(problem, name, 40, path), run(problem, name, 40))
    assert decoded[0][0] == 24


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM snapshot",
        "UPDATE snapshot SET data = substr(data, 1, 200)",
        "UPDATE snapshot SET data = 'text'",
    ],
)
def test_a_missing_or_damaged_snapshot_is_rebuilt_from_the_log(damage, tmp_path):
    path = tmp_path / "a.study"
    run(PLAIN, "PoWER", 28, path)
    assert execute(path, "SELECT count(*) FROM snapshot") == [(1,)]
    execute(path, damage)
    np.testing.assert_array_equal(run(PLAIN, "PoWER", 40, path), run(PLAIN, "PoWER", 40))


def test_a_snapshot_of_another_study_or_installation_is_refused(monkeypatch):
    space, search = Space(PLAIN), mw.PoWER()
    kind = get_type_hints(search.start)["return"]
    sealed = snapshot.encode(search.start(space, 0), 7, "mine")
    assert snapshot.decode(sealed, kind, space, "mine")[0] == 7
    assert snapshot.decode(sealed, kind, space, "theirs") is None
    monkeypatch.setattr(snapshot, "_installation", lambda: b"elsewhere")
    assert snapshot.decode(sealed, kind, space, "mine") is None


def test_a_restored_state_has_the_types_that_kernels_were_compiled_for():
    space = Space(PROBLEM)
    state = mw.Mixture().start(space, 0)
    _, restored = snapshot.decode(snapshot.encode(state, 0, ""), type(state), space, "")
    for name, value in vars(state).items():
        if isinstance(value, np.ndarray):
            assert numba.typeof(getattr(restored, name)) == numba.typeof(value), name
