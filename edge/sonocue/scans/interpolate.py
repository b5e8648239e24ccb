"""A tracker's poses, at the times of the video's frames."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from sonocue.arrays import Floats

_SAME_S = 1e-6  # times this close differ only by rounding


def poses_at(
    times_s: Floats, pose_times_s: Floats, poses: Floats, longest_gap_s: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each time's pose, and whether it is valid; one that is not holds the identity.

    The poses must be rigid and their times must rise. Nothing is extrapolated, and no gap longer
    than `longest_gap_s` is bridged.
    """
    found = np.tile(np.eye(4), (len(times_s), 1, 1))
    if not len(pose_times_s):
        return found, np.zeros(len(times_s), np.bool_)
    known_s = np.concatenate([[-np.inf], pose_times_s, [np.inf]])
    before_s = known_s[np.searchsorted(pose_times_s, times_s + _SAME_S)]
    after_s = known_s[np.searchsorted(pose_times_s, times_s - _SAME_S) + 1]
    valid = after_s - before_s <= longest_gap_s + _SAME_S
    if len(pose_times_s) == 1:
        found[valid] = poses[0]
    elif valid.any():
        at_s = np.clip(times_s[valid], pose_times_s[0], pose_times_s[-1])
        turns = Slerp(pose_times_s, Rotation.from_matrix(poses[:, :3, :3]))
        found[valid, :3, :3] = turns(at_s).as_matrix()
        for axis in range(3):
            found[valid, axis, 3] = np.interp(at_s, pose_times_s, poses[:, axis, 3])
    return found, valid
