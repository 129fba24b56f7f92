"""One BLAS thread for small matrices: more only slow them down, and change their rounding."""

import functools
from typing import Any

from threadpoolctl import ThreadpoolController


@functools.cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it loads a BLAS of its own, which must be found too)

    return ThreadpoolController().select(user_api="blas")


def one_thread() -> Any:
    """Return a context manager that holds BLAS to one thread, at some 20 µs a use."""
    return _controller().limit(limits=1)
