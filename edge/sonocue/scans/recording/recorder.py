"""The loop from the sources to the journal. It keeps nothing that grows, but for the marks."""

import math
import threading
import time
from collections import deque
from contextlib import suppress

import cv2

from sonocue.capture.grabber import Grabber
from sonocue.errors import BusyError, require_one_of
from sonocue.scans.recording.force import WEIGH_S
from sonocue.scans.recording.journal import MARK, Journal, Kind, Record
from sonocue.scans.recording.setup import Setup
from sonocue.scans.recording.sieve import IN_AIR, Sieve
from sonocue.scans.recording.tracker import Tracker
from sonocue.screen import reasons
from sonocue.screen.decode import DamagedFrameError, Screen
from sonocue_collar.link import Link

_TICK_S = 0.02
_STALL_S = 0.5
_THANKS_S = 0.5


class Recorder:
    """The page's thread may call anything but `step`. Only `step` writes."""

    def __init__(
        self,
        setup: Setup,
        journal: Journal,
        sieve: Sieve,
        video: Grabber,
        tracker: Tracker,
        camera: Grabber | None = None,
        link: Link | None = None,
    ) -> None:
        self.setup, self.stopped = setup, False
        self.frames, self.chosen = 0, setup.protocol.labels[0]  # the view that the collar marks
        self.marks: list[str] = []
        self._journal, self._sieve, self._link = journal, sieve, link
        self._video, self._tracker, self._camera = video, tracker, camera
        self._asked: deque[Record] = deque()
        self._lock = threading.Lock()
        self._seen_at = self._marked_at = self._weighed_at = -math.inf

    @property
    def troubles(self) -> dict[str, str | None]:
        shut = self._sieve.shut
        troubles = {
            "Video": self._video.trouble or (shut.reason if shut else None),
            "Tracker": self._tracker.trouble,
        }
        if self.setup.force:
            unweighed = "Weigh the probe, or no force is kept." if self._weighed_at < 0 else None
            troubles["Force"] = self._tracker.force_trouble or unweighed
        if self._camera:
            troubles["Camera"] = self._camera.trouble
        return troubles

    @property
    def weighing_s(self) -> float:
        """How much longer the probe must be turned about in the air."""
        return max(self._weighed_at + WEIGH_S - time.monotonic(), 0.0)

    def mark(self, view: str) -> None:
        labels = self.setup.protocol.labels
        require_one_of("view", view, labels)
        if trouble := self.troubles["Video"] or self._tracker.trouble:
            raise BusyError(f"Nothing was marked. {trouble}")
        with self._lock:
            self.chosen, self._marked_at = view, time.monotonic()
            self._asked.append(Record(Kind.MARK, self._marked_at, MARK.pack(labels.index(view))))
            self.marks.append(view)

    def undo(self) -> None:
        with self._lock:
            if not self.marks:
                raise BusyError("There is no mark to take back.")
            self._asked.append(Record(Kind.UNDO, time.monotonic()))
            self.marks.pop()

    def weigh(self) -> None:
        if not self.setup.force:
            raise BusyError("No force is being recorded: start again with --force-device.")
        self._weighed_at = time.monotonic()
        self._asked.append(Record(Kind.WEIGH, self._weighed_at))

    def stop(self) -> None:
        self.stopped = True

    def step(self) -> None:
        """It waits one tick at most. Raises StorageError when the disk takes no more."""
        pictures = self._pictures()
        if self._link:
            self._attend(self._link)
        asked = [self._asked.popleft() for _ in range(len(self._asked))]
        for record in self._tracker.take() + asked + pictures + self._photographs():
            self._journal.append(record)
        self.frames += len(pictures)

    def _pictures(self) -> list[Record]:
        if frame := self._video.newest(_TICK_S):
            self._seen_at = time.monotonic()
            return self._sieve.sift(frame)
        if time.monotonic() - self._seen_at > _STALL_S:
            self._sieve.shut = reasons.STALLED
        return []

    def _photographs(self) -> list[Record]:
        frame = self._camera.newest(0) if self._camera else None
        # Were the two devices swapped, this would be the scanner's screen and the gate shut.
        if frame and self._sieve.shut in (None, IN_AIR):
            with suppress(DamagedFrameError):
                screen = Screen(frame)
                jpeg = cv2.imencode(".jpg", screen.colour(screen.whole))[1]
                return [Record(Kind.CAMERA, frame.t, jpeg.tobytes())]
        return []

    def _attend(self, link: Link) -> None:
        labels = self.setup.protocol.labels
        for press in link.presses():
            if press == "long":
                self.chosen = labels[(labels.index(self.chosen) + 1) % len(labels)]
            else:
                with suppress(BusyError):  # the collar is already showing why
                    self.mark(self.chosen)
        if time.monotonic() - self._marked_at < _THANKS_S:
            link.show("arrived")
        elif shut := self._sieve.shut:
            link.show(shut.state)
        else:
            link.show("lost" if self._tracker.trouble else "idle")
