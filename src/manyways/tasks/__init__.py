"""Built-in tasks, and the Gymnasium adapter."""

from manyways.core.lazy import load_on_first_use

_HOMES = {
    "Arm": "arm",
    "Darts": "darts",
    "Throw": "throw",
    "GymTask": "gym",
    "Hold": "controllers",
    "Linear": "controllers",
    "Track": "controllers",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = load_on_first_use(globals(), _HOMES)
