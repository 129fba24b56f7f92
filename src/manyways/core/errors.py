"""The errors that users meet."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the value and the cure, and nothing was changed."""


class UnknownTrialError(InputError):
    """The study has no trial with this id."""


class ConflictError(InputError):
    """The trial already has another outcome."""


class NothingLearnedError(InputError):
    """A policy was asked for before any trial succeeded."""


class StorageError(InputError):
    """A file cannot be read or written. What it held is unchanged."""


class TrialFailed(Exception):
    """Raised by a task to say that these parameters are bad, as in a collision."""


class MissingExtraError(ImportError):
    """A feature needs packages that are not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed; in a clone of manyways, run: pip install ".[{extra}]"'
        ) from None
