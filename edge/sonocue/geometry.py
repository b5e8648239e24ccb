"""Poses and motions in the probe frame.

The origin is the centre of the probe face; +x runs towards the marker, +z into the patient and
+y = z cross x. A pose is a 4x4 probe-to-reference matrix. A motion is six numbers in the frame of
the pose it starts from: millimetres along x, y and z, then a rotation vector in degrees. Every
function takes one pose or motion, or a stack of them.
"""

import numpy as np

from sonocue.arrays import Floats

DEGREES_PER_MM = 3.0
KNEE_MM = 2.0
COMMON_SCALE = np.array([1.0] * 3 + [1 / DEGREES_PER_MM] * 3)
"""Multiplies a motion so that its shifts and turns can be compared."""
_SQUARED_SCALE = COMMON_SCALE**2


def to_matrix(motion: Floats) -> Floats:
    from scipy.spatial.transform import Rotation  # here: guidance from video needs no poses

    matrix = np.zeros((*motion.shape[:-1], 4, 4))
    rotation = Rotation.from_rotvec(np.array(motion[..., 3:], float).reshape(-1, 3), degrees=True)
    matrix[..., :3, :3] = rotation.as_matrix().reshape(*motion.shape[:-1], 3, 3)
    matrix[..., :3, 3] = motion[..., :3]
    matrix[..., 3, 3] = 1.0
    return matrix


def to_motion(matrix: Floats) -> Floats:
    from scipy.spatial.transform import Rotation

    turn = Rotation.from_matrix(matrix[..., :3, :3].reshape(-1, 3, 3)).as_rotvec(degrees=True)
    return np.concatenate([matrix[..., :3, 3], turn.reshape(*matrix.shape[:-2], 3)], axis=-1)


def motion_between(start: Floats, end: Floats) -> Floats:
    return to_motion(np.linalg.inv(start) @ end)


def length_mm(motion: Floats) -> Floats:
    """A motion's size, with turns counted as shifts."""
    return np.asarray(np.sqrt(np.square(motion, dtype=float) @ _SQUARED_SCALE))


def distance_mm(start: Floats, end: Floats) -> Floats:
    """Between poses, with turns counted as shifts."""
    return length_mm(motion_between(start, end))


def travel_mm(poses: Floats) -> Floats:
    """How far a path has come at each of its poses, from 0 at the first."""
    return np.cumsum([0, *distance_mm(poses[:-1], poses[1:])])


def compress(motion: Floats) -> Floats:
    """A scale on which estimates err about equally: linear when small, logarithmic when large."""
    return np.asarray(np.arcsinh(motion * (COMMON_SCALE / KNEE_MM)))


def expand(compressed: Floats) -> Floats:
    return np.asarray(np.sinh(compressed) * (KNEE_MM / COMMON_SCALE))
