"""The emulated collar, and an eye on its LEDs."""

import threading
import time

from sonocue_collar.emulator import Emulator

_LOOK_S = 0.01


def read_ring(pixels):
    """A `direction`, `green` for hold or arrived, or None for what needs no fresh frame."""
    lit = {led for led, pixel in enumerate(pixels) if any(pixel)}
    yellow = any(red and not blue for red, _, blue in pixels)
    if yellow or lit in ({0}, {2, 6, 10, 14}):
        return None
    return "green" if len(lit) == len(pixels) else "direction"


class Collar:
    """Its `port` keeps one name from plug to plug, as one under /dev/serial/by-id does."""

    def __init__(self, port, panel):
        self.port, self._panel = port, panel
        self.oldest_s = 0.0  # of the frame behind any cue, since the soak last zeroed it
        self.plug()
        threading.Thread(target=self._watch, daemon=True).start()

    def plug(self):
        self._emulator = Emulator()
        self.port.symlink_to(self._emulator.port)

    def unplug(self):
        emulator, self._emulator = self._emulator, None
        self.port.unlink()
        emulator.close()

    def shows(self):
        emulator = self._emulator
        return emulator and read_ring(emulator.pixels())

    def _watch(self):
        while True:
            now = time.monotonic()  # first, so that a pause in this thread never ages a cue
            if self.shows():
                self.oldest_s = max(self.oldest_s, now - self._panel.fresh_at)
            time.sleep(_LOOK_S)
