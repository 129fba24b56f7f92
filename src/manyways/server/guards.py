"""Who may drive the study, and how much they may send."""

import base64
import hmac
import ipaddress
import re
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import Request

from manyways.core.errors import InputError

MAX_BODY_BYTES = 2**20
_HOST_AND_PORT = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")
# Browsers answer Basic with a prompt of their own, so the token stays out of addresses and pages.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="manyways: the password is the token"'}


def is_loopback(host: str) -> bool:
    """Say whether a name or address can only mean this machine. No name is looked up."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def check_token(token: str | None) -> None:
    """Refuse a token that guards nothing, or that a header cannot carry."""
    if token is not None and not re.fullmatch("[!-~]+", token):
        raise InputError("the token is empty, or has spaces or non-ASCII signs; give another")


def admit(request: Request, token: str | None) -> None:
    """Refuse a request from another site's page, or one without the token if there is one."""
    headers = request.headers
    host = headers.get("host", "")
    origin = headers.get("origin")
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    if origin not in (None, f"http://{host}", f"https://{host}") or (is_foreign and not is_link):
        raise HTTPException(403, "a page from another origin may not use this server")
    if token is not None:
        if not hmac.compare_digest(_credential(headers.get("authorization", "")), token.encode()):
            cure = "send the header 'Authorization: Bearer TOKEN'"
            raise HTTPException(401, f"the token is missing or wrong; {cure}", _CHALLENGE)
        return
    # Another site can point its own name at this machine, and its pages then look like ours.
    named = _HOST_AND_PORT.fullmatch(host)
    if not named or not is_loopback(named[1] or named[2]):
        raise HTTPException(403, "without a token, this server answers only as localhost")


def _credential(header: str) -> bytes:
    scheme, _, value = header.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode() if scheme.lower() == "bearer" else b""


async def read_body(request: Request) -> bytearray:
    """Return a body within the limit. It must be marked as JSON, which no HTML form can do."""
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send JSON, with the header 'Content-Type: application/json'")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            cure = "keep large data in a file, and put its path in info"
            raise HTTPException(413, f"the body is over {MAX_BODY_BYTES:,} bytes; {cure}")
    return body
