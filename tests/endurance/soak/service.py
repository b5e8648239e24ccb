"""`sonocue run`, in a process of its own. Only the video device and the wall clock are fakes."""

import signal
import sys
import threading
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import time_machine

from sonocue.capture import grabber
from sonocue.cli.main import main

from .panel import Scene, open_panel

_FRAME_S = 1 / 30
_LATE_S = 0.6
_READ_TIMEOUT_S = 2.0  # as `open_v4l2` sets it


class Capture:
    """Sends a frame as soon as the loop has taken the last, and never under 30 a second."""

    def __init__(self, panel, reels, taken):
        self._panel, self._reels, self._taken = panel, reels, taken
        self._settings, self._last = {}, Scene.LIVE

    def isOpened(self):  # noqa: N802
        return self._panel.scene != Scene.UNPLUGGED

    def set(self, key, value):
        self._settings[key] = value

    def get(self, key):
        return self._settings[key]

    def read(self):
        self._taken.wait(_FRAME_S)
        self._taken.clear()
        give_up_at = time.monotonic() + _READ_TIMEOUT_S
        while (scene := self._panel.scene) == Scene.SILENT and time.monotonic() < give_up_at:
            time.sleep(_FRAME_S)
        if scene in (Scene.SILENT, Scene.UNPLUGGED):
            return False, None
        t = time.monotonic() - _LATE_S * (scene == Scene.LATE)
        if scene in (Scene.LIVE, Scene.LATE) or self._stills(scene):
            self._panel.fresh_at = max(self._panel.fresh_at, t)
        self._settings[cv2.CAP_PROP_POS_MSEC], self._last = 1000 * t, scene
        return True, next(self._reels[Scene.LIVE if scene == Scene.LATE else scene])

    def release(self):
        pass

    def _stills(self, scene):
        """The first frame of a still picture is as new as any."""
        return scene in (Scene.FROZEN, Scene.STUCK) and scene != self._last


def fake_video(folder, panel):
    taken, reels = threading.Event(), {}
    for scene in Scene:
        files = sorted(folder.glob(f"{scene.name}-*.jpg"))
        reels[scene] = cycle([np.fromfile(file, np.uint8) for file in files])
    (folder / "by-id").mkdir()
    (folder / "by-id/usb-grabber-video-index0").touch()

    class Counting(grabber.Grabber):
        def __init__(self, *wanted):
            capture = Capture(panel, reels, taken)
            super().__init__(*wanted, links=folder, open_capture=lambda _: capture)

        def newest(self, timeout_s):
            if frame := super().newest(timeout_s):
                panel.frames += 1
                taken.set()
            return frame

    grabber.Grabber = Counting


def fake_wall_clock(panel):
    began_at = time.time()
    clock = time_machine.travel(began_at).start()
    signal.signal(signal.SIGUSR1, lambda *_: clock.move_to(began_at + panel.clock_ahead_s))


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1))
    panel = open_panel(folder)
    fake_video(folder, panel)
    fake_wall_clock(panel)
    main()
