"""Names that are imported only when used."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def load_on_first_use(
    scope: dict[str, Any], homes: Mapping[str, str], packages: Sequence[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for a package, given the submodule of each name."""
    package = scope["__name__"]

    def get(name: str) -> Any:
        if name in packages:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        scope[name] = getattr(import_module(f"{package}.{homes[name]}"), name)
        return scope[name]

    return get, lambda: [*homes, *packages]
