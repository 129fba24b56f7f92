"""Creating a study's log, or picking up the one in a file."""

import json
import secrets
import time
from typing import Any, NamedTuple

from manyways.core.errors import InputError
from manyways.core.events import Event, Settings
from manyways.core.files import PathLike
from manyways.core.history import History
from manyways.core.problem import Problem
from manyways.core.space import Space
from manyways.core.values import show, whole
from manyways.store.database import Database
from manyways.store.log import FileLog, Log, this_process
from manyways.study.settings import amended


class Given(NamedTuple):
    """What the user passed. None means: as stored, or else the default."""

    problem: Problem | None
    search: Any
    seed: int | None
    budget: int | None
    check: Any


def open_log(path: PathLike | None, given: Given) -> tuple[Log, int, Settings]:
    """Return a current log, with its seed and settings. Bad input leaves any file untouched."""
    settings = amended(Settings(), given.search, given.budget, given.check)
    seed = secrets.randbits(31)
    if given.seed is not None:
        seed = whole(given.seed, "seed", least=0, most=2**63 - 1)
    if given.problem is not None:
        _try_out(given.problem, given, seed)
    if path is None:
        assert given.problem is not None
        log = Log(History(given.problem, Space(given.problem, given.check)))
        log.append([_settings_event(settings)])
        return log, seed, settings

    database = Database(path, create=given.problem is not None)
    try:
        header = database.header()
        if header is None and given.problem is not None:
            problem = json.dumps(given.problem.to_dict())
            header = database.create(problem, seed, _settings_event(settings))
        if header is None:
            raise database.damaged("it is empty")
        return _resume(database, *header, given)
    except BaseException:
        database.close()
        raise


def _resume(database: Database, text: str, seed: int, given: Given) -> tuple[Log, int, Settings]:
    try:
        problem = Problem.from_dict(json.loads(text))
    except (ValueError, AttributeError) as error:
        raise database.damaged(error) from None
    if given.problem is None:
        _try_out(problem, given, seed)
    elif differences := problem.differences(given.problem):
        raise InputError(
            f"{database.path} holds another problem: {'; '.join(differences)}. "
            "Open it with Study.open(path), or give this problem a new path"
        )
    if given.seed not in (None, seed):
        raise InputError(f"{database.path} has seed {seed}, not {given.seed}; leave the seed out")

    log = FileLog(History(problem, Space(problem, given.check)), database)
    log.refresh()
    stored = log.history.settings
    settings = amended(stored, given.search, given.budget, given.check)
    if settings.encode() != stored.encode():
        with log.writing():
            log.append([_settings_event(settings)])
    return log, seed, settings


def _try_out(problem: Problem, given: Given, seed: int) -> None:
    """Refuse a search or a check that does not suit the problem, before anything is written."""
    if not isinstance(problem, Problem):
        raise InputError(f"problem is {show(problem)}; give a manyways.Problem")
    if given.check and problem.start is not None and not given.check(problem.start.copy()):
        raise InputError(f"the start {show(problem.start)} fails the check; give one that passes")
    if given.search is not None:
        given.search.start(Space(problem, given.check), seed)


def _settings_event(settings: Settings) -> Event:
    return Event("settings", -1, time.time(), this_process(), text=settings.encode())
