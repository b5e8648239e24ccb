"""What the sensors add to a frame."""

from dataclasses import dataclass
from typing import Protocol

from sonocue.arrays import Floats, Image


@dataclass(frozen=True)
class Sensed:
    """Poses are the probe's, in the tracker's frame."""

    pose: Floats  # when the frame was scanned, which is `lag_s` before it arrived
    newest: Floats  # as last measured
    lag_s: float
    force_n: Floats | None = None  # on the probe and in its frame, less its weight
    camera: Image | None = None  # grey, from the camera on the probe


class Sensors(Protocol):
    def at(self, t: float) -> Sensed | None:
        """For the frame that arrived at `t`. None if tracking is stale."""
