"""Poses and forces from an OpenIGTLink server, with the time at which each arrived.

pyigtl decodes the messages. Its client is not used: that keeps only a device's newest message,
with no time of arrival, and never notices that the server has closed the connection.
"""

import socket
import struct
import threading
import time
from collections import deque
from contextlib import suppress
from io import BufferedReader
from typing import Any

import numpy as np

from sonocue.errors import InputError
from sonocue.scans.recording.journal import FORCE, POSE, Kind, Record
from sonocue.scans.recording.setup import is_rigid

_SILENCE_S = 5.0  # then it connects afresh, so that no message is ever later than this
_RETRY_S = 0.3
_FRESH_S = 0.5
_LARGEST_BYTES = 64 << 20  # a server may send its own images too
_HEADER_BYTES = 58
_LOST = "The tracker has lost the probe. Uncover its marker."


def parse_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    with suppress(ValueError):
        if (host := host.strip("[]")).encode("idna") and 0 < int(port) < 65536:
            return host, int(port)
    raise InputError(f"{text!r} is not an address: give HOST:PORT.")


def require_pyigtl() -> Any:
    try:
        import pyigtl.messages
    except ImportError as error:
        raise InputError("A tracker needs an extra: pip install 'sonocue[scans]'.") from error
    return pyigtl.messages


class Tracker:
    """It reconnects by itself."""

    def __init__(
        self,
        address: tuple[str, int],
        device: str,
        force: str | None = None,
        *,
        wait: bool = True,
        rests: bool = False,
    ) -> None:
        """To `wait` is to insist on a first connection.

        One that `rests`, as a robot does, may send the same pose again under a newer stamp.
        """
        self._igtl, self._address = require_pyigtl(), address
        self._wanted = {("TRANSFORM", device): self._pose, ("SENSOR", force): self._force}
        self._queue: deque[Record] = deque(maxlen=20_000)
        self._heard: deque[str] = deque(maxlen=8)
        self._device, self._force_device, self._last = device, force, np.eye(4)
        self._pose_at = self._force_at = -np.inf
        self._rests, self._stamp = rests, 0.0
        self._fault: str | None = None
        self._unanswered: str | None = None
        self._socket: socket.socket | None = None
        if wait and not self._connect():
            raise InputError(self._unanswered)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="tracker", daemon=True)
        self._thread.start()

    def take(self) -> list[Record]:
        return [self._queue.popleft() for _ in range(len(self._queue))]

    @property
    def trouble(self) -> str | None:
        if time.monotonic() - self._pose_at < _FRESH_S:
            return None
        if (fault := self._unanswered or self._fault) or self._pose_at > 0:
            return fault or _LOST
        heard = ", ".join(sorted(self._heard.copy())) or "nothing"
        return f"Waiting for the transform {self._device}. The tracker sends {heard}."

    @property
    def force_trouble(self) -> str | None:
        silent = self._force_device and time.monotonic() - self._force_at >= _FRESH_S
        return f"No force is arriving from {self._force_device}." if silent else None

    def close(self) -> None:
        self._closed.set()
        if connection := self._socket:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._thread.join(1.0)

    def __enter__(self) -> Tracker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> socket.socket | None:
        host, port = self._address
        try:
            self._socket = socket.create_connection(self._address, _SILENCE_S)
            self._unanswered = None
        except OSError as error:
            self._unanswered = (
                f"No tracker answers at {host}:{port} ({error.strerror or error}): "
                "start its OpenIGTLink server, or correct the address."
            )
        return self._socket

    def _run(self) -> None:
        while True:
            if connection := self._socket or self._connect():
                self._listen(connection)
                self._socket = None
            if self._closed.wait(_RETRY_S):
                return

    def _listen(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as stream:
                while not self._closed.is_set():
                    self._receive(stream)
        except TimeoutError:
            pass  # many servers are silent while the marker is hidden
        except OSError, EOFError:
            self._fault = "The tracker's connection has dropped. Check its server."
        except ValueError, TypeError, struct.error:
            self._fault = "The tracker does not speak OpenIGTLink. Check its port."

    def _receive(self, stream: BufferedReader) -> None:
        header = self._igtl.MessageBase.parse_header(_exactly(stream, _HEADER_BYTES))
        if header["body_size"] > _LARGEST_BYTES:
            raise ValueError("no message is this long")
        body, t = _exactly(stream, header["body_size"]), time.monotonic()
        kind, name = header["message_type"], header["device_name"]
        if take := self._wanted.get((kind, name)):
            take(header, body, t)
        elif (words := f"{name} ({kind})").isprintable() and words not in self._heard:
            self._heard.append(words)

    def _pose(self, header: dict[str, Any], body: bytes, t: float) -> None:
        message = self._igtl.TransformMessage()
        message.unpack(header, body)
        pose, last, self._last = message.matrix, self._last, message.matrix
        # A tracker that cannot see the marker says so, sends the identity or repeats itself.
        unseen = message.metadata.get("TransformStatus", "OK") != "OK"
        resting, self._stamp = self._rests and message.timestamp > self._stamp, message.timestamp
        repeated = np.array_equal(pose, last) and not resting
        if unseen or repeated or np.array_equal(pose, np.eye(4)):
            self._fault = _LOST
        elif not is_rigid(pose):
            self._fault = f"{self._device} is not rigid and right-handed. Send the marker's pose."
        else:
            self._queue.append(Record(Kind.POSE, t, POSE.pack(message.timestamp, *pose[:3].flat)))
            self._pose_at, self._fault = t, None

    def _force(self, header: dict[str, Any], body: bytes, t: float) -> None:
        """pyigtl has no SENSOR message: that is a count, a status, a unit and then the values."""
        start = int.from_bytes(body[:2]) if header["header_version"] > 1 else 0
        if len(body) >= start + 34:
            count, *newtons = struct.unpack_from(">B9x3d", body, start)
            if count >= 3 and np.isfinite(newtons).all():
                self._queue.append(Record(Kind.FORCE, t, FORCE.pack(header["timestamp"], *newtons)))
                self._force_at = t


def _exactly(stream: BufferedReader, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data
