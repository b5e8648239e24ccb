"""The conversation with one open page.

The page asks for each reading once it has drawn the last. Nothing is pushed, so a stalled browser
costs no work and builds no queue, and what it sees on waking is current.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect, status
from pydantic import ValidationError

from sonocue.errors import InputError, UnknownCallerError
from sonocue.web.commands import Read, apply, parse
from sonocue.web.reading import reading
from sonocue.web.station import Station

READING_PERIOD_S = 1 / 30


async def converse(socket: WebSocket, current: Callable[[], Station]) -> None:
    """`current` is asked at every message, and raises once the page is no longer welcome."""
    current()
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _answer(socket, current)
        except UnknownCallerError:
            await socket.close(status.WS_1008_POLICY_VIOLATION, "No longer paired")
        except ValidationError, InputError:
            await socket.close(status.WS_1008_POLICY_VIOLATION, "Not a valid command")


async def _answer(socket: WebSocket, current: Callable[[], Station]) -> None:
    due = 0.0
    while (message := await socket.receive())["type"] == "websocket.receive":
        command = parse(message.get("text") or "")
        if isinstance(command, Read):
            # However fast a page asks, it takes no more of the processor than this rate allows.
            await asyncio.sleep(due - time.monotonic())
            due = time.monotonic() + READING_PERIOD_S
            await socket.send_json(reading(current()))
        else:
            apply(command, current())
