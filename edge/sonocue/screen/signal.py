"""Is this a scanner's screen at all? A grabber with no signal keeps sending frames."""

import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.guidance.cues import Advice
from sonocue.screen import reasons
from sonocue.screen.shrink import shrink

_ROWS = 100  # at least
_FLAT = 10  # grey levels, from least to most


def no_signal(screen: Image) -> Advice | None:
    """What this whole screen, in BGR, shows in place of a scanner's picture."""
    small = shrink(screen, max(len(screen) // _ROWS, 1))
    grey, red, blue = cv2.split(cv2.cvtColor(small, cv2.COLOR_BGR2YCrCb))
    if np.ptp(small, axis=(0, 1)).max() <= _FLAT:
        return reasons.BLACK if small.mean() < 3 else reasons.BLANK
    # With luma read as chroma, dark is green and bright is magenta.
    if (((red < 100) & (blue < 100)) | ((red > 156) & (blue > 156))).mean() > 0.45:
        return reasons.SCRAMBLED
    if _has_bars(small[: len(small) // 2]):
        return reasons.BARS
    # A scanner has something at the top of its screen, and something well below it.
    rows = np.flatnonzero((np.abs(grey - np.median(grey)) > 2 * _FLAT).any(axis=1)) / len(grey)
    if rows.size and rows[0] > 0.15 and rows[-1] - rows[0] < 0.5:
        return reasons.CARD
    return None


def _has_bars(top: Image) -> bool:
    upright = np.ptp(top, axis=0).max(axis=1) <= 2 * _FLAT
    steps = np.abs(np.diff(top.mean(axis=0)[::2], axis=0)).max(axis=1) > 2 * _FLAT
    return bool(upright.mean() > 0.85 and steps.sum() >= 4)
