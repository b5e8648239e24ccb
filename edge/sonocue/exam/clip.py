"""A chosen frame of a view, with the frames round it."""

from dataclasses import dataclass

from sonocue.arrays import Image


@dataclass(frozen=True, eq=False)
class Clip:
    images: tuple[Image, ...]  # cropped, with the marker on the left, and all of one shape
    size_mm: tuple[float, float]
    best: int  # the place of the chosen one

    @property
    def image(self) -> Image:
        return self.images[self.best]
