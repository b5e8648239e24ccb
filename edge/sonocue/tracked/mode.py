"""Tracked mode on the box: when the sensors may be used, and what the operator is told of them."""

import math
from contextlib import suppress

from sonocue.bundle.archive import Bundle
from sonocue.device.rig import Rig
from sonocue.errors import InputError
from sonocue.exam.record import Record, Stage
from sonocue.snapshot import Tracking
from sonocue.tracked.guide import TrackedGuide
from sonocue.tracked.live import LiveSensors
from sonocue.tracked.sensed import Sensed

_LOOK_S = 0.25
_WEIGH_S = 3.0


class TrackedMode:
    """The guide's `Sensors`. The probe is weighed afresh at each exam's touch test, since a
    sensor drifts and a reference on the patient is never twice at the same angle to gravity."""

    def __init__(self, bundle: Bundle, rig: Rig) -> None:
        """It raises InputError if the bundle has no policy, or pyigtl is missing."""
        self._looked_at, self._lifted_at = -math.inf, math.inf
        self._exam_id: str | None = None
        self._sensing = False
        self.guide = TrackedGuide(bundle, self)
        self.sensors = LiveSensors(rig)
        self._sensing = True

    @property
    def tracking(self) -> Tracking | None:
        if not self._sensing:
            return None
        force = self.sensors.load is not None and not self.sensors.tracker.force_trouble
        return Tracking(self.guide.trouble or self.sensors.trouble, force)

    def at(self, t: float) -> Sensed | None:
        return self.sensors.at(t) if self._sensing else None

    def follow(self, exam: Record | None, t: float) -> None:
        """Call it before each frame. A return to a saved view is guided from the video alone."""
        self._sensing = not (exam and exam.returning)
        if (exam_id := exam.id if exam else None) != self._exam_id:
            self._exam_id, self.sensors.load = exam_id, None
        in_air = exam is not None and exam.stage is Stage.TOUCH
        self._lifted_at = min(self._lifted_at, t) if in_air else math.inf
        if t - self._looked_at >= _LOOK_S:
            self._looked_at = t
            self.sensors.at(t)  # so that its trouble is known while nothing is being guided
            if t - self._lifted_at >= _WEIGH_S and self.sensors.rig.force_device:
                with suppress(InputError):
                    self.sensors.weigh(t - _WEIGH_S)
