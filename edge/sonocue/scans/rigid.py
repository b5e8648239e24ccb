"""Whether what a tracker or a calibration gives is a pose at all."""

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats


def are_rigid(matrices: Floats, within: float) -> NDArray[np.bool_]:
    """Right-handed, with no scale or shear beyond rounding."""
    sane = (np.abs(matrices) < 1e6).all(axis=(1, 2))
    matrices = np.where(sane[:, None, None], matrices, 0)
    turns = matrices[:, :3, :3]
    square = np.abs(turns @ turns.mT - np.eye(3)).max(axis=(1, 2)) < within
    affine = np.abs(matrices[:, 3] - [0, 0, 0, 1]).max(axis=1) < 1e-4
    return np.asarray(square & affine & (np.linalg.det(turns) > 0))
