"""The phantom as a video source: frames at a scanner's rate, late as through a cheap grabber."""

from collections import deque
from copy import copy

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.capture.frame import Frame
from sonocue.geometry import to_matrix
from sonocue.phantom.acts import Act
from sonocue.phantom.grabber import Wire, grab, send, with_noise
from sonocue.phantom.layouts import LAYOUTS
from sonocue.phantom.monitor import Monitor
from sonocue.phantom.subject import PIXEL_MM, Subject
from sonocue.screen.box import Size
from sonocue.screen.crop import Region

FRAME_S = 1 / 30
LAG_FRAMES = 4  # 133 ms

_SLOW_S = 1 / 15
_CINE_FRAMES = 30
_FINGER_MM = 10.0
_LIFTED = to_matrix(np.array([0, 0, -15.0, 0, 0, 0]))


class Video:
    """The bare B-mode image, with no screen round it."""

    def __init__(self, subject: Subject) -> None:
        width_mm, depth_mm = subject.size_mm
        size = round(width_mm / PIXEL_MM), round(depth_mm / PIXEL_MM)
        self.region = Region(0, 0, *size, subject.size_mm)
        self.subject = subject
        self.t = 0.0  # of the frame last returned
        self.lifted = False
        self.finger = 0  # on a lifted probe: +1 at the marker's end, and -1 at the other
        self._poses: deque[Floats] = deque(maxlen=LAG_FRAMES + 1)

    @property
    def shown_pose(self) -> Floats:
        """Where the probe was for the frame last returned."""
        return self._poses[0]

    def frame(self, pose: Floats, t: float) -> Frame:
        """The frame that arrives at `t`. The grabber's lag is hidden from its time stamp."""
        self.t = t
        self._poses.append(pose)
        return self.screen(self.shown_pose, t)

    def screen(self, pose: Floats, t: float) -> Frame:
        """What the scanner shows of this pose, with no lag."""
        return Frame(self._scan(pose, t, PIXEL_MM), t)

    def _scan(self, pose: Floats, t: float, pixel_mm: float) -> Image:
        image = self.subject.render(pose @ _LIFTED if self.lifted else pose, t, pixel_mm)
        if not (self.lifted and self.finger):
            return image
        # Any tissue will do for a fingertip, which shades what is under its bone.
        rows, columns = np.indices(image.shape) * pixel_mm
        from_end_mm = columns[:, :: self.finger]
        shape = np.clip((_FINGER_MM - from_end_mm) / 2, 0, 1) * np.clip((16 - rows) / 6, 0, 1)
        flesh = self.subject.render(pose, t, pixel_mm)[:, ::-1].astype(float)
        return np.asarray(image + shape * (np.maximum(flesh, 0.5 * flesh.mean()) - image), np.uint8)


class ScreenVideo(Video):
    """A scanner's whole screen through a grabber. Set `act` to make something happen to it."""

    def __init__(
        self,
        subject: Subject,
        size: Size = (1280, 720),
        pixel_mm: float = 0.16,
        *,
        layout: str = "cart",
        wire: Wire = "bgr",
        patient: str = "SIMULATED PATIENT",
    ) -> None:
        super().__init__(subject)
        self.act, self.size, self.wire = Act.LIVE, size, wire
        self._layout, self._pixel_mm = LAYOUTS[layout], pixel_mm
        self._monitor = Monitor(self._layout, size[1], subject.size_mm, patient)
        self._loop: deque[Image] = deque(maxlen=_CINE_FRAMES)
        self._scanned_at = -_SLOW_S
        self.region = self.region_in(Act.LIVE)

    def region_in(self, act: Act) -> Region:
        """Where the image truly is."""
        box = self._monitor.image_box(act)
        box = box.scaled(*np.divide(self.size, self._monitor.size))
        size_mm = self.subject.size_mm[0], self._monitor.depth_mm(act)
        return Region(box.left, box.top, box.width, box.height, size_mm, self._layout.marker)

    def rewound(self) -> ScreenVideo:
        """The same scanner, with nothing in its memory."""
        fresh = copy(self)
        fresh._poses, fresh._loop = deque(maxlen=LAG_FRAMES + 1), deque(maxlen=_CINE_FRAMES)
        return fresh

    def screen(self, pose: Floats, t: float) -> Frame:
        screen = self._monitor.show(self._image(pose, t), self.act, t)
        picture = grab(screen, self.act, self.size, self._layout.levels)
        if self.act in (Act.FROZEN, Act.STUCK):
            picture = with_noise(picture, t)
        return Frame(send(picture, self.wire), t)

    def _image(self, pose: Floats, t: float) -> Image:
        between_scans = self.act is Act.SLOW and 0 <= t - self._scanned_at < _SLOW_S - 1e-6
        if self._loop and self.act is Act.CINE:
            self._loop.rotate(-1)
        elif not self._loop or not (between_scans or self.act in (Act.FROZEN, Act.STUCK)):
            pose = pose @ _LIFTED if self.act is Act.AIR else pose
            self._loop.append(self._scan(pose, t, self._pixel_mm))
            self._scanned_at = t
        return self._loop[-1]
