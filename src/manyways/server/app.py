"""The routes as an ASGI application."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from manyways.core import errors
from manyways.core.files import PathLike
from manyways.core.space import Check
from manyways.searches.base import Search
from manyways.server import guards
from manyways.server.live import LivePage, script
from manyways.server.messages import Refusal
from manyways.server.openapi import describe
from manyways.server.service import OPERATIONS, Operation, Service
from manyways.study.study import Study

Endpoint = Callable[[Request], Awaitable[Response]]

# The first that fits applies. docs/http.md lists them.
_STATUS_CODES = {
    errors.UnknownTrialError: 404,
    errors.ConflictError: 409,
    errors.NothingLearnedError: 409,
    errors.StorageError: 503,
    errors.InputError: 400,
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    path: PathLike,
    *,
    token: str | None = None,
    search: Search[Any] | None = None,
    check: Check | None = None,
) -> Starlette:
    """Return the application for a study file. `search` and `check` are as in `Study.open`.

    Without a `token` it answers only requests addressed to localhost, and must listen only there.
    """
    guards.check_token(token)
    service = Service(partial(Study.open, path, search, check))
    live = LivePage(service)

    def route(name: str, endpoint: Endpoint, method: str = "GET") -> Route:
        async def guarded(request: Request) -> Response:
            guards.admit(request, token)
            return await endpoint(request)

        return Route(f"/{name}", guarded, methods=[method])

    async def page(_: Request) -> Response:
        return Response(await live.html(), headers=_HEADERS, media_type="text/html")

    async def page_script(_: Request) -> Response:
        return Response(script(), headers=_HEADERS, media_type="text/javascript")

    async def description(_: Request) -> Response:
        return _json(describe(service.ledger.problem, token is not None))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        service.close()

    routes = [
        route(name, partial(_perform, service, operation), "POST" if operation.request else "GET")
        for name, operation in OPERATIONS.items()
    ]
    routes += route("", page), route("live.js", page_script), route("openapi.json", description)
    refusals = dict.fromkeys([HTTPException, errors.InputError], _refuse)
    return Starlette(routes=routes, exception_handlers=refusals, lifespan=lifespan)


async def _perform(service: Service, operation: Operation, request: Request) -> Response:
    given: Any = request.query_params.multi_items()
    if operation.request is not None:
        if given:
            raise errors.InputError("a POST takes its values in the body; leave out the query")
        try:
            body = await guards.read_body(request)
            given = msgspec.json.decode(body or b"{}", type=operation.request)
        except (ValueError, RecursionError, ClientDisconnect) as error:
            fields = ", ".join(operation.request.__struct_fields__)
            cure = f"send a JSON object with any of {fields}"
            raise errors.InputError(f"the body is not valid ({error!s:.200}); {cure}") from None
    return _json(await run_in_threadpool(operation.perform, service, given))


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        hint = "; GET /openapi.json lists the routes" * (error.status_code in (404, 405))
        return _json(Refusal(error.detail + hint), error.status_code, error.headers)
    code = next(code for kind, code in _STATUS_CODES.items() if isinstance(error, kind))
    return _json(Refusal(re.sub(r"\b(?:call )?(\w+)\(\)", r"POST /\1", str(error))), code)


def _json(data: Any, code: int = 200, headers: Any = None) -> Response:
    body = msgspec.json.encode(data) + b"\n"
    return Response(body, code, _HEADERS | dict(headers or {}), "application/json")
