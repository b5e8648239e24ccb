"""What the pipeline publishes after each frame, for the page to read."""

from dataclasses import dataclass
from functools import cached_property

import cv2

from sonocue.arrays import Image
from sonocue.exam.record import Record
from sonocue.guidance.cues import Advice, State
from sonocue_collar.firmware.ring import draw

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 88]


def message(advice: Advice) -> tuple[str, tuple[str, int, int] | None]:
    """The advice as a collar is told it."""
    cue = advice.cue
    return advice.state, (cue.axis, cue.sign, cue.size) if cue else None


@dataclass(frozen=True)
class LessonStep:
    step: int  # from 1
    steps: int
    taught: Advice


@dataclass(frozen=True)
class Tracking:
    """How tracked mode stands, on a box that has it turned on."""

    trouble: str | None = None  # why guidance is from the video alone
    force: bool = False


@dataclass(frozen=True)
class Snapshot:
    t: float  # the pipeline's clock, in seconds; it stands still if the loop does
    advice: Advice
    image: Image | None = None  # the crop and nothing else, if there is a picture to trust
    size_mm: tuple[float, float] = (0.0, 0.0)  # the image's width and depth
    side: str | None = None  # until one is chosen
    target: str | None = None  # the exam's current view, while the probe is placed or guided
    exam: Record | None = None
    simulated_model: bool = False  # the bundle was trained on simulation alone
    images_per_s: float = 0.0  # new ones, that passed the gate
    practice: bool = False
    lesson: LessonStep | None = None
    standby: bool = False  # no exam can start
    tracking: Tracking | None = None

    @property
    def paused(self) -> bool:
        """True while nothing may advance. A pause that a lesson only shows is not one."""
        shown_only = self.lesson is not None and self.advice is self.lesson.taught
        stopped = self.advice.state in (State.PAUSED, State.NO_SIGNAL) and not shown_only
        return stopped or self.standby

    @cached_property
    def jpeg(self) -> bytes | None:
        """Pages that read the same snapshot share the work."""
        return None if self.image is None else cv2.imencode(".jpg", self.image, _JPEG)[1].tobytes()

    def ring(self) -> list[tuple[int, int, int]]:
        """The RGB values that a collar draws for this advice."""
        return draw(*message(self.advice), round(1000 * self.t))
