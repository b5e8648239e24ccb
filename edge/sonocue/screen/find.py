"""Where on a screen is the ultrasound image?

Tissue is the one large thing on a screen that is rough all over: text has flat ground between its
lines, and banners and panels are flat. A linear probe's image is then bounded at the sides by its
near field, which is bright across the whole array.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats, Image
from sonocue.screen.box import Box
from sonocue.screen.edges import Found, Shape, bounded, under_banner
from sonocue.screen.shrink import shrink

_SURVEY_ROWS = 240  # at least
_LEAST_SHARE = 0.01  # of the screen, for a patch of tissue
_NARROWEST = 0.15  # of the screen, for an image
_NEAR_FIELD = 0.2  # of the image's width


def patches(mask: NDArray[np.generic]) -> list[Box]:
    """The box round each connected part."""
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2]
    return [Box(*row[:4]) for row in stats[1:].tolist()]


def find_image(screen: Image) -> Found | None:
    """None if nothing on this grey screen looks like ultrasound."""
    height, width = screen.shape
    tissue = _tissue(screen)
    if not tissue:
        return None
    largest = max(tissue, key=lambda box: box.area)
    if _has_trace(tissue, largest, height):
        return Found(Shape.DUPLEX, largest)
    # A vessel in long axis cuts the tissue in two.
    top = min(box.top for box in tissue if _in_line(box, largest))
    seed = Box.between(largest.left, top, largest.right, largest.bottom)
    if seed.width > 0.88 * width and top < height // 50:  # someone has cropped it already
        return Found(Shape.LINEAR, under_banner(screen), bottom_seen=True)

    rough = _roughness(screen, seed)
    if _is_pair(_runs(rough > 0.25)):
        return Found(Shape.SPLIT, seed)
    if not (runs := _runs(rough > 0.06)):
        return None
    left, right = max(runs, key=lambda run: min(run[1], seed.right) - max(run[0], seed.left))
    return bounded(screen, Box.between(left, top, right, seed.bottom))


def _tissue(screen: Image) -> list[Box]:
    n = max(len(screen) // _SURVEY_ROWS, 1)
    small = shrink(screen, n)
    rough = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    noise = min(int(np.percentile(rough, 15)), 4)
    # Between strokes and lines, text comes back to its ground exactly. Tissue does not.
    side = len(small) // 20 | 1
    ground = cv2.erode(small, np.ones((side, side), np.uint8))
    textured = (rough > noise + 1) & (small > ground + np.int16(noise // 2))
    dense = cv2.blur(textured.astype(np.float32), (side, side)) > 0.8
    solid = cv2.morphologyEx(dense.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    grown = (box.grown(0.3 * side, (small.shape[1], len(small))) for box in patches(solid))
    return [box.scaled(n, n) for box in grown if box.area > _LEAST_SHARE * small.size]


def _has_trace(tissue: list[Box], largest: Box, height: int) -> bool:
    """A short image, with something as rough beneath it that runs on past its sides."""
    large = [box for box in tissue if box.area > largest.area / 4 and box.height > height / 12]
    image = min(large, key=lambda box: box.top, default=largest)
    trace = [box for box in large if image.bottom <= box.top < 0.8 * height]
    if not trace or image.height > height / 2:
        return False
    left, right = min(box.left for box in trace), max(box.right for box in trace)
    return max(image.left - left, 0) + max(right - image.right, 0) > 0.3 * image.width


def _in_line(box: Box, largest: Box) -> bool:
    slack = 0.25 * largest.width
    return abs(box.left - largest.left) < slack and abs(box.right - largest.right) < slack


def _roughness(screen: Image, seed: Box) -> Floats:
    """Of each column from row to row, near the skin or over the whole way. The seed's is 1."""
    step = max(len(screen) // 180, 1)  # coarse enough to average out the ringing of a JPEG
    rows = cv2.blur(screen[seed.top : seed.bottom].astype(np.float32), (1, step))[::step]
    change = np.abs(np.diff(rows, axis=0))
    share = np.zeros(screen.shape[1])
    for band, percent in ((change[: round(_NEAR_FIELD * seed.width / step)], 60), (change, 70)):
        rough = np.percentile(band, percent, axis=0)
        inside, noise = np.median(rough[seed.left : seed.right]), np.percentile(rough, 5)
        share = np.maximum(share, (rough - min(1.5 * noise, 0.5 * inside)) / (inside + 0.01))
    return share


def _is_pair(runs: list[tuple[int, int]]) -> bool:
    widths = [right - left for left, right in runs]
    return len(widths) > 1 and min(widths) > 0.9 * max(widths)


def _runs(active: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)
    return [
        (left, right) for left, right in edges.tolist() if right - left > _NARROWEST * len(active)
    ]
