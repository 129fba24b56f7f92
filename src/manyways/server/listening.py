"""Runs the application on a socket."""

import os
import socket
from collections.abc import Callable
from typing import Any

import uvicorn

from manyways.core.errors import InputError
from manyways.core.files import PathLike
from manyways.core.space import Check
from manyways.core.values import whole
from manyways.searches.base import Search
from manyways.server.app import create_app
from manyways.server.guards import is_loopback

_GRACE_SECONDS = 5  # for requests under way when the server is stopped


def serve(
    path: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    token: str | None = None,
    search: Search[Any] | None = None,
    check: Check | None = None,
    ready: Callable[[str], Any] = print,
) -> None:
    """Serve a study file until interrupted. `ready` is given the address once it listens.

    Port 0 takes any free port. Any host but the loopback address needs a `token`.
    """
    if token is None and not is_loopback(host):
        raise InputError(
            f"other machines could reach the host {host!r} and drive the study; "
            "give a secret with --token or in MANYWAYS_TOKEN"
        )
    app = create_app(path, token=token, search=search, check=check)
    with _listen(host, whole(port, "port", least=0, most=65535)) as listener:
        config = uvicorn.Config(
            app,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        address, port = listener.getsockname()[:2]
        ready(f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        code = error.errno or 0
        reason = os.strerror(code) if code > 0 else "Unknown host"
        raise InputError(
            f"cannot listen on {host}, port {port}: {reason}; give another --host or --port"
        ) from None
    # Connections inherit this. Without it, each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
