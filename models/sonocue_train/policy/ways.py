"""What a scan demonstrates from each of its frames, by its own poses and labels alone.

A hand that hunts for a view does not show the way there as it goes, but has shown it by the end.
So each frame's chunk leads to where the hand found the view, along the skin that it travelled on.
"""

import math

import numpy as np
from numpy.polynomial import polynomial

from sonocue.arrays import Floats, Ints
from sonocue.geometry import length_mm, motion_between
from sonocue_train.goals import middle

_DEGREES = (3, 3)
_SPAN_MM = 40.0
_MOST_WINDING = 1.5  # of a sweep: its length over the distance between its ends
_LEAST_SWEEP_MM, _STRIDE_MM = 10.0, 4.0
_HALF_PROBE_MM = 19.0
_AHEAD_MM = 12.0
_ASIDE_MM = 4.0  # further from a sweep's path than this, getting back to it comes first


def skin_planes(poses: Floats) -> Floats:
    """For each frame, the plane at which the hand usually pressed, in that frame: its z, and its
    slope along x and along y."""
    local = np.linalg.inv(middle(poses)) @ poses
    (x, y), z = local[:, :2, 3].T / _SPAN_MM, local[:, 2, 3]
    terms = polynomial.polyvander2d(x, y, _DEGREES)
    fitted = np.linalg.solve(terms.T @ terms + 1e-3 * np.eye(terms.shape[1]), terms.T @ z)
    surface = fitted.reshape(np.add(_DEGREES, 1))
    slopes = [polynomial.polyval2d(x, y, polynomial.polyder(surface, axis=n)) for n in (0, 1)]
    normals = np.column_stack([*(-slope / _SPAN_MM for slope in slopes), np.ones(len(z))])
    normals = np.vecmat(normals, local[:, :3, :3])
    planes = np.column_stack([terms @ fitted - z, -normals[:, :2]])
    return np.asarray(planes / np.maximum(normals[:, 2:], 0.3))


def sweep_in(poses: Floats, labels: Ints, takes: Ints, start: int, end: int) -> Floats | None:
    """The poses of the longest direct run from one view to the other, if there is one."""
    travelled_mm = _travelled_mm(poses)
    starts, best, best_mm = np.flatnonzero(labels == start), None, _LEAST_SWEEP_MM
    for last in np.flatnonzero((labels[1:] == end) & (labels[:-1] != end)) + 1:
        firsts = starts[(starts < last) & (takes[starts] == takes[last])]
        apart_mm = np.linalg.norm(poses[firsts, :3, 3] - poses[last, :3, 3], axis=1)
        apart_mm *= travelled_mm[last] - travelled_mm[firsts] <= _MOST_WINDING * apart_mm
        if apart_mm.max(initial=0) > best_mm:
            best, best_mm = poses[firsts[apart_mm.argmax()] : last + 1], apart_mm.max()
    return best


def along(path: Floats, poses: Floats, to_end: Floats) -> Floats:
    """From each pose to a point further along the path, or at last by `to_end` to its view."""
    course = path[-1, :3, 3] - path[0, :3, 3]
    course /= np.linalg.norm(course)
    places_mm, here_mm = path[:, :3, 3] @ course, poses[:, :3, 3] @ course

    def towards(at_mm: Floats) -> Floats:
        return motion_between(poses, path[np.abs(places_mm - at_mm[:, None]).argmin(axis=1)])

    rejoin = towards(here_mm)
    onward = np.vecmat(course, poses[:, :3, :3])
    rejoin[:, :3] -= np.vecdot(rejoin[:, :3], onward)[:, None] * onward
    rejoin[:, 3:5] = 0  # any tilt will do
    ahead_mm = here_mm + _AHEAD_MM / (1 + (length_mm(rejoin) / _ASIDE_MM) ** 4)
    return np.where((ahead_mm >= places_mm[-1])[:, None], to_end, towards(ahead_mm))


def _travelled_mm(poses: Floats) -> Floats:
    """In strides, because a slow hand's tremor adds up to more than its journey."""
    points = np.hstack([poses[:, :3, 3], _HALF_PROBE_MM * poses[:, :3, 0]]).tolist()
    travelled_mm, last = np.zeros(len(points)), points[0]
    for row, point in enumerate(points):
        if (stride_mm := math.dist(last, point)) >= _STRIDE_MM:
            travelled_mm[row], last = stride_mm, point
    return travelled_mm.cumsum()
