"""Keep out strangers, other sites' pages, and requests that are too large."""

import base64
import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 32 << 20
_TOO_LARGE = f"a request may have at most {MOST_BYTES >> 20} MB"


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        if refusal := self._refusal(Headers(scope=scope), scope["method"]):
            login = {"WWW-Authenticate": 'Basic realm="kgpop"'} if refusal[0] == 401 else None
            await JSONResponse({"detail": refusal[1]}, refusal[0], login)(scope, receive, send)
            return
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self._app(scope, counted, send)

    def _refusal(self, headers: Headers, method: str) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if self._token and not hmac.compare_digest(_secret(headers.get("authorization", "")), self._token.encode()):
            return 401, "send the token as a bearer token, or as the password"
        # Another site's name can be made to resolve to this machine.
        if not (self._token or is_loopback(_hostname(host))):
            return 403, "without a token, the server answers only to localhost"
        is_foreign = "origin" in headers and headers["origin"].partition("://")[2] != host
        if is_foreign or (method != "GET" and headers.get("sec-fetch-site", "none") not in ("same-origin", "none")):
            return 403, "another site's page may not use this server"
        length = headers.get("content-length", "")
        return (413, _TOO_LARGE) if length.isdecimal() and int(length) > MOST_BYTES else None


def _hostname(host: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname
    return None


def _secret(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    with suppress(ValueError):
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode("latin-1")
    return b""
