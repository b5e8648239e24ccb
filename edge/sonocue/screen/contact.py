"""Is the probe on the skin?"""

import cv2

from sonocue.arrays import Image
from sonocue.encoder.preprocess import Canvas

_RINGING_MM = 9.0  # a probe in air shows bands down to about here, then only noise
_TISSUE_MM = 24.0
_LEAST_STRUCTURE = 1.0  # grey levels


def in_contact(image: Image, canvas: Canvas) -> bool:
    """Tissue has structure that survives averaging. Noise does not."""
    band = image[round(_RINGING_MM / canvas.pixel_mm) : round(_TISSUE_MM / canvas.pixel_mm)]
    margin = band.shape[1] // 6  # a narrow probe leaves the canvas's edges black
    coarse = cv2.blur(band[:, margin:-margin], (9, 3))
    return bool(cv2.meanStdDev(coarse)[1].item() > _LEAST_STRUCTURE)
