"""Make an image smaller by a whole factor, quickly."""

import cv2
import numpy as np

from sonocue.arrays import Image


def shrink(image: Image, n: int) -> Image:
    """Average cells of n by n pixels."""
    if n == 1:
        return image
    if n in (4, 8):  # OpenCV halves many times faster than it does anything else
        return shrink(shrink(image, 2), n // 2)
    rows, columns = image.shape[0] // n, image.shape[1] // n
    whole = image[: rows * n, : columns * n]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
