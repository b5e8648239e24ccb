"""Keeps other web sites away from the page, and the page away from them.

Listening on loopback is not enough: any site open in the same browser can reach a local port,
directly (its Origin gives it away) or by pointing its own name at 127.0.0.1 (its Host does).
Over HTTPS any name will do, because a borrowed one brings no cookie and no token.
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from sonocue.bundle.store import MAX_PACKED_BYTES
from sonocue.screen.profile import MAX_BYTES as MAX_PROFILE_BYTES

MAX_REQUEST_BYTES = 1000  # of a body, or of a message on the socket
_API_BYTES = 16 << 10
_FILE_BYTES = {"/api/models/staged": MAX_PACKED_BYTES, "/api/setup/profile": MAX_PROFILE_BYTES}

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    # No browser should keep a patient's pictures, or old scripts that would draw new cues.
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and _is_foreign(scope):
            app = JSONResponse({"detail": "Open the box's own page, at its own address."}, 403)
        elif scope["type"] == "http" and (detail := _why_too_large(scope)):
            app = JSONResponse({"detail": detail}, 413)
        elif scope["type"] == "websocket" and _is_foreign(scope):
            app = WebSocketClose()
        await app(scope, receive, send_with_headers)


def _is_foreign(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    changes = scope.get("method") not in (None, "GET", "HEAD")
    if changes and headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return True
    host, scheme = headers.get("host", ""), "https" if is_secure(scope) else "http"
    if headers.get("origin") not in (None, f"{scheme}://{host}"):
        return True
    return not is_secure(scope) and not _LOOPBACK.fullmatch(host)


def is_secure(scope: Scope) -> bool:
    """Anything else has come by loopback, the only place where plain HTTP is served."""
    return scope["scheme"] in ("https", "wss")


def _why_too_large(scope: Scope) -> str | None:
    headers, path = Headers(scope=scope), scope["path"]
    limit = _FILE_BYTES.get(path, _API_BYTES if path.startswith("/api/") else MAX_REQUEST_BYTES)
    length = int(headers.get("content-length", 0))  # the server has refused any but a number
    if "transfer-encoding" in headers:
        return f"Send at most {limit:,} bytes, with a Content-Length."
    return f"That is {length:,} bytes: send at most {limit:,}." if length > limit else None
