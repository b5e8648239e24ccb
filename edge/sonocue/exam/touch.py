"""The touch test: a tap on the end of the probe under the lit LED must show at the marker's end.

Gel, or a dead element, also makes one end differ from the other. Only a finger comes and goes.
"""

from collections import deque
from enum import Enum, auto

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.encoder.preprocess import Canvas
from sonocue.screen.contact import in_contact

_DEPTH_MM = 16.0  # about as deep as a fingertip shows
_STRIPS = 8
_END = 3  # strips
_CHANGED = 10.0  # grey levels, on average over a strip
_UNCHANGED = 4.0
_SETTLE_S = 0.3
_TOUCH_S = (0.1, 4.0)


class Touch(Enum):
    ON_SKIN = auto()  # the probe must be lifted first
    WAITING = auto()
    MARKER_END = auto()
    OTHER_END = auto()


class TouchTest:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, Floats]] = deque()
        self._untouched: Floats | None = None
        self._touch: tuple[Touch, float] | None = None

    def see(self, image: Image, size_mm: tuple[float, float], t: float) -> Touch:
        """Take any frame that passed the gate. A tap's end is given once, as the finger leaves."""
        near = image[: max(round(len(image) * _DEPTH_MM / size_mm[1]), 1)]
        now = np.asarray(cv2.resize(near, (_STRIPS, 8), interpolation=cv2.INTER_AREA), np.float32)
        if self._untouched is None:
            return self._settle(now, in_contact(Canvas().fit(image, size_mm), Canvas()), t)

        change = now - self._untouched
        if np.abs(change).mean(axis=0).max() < _UNCHANGED:
            touch, self._touch = self._touch, None
            return touch[0] if touch and t - touch[1] >= _TOUCH_S[0] else Touch.WAITING
        # A finger adds echoes. What only darkens is one that was there before, leaving.
        lit = np.flatnonzero(change.mean(axis=0) > _CHANGED)
        ends = {Touch.MARKER_END: lit < _END, Touch.OTHER_END: lit >= _STRIPS - _END}
        end = next((end for end, within in ends.items() if len(lit) and within.all()), None)
        self._touch = self._touch or (Touch.WAITING, t)
        earlier, since = self._touch
        if end and earlier is Touch.WAITING:
            self._touch = end, t
        elif (len(lit) and end is not earlier) or t - since > _TOUCH_S[1]:
            self._untouched = self._touch = None
        return Touch.WAITING

    def _settle(self, now: Floats, on_skin: bool, t: float) -> Touch:
        if on_skin or any(np.abs(now - then).mean() > _UNCHANGED / 2 for _, then in self._recent):
            self._recent.clear()
        if on_skin:
            return Touch.ON_SKIN
        self._recent.append((t, now))
        if t - self._recent[0][0] >= _SETTLE_S:
            self._untouched = now
            self._recent.clear()
        return Touch.WAITING
