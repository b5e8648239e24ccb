"""Serves the page from a background thread, on loopback only."""

import errno
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from sonocue.errors import InputError
from sonocue.web.guard import MAX_REQUEST_BYTES

HOST = "127.0.0.1"
_FIX = "choose another with --port, or --port 0 for any free one."


@contextmanager
def serve(app: FastAPI, port: int) -> Iterator[str]:
    """Yield the page's address once it answers. Port 0 picks a free one."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,  # logging belongs to the program that calls us
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws_max_size=MAX_REQUEST_BYTES,
        ws_per_message_deflate=False,  # the processor is better spent on guidance
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    with _listen(port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        url = f"http://{HOST}:{listener.getsockname()[1]}"
        thread.start()
        try:
            while not server.started:
                thread.join(0.01)
                if not thread.is_alive():
                    raise RuntimeError("The web server stopped while it was starting.")
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _listen(port: int) -> socket.socket:
    """Bind in the caller's thread, where a failure can be reported."""
    if not 0 <= port <= 65535:
        raise InputError(f"Port {port} is not between 0 and 65535: {_FIX}")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is already in use: {_FIX}") from error
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"Port {port} cannot be opened ({cause}): {_FIX}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
