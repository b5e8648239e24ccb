"""Keeps other web sites away from the page, and the page away from them.

Listening on loopback is not enough: any site open in the same browser can reach a local port,
directly (its Origin gives it away) or by pointing its own name at 127.0.0.1 (its Host does).
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

MAX_REQUEST_BYTES = 1000  # of a body, or of a message on the socket

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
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
            app = PlainTextResponse("Open this page at 127.0.0.1 or localhost.", status_code=403)
        elif scope["type"] == "http" and _is_unbounded(scope):
            detail = f"Send at most {MAX_REQUEST_BYTES} bytes, with a Content-Length."
            app = JSONResponse({"detail": detail}, status_code=413)
        elif scope["type"] == "websocket" and _is_foreign(scope):
            app = WebSocketClose()
        await app(scope, receive, send_with_headers)


def _is_foreign(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    changes = scope.get("method") not in (None, "GET", "HEAD")
    if changes and headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return True
    host = headers.get("host", "")
    return not _LOOPBACK.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}")


def _is_unbounded(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    length = int(headers.get("content-length", 0))  # the server has refused any but a number
    return "transfer-encoding" in headers or length > MAX_REQUEST_BYTES
