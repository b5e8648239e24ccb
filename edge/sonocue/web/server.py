"""Serves the page from a background thread: HTTP on loopback, and only HTTPS beyond it."""

import errno
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from sonocue.errors import InputError
from sonocue.web.guard import MAX_REQUEST_BYTES

HOST = "127.0.0.1"
EVERYWHERE = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"


@dataclass(frozen=True)
class Tls:
    certificate: Path  # with its key
    host: str


@contextmanager
def serve(app: FastAPI, port: int, tls: Tls | None = None) -> Iterator[str]:
    """Yield the page's address once it answers. Port 0 picks a free one."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ssl_certfile=tls.certificate if tls else None,
        log_config=None,  # logging belongs to the program that calls us
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws_max_size=MAX_REQUEST_BYTES,
        ws_per_message_deflate=False,  # the processor is better spent on guidance
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    host, scheme = (tls.host, "https") if tls else (HOST, "http")
    with _listen(host, port, "--https-port" if tls else "--port") as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        url = f"{scheme}://{HOST if host == EVERYWHERE else host}:{listener.getsockname()[1]}"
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


def _listen(host: str, port: int, option: str) -> socket.socket:
    """Bind in the caller's thread, where a failure can be reported."""
    fix = f"choose another with {option}, or {option} 0 for any free one."
    if not 0 <= port <= 65535:
        raise InputError(f"Port {port} is not between 0 and 65535: {fix}")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is already in use: {fix}") from error
        if isinstance(error, socket.gaierror) or error.errno == errno.EADDRNOTAVAIL:
            raise InputError(f"{host} is not an address of this box: check --listen.") from error
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"Port {port} cannot be opened ({cause}): {fix}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # a tablet can just vanish
    return listener
