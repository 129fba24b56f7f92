"""One BLAS thread for small matrices: more only slow them down, and change their rounding."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController


@functools.cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it loads a BLAS of its own, which must be found too)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS to one thread in a block or a decorated function, at some 20 µs a use."""
    with _controller().limit(limits=1):
        yield
