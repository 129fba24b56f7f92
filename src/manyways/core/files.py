"""Reading and writing whole files, with errors that name the file."""

import os
from pathlib import Path

from manyways.core.errors import StorageError

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike, limit: int) -> bytes:
    """Return the contents of a file of at most `limit` bytes."""
    try:
        if (size := os.path.getsize(path)) <= limit:
            return Path(path).read_bytes()
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    raise StorageError(f"{path} has {size:,} bytes, over the limit of {limit:,}; split or trim it")


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace a file in one step, so that a full disk or a crash leaves the old one whole."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            Path(path).write_bytes(data)
            return
        _refuse_to_replace_a_study(target)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None


def _refuse_to_replace_a_study(target: Path) -> None:
    if target.exists():
        with target.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                raise StorageError(f"{target} holds a study or a database; write to another name")
