"""Notices when the picture keeps moving against the cue, as under a collar that has turned round.

Only a slide or a rock moves the picture within its own plane. Each, when positive, carries the
beam towards the marker, and so the tissue towards the image's right.
"""

import math

import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.encoder.preprocess import Canvas
from sonocue.guidance.belief import DELAY_S
from sonocue.guidance.cues import Axis, Cue

LOOK_S = 0.12
_REACH_MM = 4.0  # between two looks
_LEAST_MATCH = 0.6
_TOO_FAR_MM = 6.0  # against the cues, less what went with them


class Contrary:
    def __init__(self, canvas: Canvas) -> None:
        self._pixel_mm = canvas.pixel_mm
        self._sign, self._since = 0, -math.inf
        self._earlier: tuple[Image, float] | None = None
        self._against_mm = 0.0

    def see(self, canvas: Image, cue: Cue | None, t: float) -> bool:
        """Take a new frame and the cue that is showing. True if guidance should stop."""
        sign = cue.sign if cue and cue.axis in (Axis.SLIDE, Axis.ROCK) else 0
        if sign != self._sign:
            self._sign, self._since, self._earlier = sign, t, None
        if sign and t - self._since >= DELAY_S:
            earlier, then = self._earlier or (canvas, -math.inf)
            if t - then >= LOOK_S:
                moved_mm = sign * shift_mm(earlier, canvas, self._pixel_mm)
                self._against_mm = max(self._against_mm - moved_mm, 0.0)
                self._earlier = canvas, t
        return self._against_mm > _TOO_FAR_MM


def shift_mm(before: Image, after: Image, pixel_mm: float) -> float:
    """How far the tissue moved to the right, or 0 if that is unclear."""
    rows, columns = before.shape
    reach, edge = round(_REACH_MM / pixel_mm), columns // 8  # any probe fills the rest
    # Layers look the same wherever the probe is, so only what varies along them counts.
    one, other = (
        cv2.Sobel(image[rows // 5 : rows * 4 // 5, edge:-edge], cv2.CV_32F, 1, 0)
        for image in (before, after)
    )
    match = cv2.matchTemplate(other, one[2:-2, reach:-reach], cv2.TM_CCORR_NORMED).max(axis=0)
    peak = int(np.argmax(match))
    if match[peak] < _LEAST_MATCH or peak in (0, 2 * reach):
        return 0.0
    left, middle, right = match[peak - 1 : peak + 2].tolist()
    nudge = (right - left) / (2 * (2 * middle - left - right) + 1e-9)
    return float((peak - reach + nudge) * pixel_mm)
