"""A search's state as bytes that only this installation will take back."""

import functools
import hmac
import io
import os
import sys
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from manyways.core.space import Space

_SEAL = 32  # bytes


def encode(state: Any, read: int, identity: str) -> bytes:
    """Return `state`, which has learned from `read` results, sealed for this `identity`."""
    data = msgspec.msgpack.encode((read, state), enc_hook=_pack)
    return _seal(data, identity) + data


def decode(sealed: bytes, kind: Any, space: Space, identity: str) -> tuple[int, Any] | None:
    """Return what `encode` was given, or None if the snapshot is missing, stale or foreign."""
    data = sealed[_SEAL:]
    if not hmac.compare_digest(sealed[:_SEAL], _seal(data, identity)):
        return None
    return msgspec.msgpack.decode(
        data,
        type=tuple[int, kind],
        ext_hook=_unpack,
        dec_hook=lambda wanted, value: space if wanted is Space else value,
    )


def _pack(value: Any) -> Any:
    if isinstance(value, Space):
        return 0
    if isinstance(value, np.generic):
        return value.item()
    file = io.BytesIO()
    np.save(file, value, allow_pickle=False)
    return msgspec.msgpack.Ext(int(value.dtype.isalignedstruct), file.getvalue())


def _unpack(is_aligned: int, packed: memoryview) -> Any:
    array = np.load(io.BytesIO(packed), allow_pickle=False)
    if not is_aligned:
        return array
    # The .npy format drops this flag, and without it every kernel would be compiled again.
    fields = [(name, array.dtype[name]) for name in array.dtype.names]
    return array.view(np.dtype(fields, align=True))


def _seal(data: bytes, identity: str) -> bytes:
    return hmac.digest(_installation() + identity.encode(), data, "sha256")


@functools.cache
def _installation() -> bytes:
    """Return a key that changes with the code, and that the sender of a file cannot know.

    Kernels index by what is in the state without checking, so a forged one must never load.
    """
    stats = map(os.stat, sorted(Path(__file__).parents[1].rglob("*.py")))
    files = [(stat.st_ino, stat.st_ctime_ns, stat.st_size) for stat in stats]
    return repr((sys.version, np.__version__, files)).encode()
