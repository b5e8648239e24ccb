"""The phantom as a video source: frames at a scanner's rate, late as through a cheap grabber."""

from collections import deque

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.capture.frame import Frame
from sonocue.phantom.subject import PIXEL_MM, Subject
from sonocue.screen.crop import Region

FRAME_S = 1 / 30
LAG_FRAMES = 4  # 133 ms


class Video:
    """The bare B-mode image, with no screen round it."""

    def __init__(self, subject: Subject) -> None:
        width_mm, depth_mm = subject.size_mm
        size = round(width_mm / PIXEL_MM), round(depth_mm / PIXEL_MM)
        self.region = Region(0, 0, *size, subject.size_mm)
        self._subject = subject
        self._poses: deque[Floats] = deque(maxlen=LAG_FRAMES + 1)

    @property
    def shown_pose(self) -> Floats:
        """Where the probe was for the frame last returned."""
        return self._poses[0]

    def frame(self, pose: Floats, t: float) -> Frame:
        """The frame that arrives at `t`. The grabber's lag is hidden from its time stamp."""
        self._poses.append(pose)
        return Frame(self._picture(t), t)

    def _picture(self, t: float) -> Image:
        return self._subject.render(self.shown_pose, t)


class ScreenVideo(Video):
    """The image on a scanner's screen, among a patient banner, settings and a ruler."""

    def __init__(
        self, subject: Subject, size: tuple[int, int] = (1280, 720), pixel_mm: float = 0.16
    ) -> None:
        super().__init__(subject)
        width_mm, depth_mm = subject.size_mm
        height = size[1] * 7 // 9 // 8 * 8
        width = round(height * width_mm / depth_mm / 8) * 8
        left, top = (size[0] - width) // 16 * 8, size[1] // 64 * 8
        self.region = Region(left, top, width, height, subject.size_mm)
        self._pixel_mm = pixel_mm
        self._furniture = _furniture(size, self.region)

    def _picture(self, t: float) -> Image:
        screen, r = self._furniture.copy(), self.region
        image = self._subject.render(self.shown_pose, t, self._pixel_mm)
        screen[r.top : r.top + r.height, r.left : r.left + r.width] = cv2.resize(
            image, (r.width, r.height), interpolation=cv2.INTER_CUBIC
        )
        _write(screen, f"09:{int(t) // 60 % 60:02d}:{int(t) % 60:02d}", 0.88, 0.045)
        return screen


def _furniture(size: tuple[int, int], r: Region) -> Image:
    width, height = size
    screen = np.zeros((height, width), np.uint8)
    screen[: height // 14] = screen[-height // 16 :] = 48
    _write(screen, "SIMULATED PATIENT    ID 000000    Carotid", 0.02, 0.045)
    _write(screen, "Freeze      Store      Depth      Gain      Colour      PW", 0.02, 0.98)
    settings = [
        "B",
        "9.0 MHz",
        f"D {r.size_mm[1] / 10:.1f} cm",
        "Gn 52",
        "DR 60",
        "FR 30",
        "MI 0.7",
    ]
    for line, text in enumerate(settings):
        _write(screen, text, 0.02, 0.16 + 0.045 * line)

    unit = height // 180
    cv2.circle(screen, (r.left - 4 * unit, r.top + 2 * unit), 2 * unit, (220,), -1)  # the marker
    right = r.left + r.width + 2 * unit
    for mm in range(0, int(r.size_mm[1]) + 1, 5):
        y = r.top + round(mm / r.size_mm[1] * r.height)
        cv2.line(screen, (right, y), (right + (2 if mm % 10 else 4) * unit, y), (200,), 2)
    bar = screen[r.top : r.top + height // 4, width - 10 * unit : width - 6 * unit]
    bar[:] = np.linspace(255, 0, len(bar))[:, None]
    return screen


def _write(screen: Image, text: str, across: float, down: float) -> None:
    height, width = screen.shape
    origin = round(across * width), round(down * height)
    cv2.putText(
        screen, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height / 1200, (210,), 1, cv2.LINE_AA
    )
