"""Has the scanner drawn anything over its image?

A beam is too wide to give anything thin, flat or straight from top to bottom. Each test takes the
image at about a third of a millimetre a pixel, and leaves out its rim, where some scanners keep
their marker and ruler.
"""

import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.guidance.cues import Advice
from sonocue.screen import reasons

_RIM = 16  # parts of the width and depth
_TEXT_MM2 = 3.0
_PANEL_SHARE = 0.04
_EDGE_MM = 12.0
_LINE_MM = 9.0
_COLOUR_MM2 = 3.0
_OFF_TINT = 22  # levels of chroma


def overlay(image: Image, pixel_mm: float) -> Advice | None:
    """What is drawn on this BGR image, if anything."""
    grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
    if has_text(grey, pixel_mm):
        return reasons.MENU
    if _has_colour(_inner(image), pixel_mm):
        return reasons.COLOUR
    if _has_seam(grey):
        return reasons.SPLIT
    if _has_panel(_inner(grey), pixel_mm):
        return reasons.MENU
    labelled = 2 * np.count_nonzero(_strokes(_inner(grey)) > 100) * pixel_mm**2 > _TEXT_MM2
    return reasons.DRAWN if labelled or _has_line(_inner(grey), pixel_mm) else None


def has_text(grey: Image, pixel_mm: float) -> bool:
    """Thin strokes on flat ground. It is quick when there are none."""
    grey, least = _inner(grey), _TEXT_MM2 / pixel_mm**2
    strokes = _strokes(grey)
    if 2 * np.count_nonzero(strokes > 24) < least:
        return False
    near_flat = cv2.dilate(_flat(grey, 3, 5, 5), _brush(round(2 / pixel_mm) | 1, 3))[::2, 2:-2]
    return 2 * int(near_flat[strokes > 30].sum()) >= least or _small_print(grey) >= least


def _strokes(grey: Image) -> Image:
    """How far each pixel of every other row stands out from both sides, whether light or dark."""
    left, middle, right = grey[::2, :-4], grey[::2, 2:-2], grey[::2, 4:]
    light = cv2.subtract(middle, cv2.max(left, right))
    return np.asarray(cv2.max(light, cv2.subtract(cv2.min(left, right), middle)), np.uint8)


def _small_print(grey: Image) -> int:
    """Letters too small to resolve make a grainy bar, with flat rows above and below it."""
    flat = _flat(grey, 1, 9, 4)
    above, below = (cv2.dilate(flat, _brush(5, 1), anchor=(0, end)) > 0 for end in (4, 0))
    bar = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, _brush(7, 1)) > 30
    grainy = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, _brush(1, 3)) > 12
    return int(np.count_nonzero(bar & grainy & above & below & (flat == 0)))


def clutter(grey: Image) -> float:
    """The share of a strip that is not its commonest shade."""
    counts = cv2.calcHist([grey], [0], None, [64], [0, 256]).ravel()
    return float(1 - np.convolve(counts, np.ones(4)).max() / grey.size)


def _has_colour(image: Image, pixel_mm: float) -> bool:
    """A tint gives each grey one colour. Doppler colours only some pixels of that grey."""
    blue, green, red = cv2.split(image)
    if max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red)) < _OFF_TINT:
        return False
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)[::2, ::2].reshape(-1, 3)
    least = _COLOUR_MM2 / (2 * pixel_mm) ** 2
    grey, chroma = np.asarray(pixels[:, 0], np.uint8), pixels[:, 1:] - np.float32(128)
    shade = grey // 16
    counts = np.bincount(shade)
    seen = counts > 0
    greys, *tints = (
        np.bincount(shade, values)[seen] / counts[seen] for values in (grey, *chroma.T)
    )
    off_tint = chroma.T - [np.interp(grey, greys, tint) for tint in tints]
    # Compression smears a strong tint across the greys.
    allowed = _OFF_TINT + 0.7 * np.median(np.hypot(*chroma.T))
    return bool((np.hypot(*off_tint) > allowed).sum() > least)


def _has_seam(grey: Image) -> bool:
    """Two images side by side have a plain gap down the middle, or else a sudden join."""
    width = grey.shape[1]
    part = grey[:, width * 2 // 5 : width * 3 // 5]
    quarter = part.shape[1] // 4
    if not quarter:
        return False
    down, across = (
        np.minimum(change, 40).mean(axis=0)
        for change in (cv2.absdiff(part[1:], part[:-1]), cv2.absdiff(part[:, 2:], part[:, :-2]))
    )
    gap = down[quarter:-quarter].min() + 0.2 < 0.4 * min(
        down[:quarter].mean(), down[-quarter:].mean()
    )
    return bool(gap or across[quarter - 1 : -quarter].max(initial=0) > 3 * (np.median(across) + 1))


def is_narrowed(grey: Image) -> bool:
    """Whether the skin stops short of both sides. Even in air, a linear probe's does not."""
    rows, columns = grey.shape
    skin, rim = grey[2 : rows // 4], columns // 30
    sides = (
        np.ptp(skin[:, a:b].mean(axis=1))
        for a, b in ((rim, 3 * rim + 1), (-3 * rim - 1, -rim or None))
    )
    return bool(max(sides) < 4 and np.ptp(skin[:, columns // 2]) > 30)


def _has_panel(grey: Image, pixel_mm: float) -> bool:
    """A large area of one shade that is not black, or the sharp, upright edge of one."""
    lit = grey[(_flat(grey, 3, 5, 3) > 0) & (grey > int(grey.min()) + 15) & (grey < 250)]
    if np.convolve(np.bincount(lit, minlength=1), [1, 1, 1]).max() > _PANEL_SHARE * grey.size:
        return True
    near, far = cv2.absdiff(grey[:, 3:-1], grey[:, 1:-3]), cv2.absdiff(grey[:, 4:], grey[:, :-4])
    steps = cv2.erode(((near > 8) & (near > far - far // 10)).astype(np.uint8), _brush(5, 1))
    return bool(steps.sum(axis=0).max() * pixel_mm > _EDGE_MM)


def _has_line(grey: Image, pixel_mm: float) -> bool:
    """The side of a colour box, or a Doppler cursor, however it is steered."""
    thin = (cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, _brush(1, 3)) > 16).astype(np.uint8)
    least = round(_LINE_MM / pixel_mm)
    lines = cv2.HoughLinesP(thin, 1, np.pi / 90, least // 2, minLineLength=least, maxLineGap=1)
    ends = np.reshape(() if lines is None else lines, (-1, 4))
    return bool((np.abs(ends[:, 3] - ends[:, 1]) >= least).any())


def _flat(grey: Image, rows: int, columns: int, within: int) -> Image:
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _brush(rows, columns))
    return (spread <= within).astype(np.uint8)


def _inner(image: Image) -> Image:
    rows, columns = image.shape[0] // _RIM + 1, image.shape[1] // _RIM + 1
    return image[rows:-rows, columns:-columns]


def _brush(rows: int, columns: int) -> Image:
    return np.ones((rows, columns), np.uint8)
