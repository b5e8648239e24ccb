"""Live video. A thread drains the grabber, keeps the newest frame, and reopens it after a fault."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2

from sonocue.capture.frame import Frame
from sonocue.capture.v4l2 import (
    LINKS,
    Capture,
    GrabberError,
    Mode,
    find_grabber,
    grabbers,
    negotiate,
    open_v4l2,
)

FULL_HD = (1920, 1080)
_RETRY_S = 0.3
_OLDEST_STAMP_S = 60.0  # any older, and the driver's clock is not ours
_PATIENCE_S = 8.0


class Grabber:
    """Frames are stamped on `time.monotonic`'s clock. Nothing that the device does raises here."""

    def __init__(
        self,
        name: str | None = None,
        size: tuple[int, int] = FULL_HD,
        *,
        links: Path = LINKS,
        open_capture: Callable[[Path], Capture] = open_v4l2,
    ) -> None:
        self.mode: Mode | None = None  # None while it is not streaming
        self.trouble: str | None = None  # why it last stopped, until frames come again
        self.given_t: float | None = None  # when the last frame that was given out was captured
        self._name, self._size, self._links, self._open = name, size, links, open_capture
        self._arrived = threading.Condition()
        self._frame: Frame | None = None
        self._closed, self._restart = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="grabber", daemon=True)
        self._thread.start()

    def newest(self, timeout_s: float) -> Frame | None:
        """Each frame is given once at most. Older ones are dropped."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._frame, timeout_s)
            frame, self._frame = self._frame, None
            self.given_t = frame.t if frame else self.given_t
            return frame

    def frames(self) -> Iterator[Frame]:
        """For a caller that would rather stop than wait for ever."""
        while frame := self.newest(_PATIENCE_S):
            yield frame
        raise GrabberError(self.trouble or "The grabber sends nothing. Replug it.")

    def connected(self) -> list[str]:
        """The name of every grabber that could be chosen."""
        return [link.name for link in grabbers(None, self._links)]

    def choose(self, name: str | None, size: tuple[int, int]) -> None:
        """It restarts only if it must, because some grabbers are slow to lock again."""
        sizes = (self._size, (mode.width, mode.height) if (mode := self.mode) else None)
        changed = name != self._name or size not in sizes
        self._name, self._size = name, size
        if changed:
            self.restart()

    def restart(self) -> None:
        self._restart.set()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(1.0)  # a stalled read cannot be interrupted

    def __enter__(self) -> Grabber:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        while not self._closed.is_set():
            self._restart.clear()
            try:
                capture = self._open(find_grabber(self._name, self._links))
                try:
                    self._stream(capture)
                finally:
                    self.mode = None
                    capture.release()  # or it comes back under another number
            except GrabberError as error:
                self.trouble = str(error)
            except cv2.error, OSError:
                self.trouble = "The grabber failed. If that lasts, replug it."
            self._closed.wait(_RETRY_S)

    def _stream(self, capture: Capture) -> None:
        """Blank frames are no reason to stop: some grabbers never lock if they are reopened."""
        self.mode = mode = negotiate(capture, self._size)
        while not self._closed.is_set() and not self._restart.is_set():
            ok, raw = capture.read()
            if not ok:
                raise GrabberError("The grabber has stopped sending. Check both of its cables.")
            now, stamp = time.monotonic(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            t = stamp if stamp > 0 and 0 <= now - stamp < _OLDEST_STAMP_S else now
            with self._arrived:
                self._frame, self.trouble = Frame(mode.unpack(raw), t), None
                self._arrived.notify()
