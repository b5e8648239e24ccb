"""`sonocue run` with a filmed scanner, noting when each cue leaves for the collar.

It holds nothing that the real one would not, so its memory is the box's.
"""

import sys
import time
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from sonocue.capture import grabber
from sonocue.cli.main import main
from sonocue_collar import link

from ..soak.panel import Scene, open_panel

_FRAME_S = 1 / 30


class Capture:
    """Thirty frames a second, each read from its file when it is due."""

    def __init__(self, folder):
        self._panel, self._settings = open_panel(folder), {cv2.CAP_PROP_POS_MSEC: 0}
        self._reels = {one: cycle(sorted(folder.glob(f"{one.name}-*.jpg"))) for one in Scene}
        self.set, self.get = self._settings.__setitem__, self._settings.__getitem__

    def isOpened(self):  # noqa: N802
        return True

    def read(self):
        jpeg = np.fromfile(next(self._reels[self._panel.scene]), np.uint8)
        due_at = (time.monotonic() // _FRAME_S + 1) * _FRAME_S
        time.sleep(max(due_at - time.monotonic(), 0))
        # As a driver stamps it, so that this thread's wait for the interpreter counts too.
        self._settings[cv2.CAP_PROP_POS_MSEC] = 1000 * due_at
        return True, jpeg

    def release(self):
        pass


class Filmed(grabber.Grabber):
    given_at = 0.0

    def newest(self, timeout_s):
        if frame := super().newest(timeout_s):
            Filmed.given_at = frame.t
        return frame


class Noting(link.Session):
    def __init__(self, notes):
        super().__init__()
        self._notes, self._text = notes, None

    def ask(self, text, *when):
        self._text, self._captured_at = text, Filmed.given_at
        return super().ask(text, *when)

    def transmit(self, now_s):
        line = super().transmit(now_s)
        if self._text and self._text in line:
            state, self._text = self._text.split()[1].decode(), None
            print(self._captured_at, time.monotonic(), state, file=self._notes, flush=True)
        return line


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1))
    (folder / "by-id").mkdir(exist_ok=True)
    (folder / "by-id/usb-grabber-video-index0").touch()
    grabber.Grabber = partial(Filmed, links=folder, open_capture=lambda _: Capture(folder))
    with (folder / "cues").open("w") as notes:
        link.Session = partial(Noting, notes)
        main()
