"""Whether a sweep kept the artery in the image, by geometry alone."""

import numpy as np

from sonocue.arrays import Floats
from sonocue.phantom.carotid import LEVELS_MM
from sonocue.phantom.subject import Subject

_END_MM = -8.0  # where the bulb's view begins
_MARGIN_MM = 3.0  # from the artery's centre to the image's edge


def visible_share(subject: Subject, poses: Floats) -> float:
    """Of the artery from the first pose's level up to the bulb, in millimetre steps.

    A step counts by the share of its frames that show the artery, and for nothing if it has none.
    """
    trunk, (width_mm, depth_mm) = subject.centrelines[0], subject.size_mm
    seen = (trunk - poses[:, None, :3, 3]) @ poses[:, :3, :3]
    cuts = np.abs(seen[..., 1]).argmin(axis=1)
    levels_mm, (x, _, z) = LEVELS_MM[cuts], seen[np.arange(len(poses)), cuts].T
    shown = (np.abs(x) <= width_mm / 2 - _MARGIN_MM) & (z <= depth_mm - _MARGIN_MM)
    shown &= poses[:, 2, 3] > subject.skin.height_mm(poses[:, 0, 3], poses[:, 1, 3])
    steps_mm = np.arange(min(levels_mm[0], _END_MM - 1), _END_MM)
    within = np.abs(levels_mm - steps_mm[:, None]) <= 0.5
    return float(np.mean((within & shown).sum(axis=1) / within.sum(axis=1).clip(min=1)))
