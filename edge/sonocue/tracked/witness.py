"""Holds the tracker to the picture, which a marker clipped on the other way round contradicts."""

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.encoder.preprocess import Canvas
from sonocue.exam.contrary import LOOK_S, shift_mm

CONTRADICTED = (
    "The picture moves against the tracker: check that the marker is on as it was calibrated."
)
_LEAST_MM = 0.6  # less could be tremor
_TOO_FAR_MM = 4.0  # against the poses, less what went with them


class Witness:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._against_mm = canvas, 0.0
        self._earlier: tuple[Image, Floats, float] | None = None

    @property
    def trouble(self) -> str | None:
        return CONTRADICTED if self._against_mm > _TOO_FAR_MM else None

    def see(self, canvas: Image, pose: Floats, t: float) -> None:
        """Once it has been contradicted, it stays so."""
        before, start, then = self._earlier or (canvas, pose, -np.inf)
        if self.trouble or 0 <= t - then < LOOK_S:
            return
        self._earlier = canvas, pose, t
        # Only motion within the plane shifts the picture as a whole.
        depth_mm = self._canvas.depth_mm / 2
        x, y, *_ = np.linalg.inv(start) @ pose @ [[-10, 10], [0, 0], [depth_mm] * 2, [1, 1]]
        if 0 < t - then < 3 * LOOK_S and abs(x.mean()) > max(_LEAST_MM, 1.5 * np.abs(y).max()):
            seen_mm = np.sign(x.mean()) * shift_mm(before, canvas, self._canvas.pixel_mm)
            self._against_mm = max(self._against_mm - seen_mm, 0.0)
