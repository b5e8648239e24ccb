"""Cut the B-mode image out of the screen. Nothing outside it goes any further."""

from dataclasses import dataclass

import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.capture.frame import Frame

# A JPEG decodes much faster at a fraction of its size, and the encoder needs few pixels.
_DECODE_AT = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: cv2.IMREAD_GRAYSCALE,
}
_COARSEST_PIXEL_MM = 0.36
_UNDECODED = 128  # what a decoder fills in after the data of a JPEG runs out


@dataclass(frozen=True)
class Region:
    """Where the image lies on the screen, in pixels, with the marker on its left."""

    left: int
    top: int
    width: int
    height: int
    size_mm: tuple[float, float]

    @property
    def reduction(self) -> int:
        pixel_mm = max(self.size_mm[0] / self.width, self.size_mm[1] / self.height)
        return next((n for n in _DECODE_AT if n * pixel_mm <= _COARSEST_PIXEL_MM), 1)

    def crop(self, frame: Frame) -> Image | None:
        """None if the frame cannot be decoded whole, or is too small to hold the region."""
        screen, scale = frame.data, 1
        if isinstance(screen, bytes):
            scale = self.reduction
            jpeg = np.frombuffer(screen, np.uint8)
            decoded = cv2.imdecode(jpeg, _DECODE_AT[scale]) if screen else None
            if decoded is None:
                return None
            screen = np.asarray(decoded, np.uint8)
        # Rounding inwards keeps out any pixel that mixes in something from outside.
        top, left = -(-self.top // scale), -(-self.left // scale)
        bottom, right = (self.top + self.height) // scale, (self.left + self.width) // scale
        if bottom > screen.shape[0] or right > screen.shape[1]:
            return None
        image = screen[top:bottom, left:right].copy()
        cut_short = isinstance(frame.data, bytes) and (image[-1] == _UNDECODED).all()
        return None if cut_short else image
