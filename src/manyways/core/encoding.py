"""Arrays in msgspec documents: nested lists in JSON."""

from typing import Any

import numpy as np


def array_to_lists(value: Any) -> Any:
    """The `enc_hook` for JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} is not JSON")


def lists_to_array(_kind: Any, value: Any) -> Any:
    """The `dec_hook` for JSON. An empty array comes back with its trailing axes lost."""
    array = np.array(value, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError("Expected finite numbers")
    return array
