"""Target poses for a robot, as OpenIGTLink messages. It never waits, and never reconnects."""

import fcntl
import socket
import struct
import sys
import termios
import time
from contextlib import suppress

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.scans.recording.tracker import require_pyigtl

_PATIENCE_S = 0.3
_MOST_WAITING = 6  # targets that the robot's computer has not acknowledged


class TargetsLostError(Exception):
    pass


class Targets:
    """A late target is a wrong one, so a connection that falls behind is reset, and that empties
    its queue. The kernel does the same if this process dies or hangs."""

    def __init__(self, address: tuple[str, int], device: str) -> None:
        self._igtl, self._device, self.sent = require_pyigtl(), device, 0
        try:
            self._socket = socket.create_connection(address, 5.0)
        except OSError as error:
            raise InputError(
                f"No robot answers at {address[0]}:{address[1]} ({error.strerror or error}): "
                "start its OpenIGTLink server, or correct --send-to."
            ) from error
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 300)
        self._reset_on_close(True)

    def send(self, flange: Floats) -> None:
        message = self._igtl.TransformMessage(flange, device_name=self._device).pack()
        try:
            self._drain()
            behind = self._waiting_bytes() >= _MOST_WAITING * len(message)
            if behind or self._socket.send(message) < len(message):
                raise BlockingIOError
        except OSError as error:
            self._socket.close()
            state = "blocked" if isinstance(error, BlockingIOError | TimeoutError) else "lost"
            raise TargetsLostError(
                f"The connection to the robot is {state}, so it was sent no hold. Stop it yourself."
            ) from error
        self.sent += 1

    def __enter__(self) -> Targets:
        return self

    def __exit__(self, *_: object) -> None:
        """A reset could cost the robot its last target, so one that has caught up gets none."""
        deadline = time.monotonic() + _PATIENCE_S
        with self._socket, suppress(OSError):
            self._drain()
            while self._waiting_bytes() and time.monotonic() < deadline:
                time.sleep(0.005)
            self._reset_on_close(bool(self._waiting_bytes()))

    def _drain(self) -> None:
        """A server may send its poses to every client, and would stall on one that never read."""
        with suppress(BlockingIOError):
            for _ in range(16):
                if not self._socket.recv(1 << 20):
                    raise ConnectionResetError

    def _waiting_bytes(self) -> int:
        count = fcntl.ioctl(self._socket, termios.TIOCOUTQ, bytes(4))
        return int.from_bytes(count, sys.byteorder)

    def _reset_on_close(self, reset: bool) -> None:
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
