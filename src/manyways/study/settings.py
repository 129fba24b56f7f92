"""What a study was opened with, besides its problem and seed."""

import dataclasses
from typing import Any

import msgspec

import manyways
from manyways.core.encoding import array_to_lists
from manyways.core.errors import InputError
from manyways.core.values import show, whole
from manyways.searches.base import Search

BUILT_IN = ("BOCPS", "CREPS", "Mixture", "PoWER", "SplitMergeEM", "Surrogate")
_METHODS = ("start", "propose", "update", "policy")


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

    def given(self, search: Search[Any] | None, budget: Any, check: Any) -> "Settings":
        """Return these settings with whatever the user passed in place of what was stored."""
        changes: dict[str, Any] = {}
        if search is not None:
            changes["search"], changes["options"] = _describe(search)
        if budget is not None:
            changes["budget"] = whole(budget, "budget", most=10**15)
        if check is not None:
            if not callable(check):
                raise InputError(f"check is {show(check)}; give a function of the parameters")
            changes["checked"] = True
        return msgspec.structs.replace(self, **changes)

    def stored_search(self) -> Search[Any]:
        """Return the named search. Only built-in names are looked up, so a file runs no code."""
        if self.search not in BUILT_IN:
            raise InputError(
                f"this study uses the search {show(self.search)}, which is not built in; "
                "pass it, or another, as Study.open(path, search=...)"
            )
        kind = getattr(manyways, self.search)
        try:
            return kind(**self.options)
        except TypeError as error:
            raise InputError(f"the stored search is not valid ({error}); pass search=") from None


def _describe(search: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(search, type) or not all(hasattr(search, name) for name in _METHODS):
        raise InputError(f"search is {show(search)}; give an instance such as manyways.Mixture()")
    kind = type(search)
    if kind.__name__ in BUILT_IN and kind.__module__.startswith("manyways."):
        return kind.__name__, dataclasses.asdict(search)
    return f"{kind.__module__}.{kind.__qualname__}", {}
