"""What differs when the same person comes back: gain, speckle, and how the head lies.

The artery is the frame of reference, so it stays, and the tissue over and under it slides.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from sonocue.phantom.subject import Subject
from sonocue.phantom.tubes import BREATH, PULSE, SLIDE

GAIN_DB = 4.0
SLIDE_MM = (2.25, 2.0)  # at the skin: across as the head turns, and along as it nods
DEEP_SLIDE_MM = 1.5  # each way, from `_DEEP_MM` under the artery
VEIN_SHARE = 0.25
PRESSURE_MM = 0.7
_SHEATH_MM = 5.0  # what lies this close to the artery moves with it
_DEEP_MM = 20.0


def another_visit(subject: Subject, rng: np.random.Generator) -> Subject:
    """Each change is drawn evenly, up to the limits above in either direction."""
    anatomy, scanner, later = subject.anatomy, subject.scanner, copy(subject)
    gain, vein, pressure = rng.uniform(-1, 1, 3)
    sections, forms, coats = (table.copy() for table in anatomy.tubes)

    artery_mm = anatomy.artery_depth_mm + subject.skin.indent_mm
    depths_mm = np.median(sections[..., 1], axis=1)
    over = np.interp(depths_mm, [0, artery_mm - _SHEATH_MM], [1, 0])
    under = np.interp(depths_mm - artery_mm, [_SHEATH_MM, _DEEP_MM], [0, 1])
    slides = np.outer(over, SLIDE_MM * rng.uniform(-1, 1, 2))
    slides += np.outer(under, DEEP_SLIDE_MM * rng.uniform(-1, 1, 2))
    forms[:, SLIDE] = slides * (forms[:, PULSE, None] == 0)
    sections[forms[:, BREATH] > 0, :, 2:4] *= 1 + VEIN_SHARE * vein

    later.skin = replace(subject.skin, indent_mm=subject.skin.indent_mm + PRESSURE_MM * pressure)
    later.anatomy = replace(anatomy, skin=later.skin, tubes=(sections, forms, coats))
    later.scanner = replace(scanner, white_db=scanner.white_db + GAIN_DB * gain)
    later.speckle_grain = rng.uniform(0, 64)
    return later
