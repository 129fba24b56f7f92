"""The entries of a study's log."""

from typing import Literal

import msgspec

Kind = Literal["settings", "ask", "add", "claim", "tell", "fail", "discard", "correct"]


class Event(msgspec.Struct, array_like=True, gc=False):
    """One row of the log, as docs/formats.md describes it. Bytes are little-endian doubles."""

    kind: Kind
    trial: int
    at: float
    owner: str
    reward: float | None = None
    text: str | None = None
    info: str | None = None
    cost: float | None = None
    reached: bytes | None = None
    params: bytes | None = None
    context: bytes | None = None
    point: bytes | None = None
    note: bytes | None = None
    seen: int | None = None
    ran_at: float | None = None
    key: str | None = None
