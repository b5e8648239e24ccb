"""Tells systemd that the box is ready, and that its loop still turns."""

import os
import socket
import time
from contextlib import suppress

_EVERY_S = 1.0


class Notifier:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._due_at = 0.0

    def alive(self) -> None:
        """Call it on every turn of the loop, once the box has started."""
        if self._address and time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _EVERY_S
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
                sender.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, self._address)
