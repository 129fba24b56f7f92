"""What a study was opened with, besides its problem and seed."""

import dataclasses
from typing import Any

import msgspec

import manyways
from manyways.core.errors import InputError
from manyways.core.events import Settings
from manyways.core.values import show, whole
from manyways.searches.base import Search

BUILT_IN = ("BOCPS", "CREPS", "Mixture", "PoWER", "SplitMergeEM", "Surrogate")
_METHODS = ("start", "propose", "update", "policy")


def amended(settings: Settings, search: Search[Any] | None, budget: Any, check: Any) -> Settings:
    """Return the settings with whatever the user passed in place of what was stored."""
    changes: dict[str, Any] = {}
    if search is not None:
        changes["search"], changes["options"] = _describe(search)
    if budget is not None:
        changes["budget"] = whole(budget, "budget", most=10**15)
    if check is not None:
        if not callable(check):
            raise InputError(f"check is {show(check)}; give a function of the parameters")
        changes["checked"] = True
    return msgspec.structs.replace(settings, **changes)


def stored_search(settings: Settings) -> Search[Any]:
    """Return the named search. Only built-in names are looked up, so a file runs no code."""
    if settings.search not in BUILT_IN:
        raise InputError(
            f"this study uses the search {show(settings.search)}, which is not built in; "
            "pass it, or another, as Study.open(path, search=...)"
        )
    kind = getattr(manyways, settings.search)
    try:
        return kind(**settings.options)
    except TypeError as error:
        raise InputError(f"the stored search is not valid ({error}); pass search=") from None


def _describe(search: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(search, type) or not all(hasattr(search, name) for name in _METHODS):
        raise InputError(f"search is {show(search)}; give an instance such as manyways.Mixture()")
    kind = type(search)
    if kind.__name__ in BUILT_IN and kind.__module__.startswith("manyways."):
        return kind.__name__, dataclasses.asdict(search)
    return f"{kind.__module__}.{kind.__qualname__}", {}
