"""The two decorators through which all code is compiled."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It needs no wrapper, so it compiles sooner."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk where possible."""
    # Numba's cache sees edits to the kernel's own file only, and files it under this name.
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent):x}"
    compiled: Any = numba.njit(function, error_model="numpy")
    try:  # noqa: SIM105
        compiled.enable_caching()
    except RuntimeError:
        pass  # no cache folder is writable, so each process compiles for itself
    return cast(Function, compiled)


@functools.cache
def _fingerprint(folder: Path) -> int:
    """Digest the compiled code that a kernel in `folder` may call: there, and in `numerics`."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (file.read_bytes() for file in files)
    return zlib.crc32(b"".join(source for source in sources if b"@step" in source))
