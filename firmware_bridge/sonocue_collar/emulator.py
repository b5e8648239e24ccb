"""A collar without the electronics: the firmware's own logic behind a pseudo-terminal."""

import os
import random
import select
import tempfile
import threading
import time
import tty
from contextlib import suppress
from pathlib import Path

from sonocue_collar.firmware.device import Device
from sonocue_collar.firmware.settings import CLOCKWISE, FACTORY

_POLL_S = 0.05


class Emulator:
    """Open `port` as you would a real collar's. Closing the emulator is unplugging it."""

    def __init__(self) -> None:
        # Keeping the host's end open too lets hosts come and go without hanging up the line.
        self._collar_fd, self._host_fd = os.openpty()
        tty.setraw(self._host_fd)
        os.set_blocking(self._collar_fd, False)
        # A closed terminal's name goes to the next one opened, and a link would talk to that.
        self._folder = tempfile.TemporaryDirectory(prefix="sonocue-")
        self.port = f"{self._folder.name}/collar"
        Path(self.port).symlink_to(os.ttyname(self._host_fd))
        self._device = Device(random.getrandbits(24), FACTORY._replace(direction=CLOCKWISE))
        self._lock = threading.Lock()
        self._plugged_in = True
        self._thread = threading.Thread(target=self._run, name="collar-emulator", daemon=True)
        self._thread.start()

    def pixels(self) -> list[tuple[int, int, int]]:
        """The RGB value, from 0 to 255, of each of the 16 LEDs, before the settings dim it."""
        with self._lock:
            return self._device.pixels(_now_ms())

    @property
    def vibrating(self) -> bool:
        with self._lock:
            return self._device.vibrating(_now_ms())

    def press(self, kind: str) -> None:
        """Give the button a `short` or a `long` press."""
        with self._lock:
            self._device.press(kind)

    def close(self) -> None:
        self._plugged_in = False
        self._thread.join()

    def __enter__(self) -> Emulator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        try:
            while self._plugged_in:
                if select.select([self._collar_fd], [], [], _POLL_S)[0]:
                    self._answer()
        finally:
            self._folder.cleanup()
            os.close(self._collar_fd)
            os.close(self._host_fd)

    def _answer(self) -> None:
        # A host that has stopped reading loses its replies, and does not stall the collar.
        with suppress(BlockingIOError):
            data = os.read(self._collar_fd, 4096)
            with self._lock:
                replies = self._device.receive(data, _now_ms())
            os.write(self._collar_fd, replies)


def _now_ms() -> int:
    return time.monotonic_ns() // 1_000_000
