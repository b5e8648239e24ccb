"""The motion from each frame of a scan to each view, from that scan's poses and labels alone.

A view is a region of poses, and the frames labelled with it sample that region. It is narrow where
the view needs precision and wide where the hand is free. Each frame's goal lies in the middle of
the narrow directions and stays near the frame in the wide ones, so that no cue asks for a motion
that the view does not need and the image could not reveal.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from sonocue.arrays import Floats, Ints
from sonocue.geometry import motion_between

FEWEST_LABELS = 7
# How loosely a goal follows the frame on each axis. It keeps the frame's tilt where it can,
# because a tilt is harder to see than the shift that has the same effect.
_SLACK = np.array([4.0, 4.0, 100.0, 0.7, 0.7, 12.0])
_REACH_SD = np.array([1.0, 1.0, 1.0, 2.0, 2.0, 1.0])


def goal_motions(poses: Floats, labels: Ints, view_count: int) -> Floats:
    """(frame, view, 6), and NaN for a view that the scan has too few labels of."""
    motions = np.full((len(poses), view_count, 6), np.nan, np.float32)
    for view in range(view_count):
        inside = labels == view
        if inside.sum() >= FEWEST_LABELS:
            motions[:, view] = motion_between(poses, _goals(poses, inside))
    return motions


def _goals(poses: Floats, inside: Ints) -> Floats:
    centre = np.eye(4)
    centre[:3, :3] = Rotation.from_matrix(poses[inside, :3, :3]).mean().as_matrix()
    centre[:3, 3] = poses[inside, :3, 3].mean(axis=0)
    local = np.linalg.inv(centre) @ poses
    # With the turn about the beam last, the first two angles give the beam's direction alone.
    angles = Rotation.from_matrix(local[:, :3, :3]).as_euler("XYZ", degrees=True)
    offsets = np.hstack([local[:, :3, 3], angles])

    spread = np.cov(offsets[inside].T)
    reach = _REACH_SD * np.sqrt(spread.diagonal())
    kept = np.clip(offsets, -reach, reach) @ np.linalg.solve(spread + np.diag(_SLACK**2), spread)
    local[:, :3, :3] = Rotation.from_euler("XYZ", kept[:, 3:], degrees=True).as_matrix()
    local[:, :3, 3] = kept[:, :3]
    return centre @ local
