"""What `manyways run` shows while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from tqdm import tqdm

_TERMINAL_SECONDS, _LOG_SECONDS = 0.1, 30.0  # between redraws; a log file keeps every one


class _CompileNotice(event.Listener):
    """Explains the pause at the first function that is not in Numba's cache."""

    _is_shown = False

    def on_start(self, _event: Any) -> None:
        if not self._is_shown:
            self._is_shown = True
            tqdm.write("Compiling for this machine. Later runs start sooner.", sys.stderr)

    def on_end(self, _event: Any) -> None:
        pass


@contextmanager
def showing_progress(title: str, done: int, total: int) -> Iterator[Callable[[int], Any]]:
    """Show a bar on standard error, and yield the function that moves it to a count."""
    bar = tqdm(
        desc=title,
        initial=min(done, total),
        total=total,
        unit=" trials",
        miniters=1,  # trials vary too much in length for tqdm to guess how many to skip
        mininterval=_TERMINAL_SECONDS if sys.stderr.isatty() else _LOG_SECONDS,
    )
    with bar, event.install_listener("numba:compile", _CompileNotice()):
        yield lambda count: bar.update(count - bar.n)
