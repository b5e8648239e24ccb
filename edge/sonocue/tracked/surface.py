"""Points and normals of the skin, in the camera's frame, or the reason to trust none."""

import math

import numpy as np

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.tracked.rgbd import DepthFrame

RANGE_MM = (150.0, 2000.0)
PATCH_MM = 15.0  # the radius of the neighbourhood that gives the normal
_SEARCH_MM = 30.0  # how far the skin may be from a target
_LANDMARK_RADIANS = 0.025  # 11 mm, from 45 cm away
_EDGE_MM = 30.0
_LEAST_POINTS = 12
_LEAST_COVER, _MOST_LOPSIDED_MM = 0.6, 3.0
_MOST_ROUGH_MM, _MOST_BEND_DEG, _MOST_SLANT_DEG = 2.5, 15.0, 65.0

_HOLE = (
    "The depth has a hole or an edge where the probe would go: wipe off any gel, clear hair and "
    "clothing, and take the picture again with that skin in the middle."
)


def lift(frame: DepthFrame, pixel: Floats, name: str) -> Floats:
    """The point on the skin that a pixel shows. The nearest depths stand in for a small hole."""
    lens = frame.intrinsics
    if not (0 <= pixel[0] <= lens.width - 1 and 0 <= pixel[1] <= lens.height - 1):
        raise InputError(
            f"{name} is outside the {lens.width}x{lens.height} picture: mark it again."
        )
    points, _ = frame.points_about(pixel, _LANDMARK_RADIANS, across=30)
    if len(points) < _LEAST_POINTS:
        raise InputError(f"{name} has no depth near it: take the picture again.")
    nearest = np.linalg.norm(lens.pixels(points) - pixel, axis=1).argsort()
    near_mm, depth_mm, far_mm = np.percentile(
        points[nearest[: max(_LEAST_POINTS, len(points) // 10)], 2], [10, 50, 90]
    )
    if not RANGE_MM[0] <= depth_mm <= RANGE_MM[1]:
        raise InputError(
            f"{name} is {depth_mm:.5g} mm from the camera, outside {RANGE_MM[0]:.0f} to "
            f"{RANGE_MM[1]:.0f}: check depth_unit_mm in the intrinsics."
        )
    if far_mm - near_mm > _EDGE_MM:
        raise InputError(f"{name} is on an edge in the depth: mark it further onto the skin.")
    return np.asarray(lens.rays(*pixel) * depth_mm)


def nearest_skin(frame: DepthFrame, target: Floats) -> tuple[Floats, Floats]:
    """The point of the surface nearest to a target, and the normal there, pointing inwards."""
    if target[2] < RANGE_MM[0] / 2:
        raise InputError("The rule's target is not in front of the camera: check the landmarks.")
    pixel = frame.intrinsics.pixels(target)
    points, solid_angle = frame.points_about(pixel, (_SEARCH_MM + PATCH_MM) / target[2], across=90)
    distances = np.linalg.norm(points - target, axis=1)
    if np.count_nonzero(distances < _SEARCH_MM) < _LEAST_POINTS:
        raise InputError(_HOLE)
    # The very nearest point is whichever noise threw furthest, so settle on the fitted surface.
    point = points[np.argpartition(distances, _LEAST_POINTS - 1)[:_LEAST_POINTS]].mean(axis=0)
    for _ in range(4):
        patch = points[np.linalg.norm(points - point, axis=1) < PATCH_MM]
        centre, axes = _principal(patch)
        normal = axes[0]
        point = target + normal * (normal @ (centre - target))

    facing = normal @ point / np.linalg.norm(point)
    if facing < math.cos(math.radians(_MOST_SLANT_DEG)):
        raise InputError("The camera sees that skin almost edge-on: move it round to face it.")
    area_mm2 = len(patch) * solid_angle * point[2] ** 3 / (normal @ point)
    lopsided = np.linalg.norm(centre - point) > _MOST_LOPSIDED_MM
    if lopsided or area_mm2 < _LEAST_COVER * math.pi * PATCH_MM**2:
        raise InputError(_HOLE)
    _require_smooth(patch, centre, axes)
    return point, normal


def _principal(points: Floats) -> tuple[Floats, Floats]:
    """The mean, and the principal axes as rows. The first, the normal, faces from the camera."""
    if len(points) < _LEAST_POINTS:
        raise InputError(_HOLE)
    centre = points.mean(axis=0)
    axes = np.linalg.eigh(np.cov(points.T)).eigenvectors.T
    return centre, axes * math.copysign(1, axes[0] @ centre)


def _require_smooth(patch: Floats, centre: Floats, axes: Floats) -> None:
    """A low step, such as a collar, tilts the whole patch while each side of it lies flat."""
    height, u, v = axes @ (patch - centre).T
    halves = (patch[sign * across > 0] for across in (u, v, u + v, u - v) for sign in (1, -1))
    agreement = min(_principal(half)[1][0] @ axes[0] for half in halves)
    if height.std() > _MOST_ROUGH_MM or agreement < math.cos(math.radians(_MOST_BEND_DEG)):
        raise InputError(
            "The depth is not smooth where the probe would go: clear hair and clothing, or bring "
            "the camera nearer, and take the picture again."
        )
