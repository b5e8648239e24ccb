"""Keeps other web sites away from the page, and the page away from them.

Listening on loopback is not enough: any site open in the same browser can reach a local port,
directly (its Origin gives it away) or by pointing its own name at 127.0.0.1 (its Host does).
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",  # an upgrade must not leave old scripts drawing new cues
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
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and _is_foreign(scope):
            app = PlainTextResponse("Open this page at 127.0.0.1 or localhost.", status_code=403)
        elif scope["type"] == "websocket" and _is_foreign(scope):
            app = WebSocketClose()
        await app(scope, receive, send_with_headers)


def _is_foreign(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    return not _LOOPBACK.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}")
