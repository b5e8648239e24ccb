"""What the encoder sees. Training calls these same functions."""

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from sonocue.arrays import Floats, Image


class Canvas(BaseModel):
    """A fixed patch of tissue under the probe's centre, so that every scanner has one scale."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    width_mm: float = Field(default=40.0, ge=10, le=300)
    depth_mm: float = Field(default=40.0, ge=10, le=300)
    pixel_mm: float = Field(default=0.5, ge=0.05, le=5)

    @property
    def shape(self) -> tuple[int, int]:
        return round(self.depth_mm / self.pixel_mm), round(self.width_mm / self.pixel_mm)

    def fit(self, image: Image, size_mm: tuple[float, float]) -> Image:
        """Resample an image onto the canvas. What it does not cover is black."""
        rows, columns = self.shape
        # An even number of spare columns keeps the image centred.
        spare = round((columns - size_mm[0] / self.pixel_mm) / 2)
        size = columns - 2 * spare, round(size_mm[1] / self.pixel_mm)
        scaled = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        cut, pad = max(-spare, 0), max(spare, 0)
        scaled = scaled[:rows, cut : size[0] - cut]
        canvas = np.zeros(self.shape, np.uint8)
        canvas[: len(scaled), pad : columns - pad] = scaled - scaled.min()
        return canvas


def standardise(canvas: Image) -> Floats:
    """Take out gain and contrast. The floor stops a blank picture being stretched into noise."""
    mean, deviation = cv2.meanStdDev(canvas)
    return (canvas - np.float32(mean.item())) * np.float32(1 / (deviation.item() + 4))
