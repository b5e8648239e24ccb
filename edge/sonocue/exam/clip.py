"""A chosen frame of a view, with the frames round it."""

from dataclasses import dataclass

import cv2
import numpy as np

from sonocue.arrays import Image


@dataclass(frozen=True, eq=False)
class Clip:
    images: tuple[Image, ...]  # cropped, with the marker on the left, and all of one shape
    size_mm: tuple[float, float]
    best: int  # the place of the chosen one

    @property
    def image(self) -> Image:
        return self.images[self.best]

    def picture(self) -> Image:
        """The chosen frame with square pixels, for people to look at. A grabber may stretch it."""
        rows = len(self.image)
        size = round(rows * self.size_mm[0] / self.size_mm[1]), rows
        return np.asarray(cv2.resize(self.image, size, interpolation=cv2.INTER_CUBIC), np.uint8)
