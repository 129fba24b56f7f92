"""Finds the task that `manyways run` names: a built-in one, or a function in the user's file."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import manyways as mw
from manyways.cli.program import TaskError
from manyways.core.errors import InputError, TrialFailed

# Each name's class in `manyways.tasks`, its arguments, and its line in the help.
BUILT_IN: dict[str, tuple[str, dict[str, Any], str]] = {
    "darts": ("Darts", {}, "aim as the player improves; the reward is the expected score"),
    "darts-thrown": ("Darts", {"thrown": True}, "the same, from the score of one dart a trial"),
    "throw": ("Throw", {}, "throw a ball at any target, with two parameters"),
    "throw-targets": ("Throw", {"targets": True}, "the same, told where the ball landed"),
    "throw-weights": (
        "Throw",
        {"targets": True, "all_weights": True, "paper_start": True},
        "the same, with all 60 weights of the movement",
    ),
    "arm": ("Arm", {}, "reach any target, with the elbow on either side"),
    "arm-rewards": ("Arm", {"targets": False}, "the same, told only a reward"),
}


def load_task(name: str) -> Any:
    """Return the task with this name, or the one at FILE.py:FUNCTION."""
    if name in BUILT_IN:
        kind, arguments, _ = BUILT_IN[name]
        return getattr(mw.tasks, kind)(**arguments)
    file, _, function = name.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(
            f"there is no task {name!r}; give FILE.py:FUNCTION, or one of {', '.join(BUILT_IN)}"
        )
    if not Path(file).is_file():
        raise InputError(f"there is no file {file}; check the path")
    return OwnTask(Path(file).resolve(), function)


class OwnTask:
    """A callable in the user's file. Each worker loads the file, so its globals need not travel."""

    def __init__(self, file: Path, name: str) -> None:
        self.file, self.name = file, name
        spec = spec_from_file_location(file.stem, file)
        assert spec is not None
        assert spec.loader is not None
        module = module_from_spec(spec)
        sys.modules.setdefault(file.stem, module)
        sys.path.insert(0, str(file.parent))  # as for a script, which may import its neighbours
        with self._blamed():
            spec.loader.exec_module(module)
        self._function: Any = getattr(module, name, None)
        if not callable(self._function):
            raise InputError(f"{file.name} has no function {name!r}; define {name}(trial) in it")
        self.problem = getattr(self._function, "problem", None)

    def __call__(self, trial: Any) -> Any:
        with self._blamed(f". Trial {trial.id} is pending, and --traceback shows more"):
            return self._function(trial)

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnTask, (self.file, self.name)

    @contextmanager
    def _blamed(self, advice: str = "") -> Iterator[None]:
        """Name the last line of the user's file that an exception passed through."""
        try:
            yield
        except TrialFailed:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {at.lineno}" for at in frames if at.filename == str(self.file)]
            place = self.file.name + "".join(lines[-1:])
            raise TaskError(f"{place}: {type(error).__name__}: {error}{advice}") from error
