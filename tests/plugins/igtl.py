"""The far end of an OpenIGTLink connection, on loopback."""

import socket
import struct
import threading
import time
from contextlib import suppress
from itertools import count

import pyigtl

THEIR_CLOCK_S = 1.7e9


class Server:
    """It sends `messages(t)` for every 1/60 s, however late, and hangs up if that is None."""

    def __init__(self, messages, port=0):
        self._listener = socket.create_server(("127.0.0.1", port))
        self.address, self.messages = self._listener.getsockname(), messages
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.messages = lambda t: None
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._thread.join(5)

    def _run(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as client, suppress(OSError):
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    for t in count(time.monotonic(), 1 / 60):
                        data = self.messages(t)
                        time.sleep(max(t - time.monotonic(), 0))
                        if data is None:
                            break
                        client.sendall(data)


def transform(matrix, t, name="Probe", **metadata):
    message = pyigtl.TransformMessage(matrix, THEIR_CLOCK_S + t, name)
    message.header_version, message.metadata = 2 if metadata else 1, metadata
    return message.pack()


def sensor(newtons):
    """With no stamp."""
    body = struct.pack(">BBQ3d", 3, 0, 0, *newtons)
    return struct.pack(">H12s20sIIQQ", 1, b"SENSOR", b"Load", 0, 0, len(body), 0) + body


def spelt(address):
    return "{}:{}".format(*address)
