"""The operator's page: always open, always reading."""

import json
import threading
import time
from contextlib import suppress

from websockets import ConnectionClosed
from websockets.sync.client import connect


def open_page(url, **options):
    return connect(url.replace("http", "ws") + "/live", proxy=None, **options)


class Tablet:
    def __init__(self, socket):
        self._socket, self.reading = socket, {"exam": None, "jpeg": None, "t": 0.0}
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, do, **fields):
        self._socket.send(json.dumps({"do": do, **fields}))

    @property
    def stage(self):
        exam = self.reading["exam"]
        return exam and exam["stage"]

    @property
    def live(self):
        """Whether it has a picture, from a loop that is turning."""
        reading = self.reading
        return reading["jpeg"] and time.monotonic() - reading["t"] < 0.4

    def _read(self):
        with suppress(ConnectionClosed):
            while True:
                self.send("read")
                self.reading = json.loads(self._socket.recv())
                if self.reading["reason"].startswith("Getting no closer"):  # nor can a film
                    self.send("repeat")
