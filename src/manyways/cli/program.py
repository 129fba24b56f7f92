"""How every command ends: its output, its warnings, and errors of one line with an exit code."""

import io
import re
import sys
import warnings
from contextlib import suppress
from typing import Any, NoReturn

import click

from manyways.core import errors

INTERRUPTED = 130  # 128 + SIGINT, as in a shell


class TaskError(Exception):
    """The user's own code raised an exception."""


# The first that fits applies. docs/command-line.md lists them.
_EXIT_CODES: dict[type[Exception], int] = {
    TaskError: 1,
    errors.UnknownTrialError: 3,
    errors.ConflictError: 4,
    errors.NothingLearnedError: 5,
    errors.StorageError: 6,
    errors.MissingExtraError: 7,
    errors.InputError: 2,
}


class Program(click.Group):
    """A group of commands that reports trouble in one line on standard error."""

    def main(self, *args: Any, **options: Any) -> NoReturn:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a user's name may not fit its encoding
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: _warn(message)
                sys.exit(super().main(*args, **{**options, "standalone_mode": False}))
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            sys.exit(0)
        except click.UsageError as error:
            hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
            _stop(f"{error.format_message()}{hint}", error.exit_code)
        except click.Abort:
            sys.exit(INTERRUPTED)
        except tuple(_EXIT_CODES) as error:
            code = next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
            _stop(". ".join([str(error), *getattr(error, "__notes__", ())]), code)

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands in the order of use, not of the alphabet."""
        return list(self.commands)


def note(text: str) -> None:
    """Tell the user something that is no part of the command's result."""
    click.echo(text, err=True)


def answer(data: Any, text: object, as_json: bool) -> None:
    """Print a command's result: `data` as one line of JSON, or else `text`."""
    import msgspec

    write(msgspec.json.encode(data) + b"\n" if as_json else f"{text}\n")


def write(output: str | bytes) -> None:
    """Write to standard output, which may be a file on a full disk."""
    try:
        click.echo(output, nl=False)
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or else Python tries again as it exits, with a traceback
        raise errors.StorageError(f"cannot write the output: {error.strerror}") from None


def _warn(message: object) -> None:
    from tqdm import tqdm

    tqdm.write(f"warning: {_line(message)}", sys.stderr)  # above the progress bar, if there is one


def _stop(message: str, code: int) -> NoReturn:
    note(f"error: {_line(message)}")
    sys.exit(code)


def _line(message: object) -> str:
    """Return a message on one line, with commands where the library names its methods."""
    text = re.sub(
        r"\b(?:call )?(ask|tell|fail|discard|correct)\(\)", r"run 'manyways \1'", str(message)
    )
    return " ".join(text.replace("with retry_pending", "with --retry-pending").split())
