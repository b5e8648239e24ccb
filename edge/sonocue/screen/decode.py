"""From a frame's bytes to the pixels that are asked for, and no more."""

import cv2
import numpy as np
import simplejpeg

from sonocue.arrays import Image
from sonocue.capture.frame import MAX_PIXELS, Frame
from sonocue.screen.box import Box, Size
from sonocue.screen.shrink import shrink

_UNDECODED = {128}  # what a decoder fills in after the data of a JPEG runs out
_BLACK, _GAIN = 16, 255 / 219  # YUYV runs from 16 to 235, where a JPEG runs from 0 to 255


class DamagedFrameError(ValueError):
    pass


def size_of(frame: Frame) -> Size:
    if isinstance(frame.data, bytes):
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(frame.data, strict=False)
        except (ValueError, KeyError) as error:
            raise DamagedFrameError from error
    else:
        height, width = frame.data.shape[:2]
    if max(width, height) > MAX_PIXELS:
        raise DamagedFrameError
    return width, height


class Screen:
    """A frame seen in cells of `reduction` pixels each way. Boxes are in the frame's own pixels.

    A JPEG decodes much faster in grey, at a fraction of its size, and only `down_to` some row.
    Raw pixels are converted only where they are looked at.
    """

    def __init__(
        self, frame: Frame, reduction: int = 1, *, colour: bool = True, down_to: int = MAX_PIXELS
    ) -> None:
        self.size, self.reduction = size_of(frame), reduction
        self.whole = Box(0, 0, *self.size)
        if isinstance(frame.data, bytes):
            self._pixels = _decode(frame.data, self.size, reduction, colour, down_to)
            self._step = reduction
        else:
            self._pixels, self._step = frame.data, 1

    def finest(self, box: Box) -> Image:
        """In grey, with all the detail that has been decoded."""
        return _grey(self._pixels[box.reduced(self._step).pixels])

    def grey(self, box: Box) -> Image:
        return shrink(_grey(self._pixels[self._cells(box).pixels]), self.reduction // self._step)

    def colour(self, box: Box) -> Image:
        """In BGR."""
        cells, pixels = self._cells(box), self._pixels
        if pixels.ndim == 2:
            part = cv2.cvtColor(pixels[cells.pixels], cv2.COLOR_GRAY2BGR)
        elif pixels.shape[2] == 2:  # colour comes in pairs of columns, so take whole rows
            rows, columns = cells.pixels
            part = cv2.cvtColor(pixels[rows], cv2.COLOR_YUV2BGR_YUY2)[:, columns]
        else:
            part = pixels[cells.pixels]
        return shrink(np.asarray(part, np.uint8), self.reduction // self._step)

    def _cells(self, box: Box) -> Box:
        n = self.reduction // self._step
        return box.reduced(self.reduction).scaled(n, n)


def _grey(pixels: Image) -> Image:
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] == 2:
        luma = pixels.view("<u2")[..., 0].astype(np.uint8)  # quicker than copying every other byte
        return np.asarray(cv2.addWeighted(luma, _GAIN, luma, 0, -_BLACK * _GAIN), np.uint8)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)


def _decode(jpeg: bytes, size: Size, reduction: int, colour: bool, down_to: int) -> Image:
    width, height = size
    rows = min(down_to, height)
    # A decoder stops at the height that the header states.
    stated, wanted = (b"\x08" + (n << 16 | width).to_bytes(4, "big") for n in (height, rows))
    try:
        pixels: Image = simplejpeg.decode_jpeg(
            jpeg.replace(stated, wanted, 1),
            "BGR" if colour else "GRAY",
            fastupsample=True,
            min_width=-(-width // reduction),
            min_height=-(-rows // reduction),
            strict=False,  # many grabbers pad their frames, which strictly is an error
        )
        if set(pixels[-1, -4:].tobytes()) == _UNDECODED:  # cut short, or is the screen that grey?
            simplejpeg.decode_jpeg(jpeg, "GRAY", min_width=1, min_height=1, strict=True)
    except ValueError as error:
        raise DamagedFrameError from error
    return pixels if colour else pixels[..., 0]
