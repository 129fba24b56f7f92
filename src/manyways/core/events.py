"""The entries of a study's log."""

from typing import Any, Literal

import msgspec

from manyways.core.encoding import array_to_lists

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


class Settings(msgspec.Struct, frozen=True):
    """The search by name (None leaves the choice to the study), the budget, and the check."""

    search: str | None = None
    options: dict[str, Any] = {}
    budget: int | None = None
    checked: bool = False

    @classmethod
    def decode(cls, text: str) -> "Settings":
        """Read the text of a settings event."""
        return msgspec.json.decode(text, type=cls)

    def encode(self) -> str:
        """Return the text of a settings event."""
        return msgspec.json.encode(self, enc_hook=array_to_lists).decode()
