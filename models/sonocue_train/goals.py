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
from sonocue.scans.summary import FEWEST_LABELS

# How loosely a goal follows the frame on each axis. It keeps the frame's tilt where it can,
# because a tilt is harder to see than the shift that has the same effect.
_SLACK = np.array([4.0, 4.0, 100.0, 0.7, 0.7, 12.0])
_FREE_TILT_DEG = 8.0  # a view whose frames vary this much in tilt is taken to allow any

Marks = dict[int, Floats]
"""For each view that a scan has enough labels of, the poses that have them."""


def marks_in(poses: Floats, labels: Ints, view_count: int) -> Marks:
    marks = {view: poses[labels == view] for view in range(view_count)}
    return {view: shown for view, shown in marks.items() if len(shown) >= FEWEST_LABELS}


def goal_motions(poses: Floats, marks: Marks, view_count: int) -> Floats:
    """(frame, view, 6), and NaN for a view that has no marks."""
    motions = np.full((len(poses), view_count, 6), np.nan, np.float32)
    for view, shown in marks.items():
        motions[:, view] = motions_to(shown, poses)
    return motions


def middle(poses: Floats) -> Floats:
    centre = np.eye(4)
    centre[:3, :3] = Rotation.from_matrix(poses[:, :3, :3]).mean().as_matrix()
    centre[:3, 3] = poses[:, :3, 3].mean(axis=0)
    return centre


def motions_to(marks: Floats, poses: Floats) -> Floats:
    """From each pose to its goal, in the view that shows at the poses `marks`."""
    centre = middle(marks)
    local = np.linalg.inv(centre) @ np.concatenate([marks, poses])
    # With the turn about the beam last, the first two angles give the beam's direction alone.
    angles = Rotation.from_matrix(local[:, :3, :3]).as_euler("XYZ", degrees=True)
    offsets = np.hstack([local[:, :3, 3], angles])

    spread = np.cov(offsets[: len(marks)].T)
    reach = np.sqrt(spread.diagonal())
    # Where only a few tilts show the view, as under a low jaw, aim well inside them.
    reach[3:5] *= 2 * np.minimum(reach[3:5] / _FREE_TILT_DEG, 1)
    kept = np.clip(offsets, -reach, reach) @ np.linalg.solve(spread + np.diag(_SLACK**2), spread)
    local[:, :3, :3] = Rotation.from_euler("XYZ", kept[:, 3:], degrees=True).as_matrix()
    local[:, :3, 3] = kept[:, :3]
    return motion_between(poses, centre @ local[len(marks) :])
