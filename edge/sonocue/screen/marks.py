"""A small patch of a scanner's screen, and whether a frame still shows it."""

import base64
import zlib
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, model_validator

from sonocue.arrays import Image
from sonocue.screen.box import Box, Size
from sonocue.screen.decode import Screen
from sonocue.screen.shrink import shrink

UNKNOWN = 0  # a pixel that is not compared, because the image shows through or it keeps changing
SIDES = (8, 4096)
_SLACK = 10.0  # grey levels, for noise and compression
_CONTRAST_SLACK = 0.16  # another grabber may map black and white to 16 and 235
_MOST_LIFT = 20.0
_STRAY_CELLS = 2


class Mark(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    box: Box
    grey: str  # row by row, a byte a pixel, deflated, in Base64

    @classmethod
    def of(cls, box: Box, pixels: Image) -> Mark:
        return cls(box=box, grey=base64.b64encode(zlib.compress(pixels.tobytes(), 9)).decode())

    @property
    def pixels(self) -> Image:
        data = zlib.decompressobj().decompress(base64.b64decode(self.grey), self.box.area + 1)
        return np.frombuffer(data, np.uint8).reshape(self.box.height, self.box.width)

    @property
    def is_blank(self) -> bool:
        """Flat ground would match with the glyph gone. Over the image, only the glyph is known."""
        known = self.pixels[self.pixels != UNKNOWN]
        return bool(np.ptp(known) < 24 and (known.max() < 100 or known.size == self.box.area))

    @model_validator(mode="after")
    def _fills_its_box(self) -> Mark:
        if not all(SIDES[0] <= side <= SIDES[1] for side in (self.box.width, self.box.height)):
            raise ValueError(f"a mark is {SIDES[0]} to {SIDES[1]} pixels each way")
        try:
            if not self.pixels.any():
                raise ValueError("a mark has nothing in it that keeps still")
        except zlib.error as error:
            raise ValueError("a mark's pixels are damaged") from error
        return self


class Stencil:
    """A mark as it must look in frames of one size, seen at one reduction."""

    def __init__(self, mark: Mark, learnt_at: Size, size: Size, reduction: int) -> None:
        self.box = mark.box.scaled(size[0] / learnt_at[0], size[1] / learnt_at[1])
        self._reduction, pixels = reduction, mark.pixels
        ground = float(np.median(pixels[pixels != UNKNOWN]))
        least, most = pixels, np.where(pixels == UNKNOWN, 255, pixels)
        # Scaling is only good to a pixel, and even the same mode may sit half a pixel over.
        slips = (0.0, -0.5, 0.5) if size == learnt_at else (0.0, -1.0, 1.0)
        lows, highs = (
            [self._in_cells(bound, x, y) for x, y in product(slips, slips)]
            for bound in (least, most)
        )
        low, high = np.min(lows, axis=0).astype(float), np.max(highs, axis=0).astype(float)
        low -= _SLACK + _CONTRAST_SLACK * np.abs(low - ground)
        high += _SLACK + _CONTRAST_SLACK * np.abs(high - ground)
        self._low, self._high = (np.clip(bound, 0, 255).astype(np.uint8) for bound in (low, high))
        self._known = (highs[0] == lows[0]).astype(np.uint8)
        self._look = np.where(self._known, lows[0], ground).astype(np.float32)
        # With little ground of its own to go by, any bright tissue could be levelled to match.
        self._lift = _MOST_LIFT if self._known.mean() > 0.6 else 0.0
        self._mean = cv2.mean(self._look, self._known)[0]

    def differs(self, screen: Screen) -> bool:
        return self._unlike(screen) is not None

    def blemishes(self, screen: Screen) -> int:
        """The differences, counted as stretches of rows, each no taller than a small pointer."""
        if (unlike := self._unlike(screen)) is None:
            return 0
        tallest, count, until = screen.size[1] / self._reduction / 28, 0, -1.0
        for row in np.flatnonzero(unlike.any(axis=1)).tolist():
            if row > until:
                count, until = count + 1, row + tallest
        return count

    def search(self, grey: Image) -> tuple[float, float] | None:
        """Where on this whole screen the mark's centre is best matched, if it is at all."""
        if not self._known.any():  # it is too fine to fill one cell
            return None
        look, scene = (cv2.blur(pixels.astype(np.float32), (3, 3)) for pixels in (self._look, grey))
        if not self._known.all():  # a mark within the image has no ground to be blurred into
            look, scene = self._look, grey.astype(np.float32)
        errors = cv2.matchTemplate(scene, look, cv2.TM_SQDIFF, mask=self._known)
        error, _, (x, y), _ = cv2.minMaxLoc(errors)
        known = look[self._known > 0]
        if error > 0.5 * np.square(known - np.median(known)).sum() + 4 * known.size:
            return None
        rows, columns = look.shape
        return (x + columns / 2) * self._reduction, (y + rows / 2) * self._reduction

    def _unlike(self, screen: Screen) -> NDArray[np.bool_] | None:
        """The cells that are not as they were, unless there are only a few."""
        seen = screen.grey(self.box)
        if seen.size - cv2.countNonZero(cv2.inRange(seen, self._low, self._high)) <= _STRAY_CELLS:
            return None  # the usual case, and a quick one
        lift = min(max(cv2.mean(seen, self._known)[0] - self._mean, -self._lift), self._lift)
        levelled = np.clip(seen - lift, 0, 255)
        unlike = (levelled < self._low) | (levelled > self._high)
        return unlike if unlike.sum() > _STRAY_CELLS else None

    def _in_cells(self, pixels: Image, slip_x: float, slip_y: float) -> Image:
        box, n = self.box, self._reduction
        cells = box.reduced(n).scaled(n, n)
        scaled = cv2.resize(pixels, (box.width, box.height), interpolation=cv2.INTER_AREA)
        centre = (
            cells.left - box.left + (cells.width - 1) / 2 + slip_x,
            cells.top - box.top + (cells.height - 1) / 2 + slip_y,
        )
        slipped = cv2.getRectSubPix(scaled, (cells.width, cells.height), centre)
        return shrink(np.asarray(slipped, np.uint8), n)
