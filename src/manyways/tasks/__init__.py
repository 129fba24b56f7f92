"""Built-in tasks, and the Gymnasium adapter."""

from manyways.core.lazy import load_on_first_use

_HOMES = {"Arm": "arm", "Darts": "darts", "Throw": "throw"}
__all__ = list(_HOMES)
__getattr__, __dir__ = load_on_first_use(globals(), _HOMES)
