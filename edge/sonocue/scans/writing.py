"""Keeps names out of frames that nobody has cropped, which may be the whole screen."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.errors import InputError
from sonocue.scans.source import Tracked
from sonocue.screen.overlay import has_text
from sonocue.screen.shrink import shrink

_READ_EVERY = 10  # of the frames that are kept
_LASTING = 3  # frames: speckle passes for print now and then, but not for long
_PIXEL_MM = 1 / 3  # what `has_text` is tuned for: the size of print owes nothing to the depth
_LARGE = 240  # pixels each way; halving a smaller image makes its speckle as thin as print


def has_writing(image: Image) -> bool:
    """In small or large print, and right up to the edge, where a screen has the name."""
    sizes = [image, shrink(image, 2)] if min(image.shape) >= _LARGE else [image]
    return any(has_text(_with_rim(one), _PIXEL_MM) for one in sizes)


def without_writing(frames: Iterable[Tracked | str]) -> Iterator[Tracked | str]:
    kept = running = 0
    for frame in frames:
        if isinstance(frame, Tracked):
            if running or kept % _READ_EVERY == 0:
                running = running + 1 if has_writing(frame.picture.image) else 0
            if running == _LASTING:
                break
            kept += 1
        yield frame
    if running:
        raise InputError(
            "Its images show writing, which may be a patient's name: "
            "give the B-mode image's pixels with --region LEFT,TOP,WIDTH,HEIGHT."
        )


def _with_rim(image: Image) -> Image:
    """For `has_text` to leave out, in place of the image's own."""
    rows, columns = (pixels // 14 + 2 for pixels in image.shape)
    padded = cv2.copyMakeBorder(image, rows, rows, columns, columns, cv2.BORDER_REPLICATE)
    return np.asarray(padded, np.uint8)
