import resource
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import manyways as mw
from manyways.core.history import History
from tests.toy import SQUARE, Toy, bowl, params_of, toy_study


def sixty_trials(study):
    trials = study.ask_many(60)
    study.tell_many(trials, map(bowl, trials))


@pytest.fixture
def path(tmp_path):
    with toy_study(path=tmp_path / "a b?#%.study") as study:
        sixty_trials(study)
    return study.path


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def eventful(study_for):
    """Mix every kind of event, taking the study from `study_for` before each step."""
    study_for().run(bowl, 4)
    trials = study_for().ask_many(3)
    study_for().tell(trials[2], 0.5, params=[0.1, 0.2])
    study_for().policy()
    study_for().fail(trials[0], "collision")
    study_for().run(bowl, 9, batch=2, retry_pending=True)
    study_for().correct(2, 0.7)
    study_for().run(bowl, 11)
    study_for().add([0.9, 0.9], 0.6, time="2020-01-01")
    study_for().discard(2)
    study_for().run(bowl, 14)
    return params_of(study_for())


def test_reopening_before_every_step_changes_nothing(tmp_path):
    unbroken = toy_study()
    reopened = eventful(lambda: toy_study(path=tmp_path / "a"))
    assert np.array_equal(reopened, eventful(lambda: unbroken))


def test_a_closed_study_is_one_file_whose_log_keeps_both_results(path):
    with mw.Study.open(path) as study:
        study.correct(5, 9.0)
    assert list(path.parent.iterdir()) == [path]
    assert sql(path, "SELECT kind FROM log WHERE trial = 5") == [("ask",), ("tell",), ("correct",)]
    with pytest.raises(ValueError, match="closed"):
        study.tell(5, 9.0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problem": mw.Problem({"a": (0, 2), "b": (0, 1)})}, r"'a' was .*high=1.0.*now .*high=2"),
        ({"problem": mw.Problem({"b": (0, 1), "a": (0, 1)})}, r"\['a', 'b'\], now \['b', 'a'\]"),
        ({"problem": mw.Problem(SQUARE.params, minimize=True)}, "minimize was False"),
        ({"problem": SQUARE, "seed": 1}, "seed 0, not 1"),
    ],
)
def test_another_problem_or_seed_is_shown_and_leaves_the_file_alone(path, options, message):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        mw.Study(path=path, budget=7, **options)
    assert path.read_bytes() == before


def test_another_search_is_logged_restored_and_learns_from_all_trials(path):
    with pytest.raises(ValueError, match="not built in"):
        mw.Study.open(path).ask()
    mw.Study(SQUARE, mw.PoWER(elite=4), path=path, budget=99).close()
    study = mw.Study.open(path)
    assert (study.search, study.budget, study.seed) == (mw.PoWER(elite=4), 99, 0)
    assert study.policy()() == pytest.approx([0.3, 0.3], abs=0.1)
    assert len(sql(path, "SELECT * FROM log WHERE kind = 'settings'")) == 2


def test_a_stored_search_name_is_never_imported(path):
    sql(path, """UPDATE log SET text = '{"search": "Study"}' WHERE kind = 'settings'""")
    with pytest.raises(ValueError, match="not built in"):
        mw.Study.open(path).ask()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("x,reward\n1,2\n"), "not a manyways study"),
        (lambda path: path.write_text("x"), "not a manyways study"),
        (lambda path: sql(path, "PRAGMA application_id = 0"), "not a manyways study"),
        (lambda path: sql(path, "PRAGMA user_version = 2"), "format 2.*upgrade"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:-10]), "cut short"),
        (lambda path: sql(path, "DELETE FROM log WHERE seq = 8"), "damaged"),
        (lambda path: sql(path, "DELETE FROM log WHERE seq = 90"), "damaged"),
        (lambda path: sql(path, "UPDATE log SET point = x'00' WHERE seq = 2"), "damaged"),
        (lambda path: sql(path, "UPDATE log SET reward = 'high' WHERE seq = 90"), "damaged"),
        (lambda path: sql(path, "UPDATE study SET problem = '[]'"), "damaged"),
    ],
)
def test_a_bad_file_is_explained_and_left_as_it_is(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        toy_study(path=path)
    assert path.read_bytes() == before


def test_a_wrong_path_makes_no_file(tmp_path):
    with pytest.raises(ValueError, match="no study at"):
        mw.Study.open(tmp_path / "typo")
    with pytest.raises(ValueError, match="folder exists"):
        toy_study(path=tmp_path / "nowhere" / "a")
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_loses_nothing_and_the_study_goes_on_exactly(path):
    study, twin = toy_study(path=path), toy_study()
    sixty_trials(twin)
    trial = study.ask()
    twin.ask()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, limits[1]))
    try:
        with pytest.raises(ValueError, match="disk"):
            study.tell(trial, 1.0, info="x" * 60_000)
        with pytest.raises(ValueError, match="disk"):
            study.ask_many(500)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert study.pending() == mw.Study.open(path).pending() == [trial]
    assert study.ask() == twin.ask()


def test_a_study_that_cannot_be_written_can_still_be_read(path, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda name, **options: connect(name.replace("=rw", "=ro"), **options)
    )
    study = mw.Study.open(path, Toy())
    assert study.policy().trials == 60
    with pytest.raises(ValueError, match="writable"):
        study.ask()


def test_an_interrupt_just_after_a_commit_loses_nothing(path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    study = toy_study(path=path)
    trial = study.ask()
    with monkeypatch.context() as patch:
        patch.setattr(History, "_record_result", interrupted)
        with pytest.raises(KeyboardInterrupt):
            study.tell(trial, 5.0)
    assert study.policy().optima()[0].reward == 5.0


def test_a_backup_is_a_whole_study_and_replaces_nothing(path, tmp_path):
    study = mw.Study.open(path)
    study.backup(tmp_path / "copy")
    assert np.array_equal(params_of(mw.Study.open(tmp_path / "copy")), params_of(study))
    with pytest.raises(ValueError, match="exists"):
        study.backup(path)
