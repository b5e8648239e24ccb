"""The phantom's tracker, force sensor and camera."""

from collections import deque

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import to_matrix
from sonocue.phantom.camera import Camera
from sonocue.phantom.contact import force_n
from sonocue.phantom.demonstration import TRACKER_SD
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import FRAME_S, LAG_FRAMES
from sonocue.tracked.sensed import Sensed


class Rig:
    """Tell it each pose that `Video` is told. The neck lies at `bed` in the tracker's frame."""

    def __init__(
        self, subject: Subject, bed: Floats, rng: np.random.Generator, error: Floats | None = None
    ) -> None:
        """`error` takes the true probe to where its calibration puts it."""
        self._skin, self._bed, self._rng = subject.skin, bed, rng
        self._error = np.eye(4) if error is None else error
        self._camera = Camera(subject.skin, rng)
        self._recent: deque[tuple[Floats, Floats]] = deque(maxlen=LAG_FRAMES + 1)
        self.sensed: Sensed | None = None

    def measure(self, pose: Floats, into_jaw_mm: float = 0.0) -> Sensed:
        """`pose` is in the neck's frame."""
        newest = self._bed @ pose @ self._error @ to_matrix(self._rng.normal(0, TRACKER_SD))
        self._recent.append((pose, newest))
        shown, measured = self._recent[0]
        force = force_n(self._skin, pose, np.array(into_jaw_mm), self._rng)
        lag_s = FRAME_S * (len(self._recent) - 1)
        self.sensed = Sensed(measured, newest, lag_s, force, self._camera.photograph(shown))
        return self.sensed

    def at(self, t: float) -> Sensed | None:
        return self.sensed
