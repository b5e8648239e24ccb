"""The neck's surface, and where a probe can lie on it.

The neck's frame has its origin on the skin over the carotid, level with the flow divider: x runs
to the patient's right, y to the head and z into the neck. Anatomy is drawn for a right neck, where
x is lateral, and mirrored for a left one.

A placement is five numbers: `around` and `along` (the x and y of the point of contact, in
millimetres), then `turn`, `fan` and `rock` (degrees about z, x and y, from square on the skin in
short axis). Every function takes one placement or a stack of them.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sonocue.arrays import Floats, kernel
from sonocue.geometry import motion_between

AROUND, ALONG, TURN, FAN, ROCK = range(5)
HOLLOW_LEVEL_MM = -20.0
_REACH_MM = (45.0, 85.0)  # beyond these, the probe would be off the neck


@dataclass(frozen=True)
class Skin:
    lateral: float  # +1 on a right neck and -1 on a left: the sign of x away from the midline
    curve_medial: float  # each curve is half the curvature, per millimetre
    curve_lateral: float
    curve_along: float
    indent_mm: float
    jaw_mm: float
    probe_length_mm: float

    def pose(self, placement: Floats) -> Floats:
        rows = np.ascontiguousarray(placement, float).reshape(-1, 5)
        poses = _poses(rows, self._curve(rows[:, AROUND]), self.curve_along, self.indent_mm)
        return poses.reshape(*placement.shape[:-1], 4, 4)

    def placement(self, pose: Floats) -> Floats:
        """Where a hand would have the probe, to be at about this pose."""
        square = self.pose(np.array([*pose[:2, 3], 0, 0, 0]))
        contact = pose[:3, 3] - self.indent_mm * square[:3, 2]
        return self.confined(np.array([*contact[:2], *_angles(square[:3, :3].T @ pose[:3, :3])]))

    def height_mm(self, x: Floats, y: Floats) -> Floats:
        """The z of the skin, where nothing presses on it."""
        return self._curve(x) * x**2 - self.curve_along * (y - HOLLOW_LEVEL_MM) ** 2

    def inward(self, x: Floats, y: Floats) -> Floats:
        slopes = -2 * self._curve(x) * x, 2 * self.curve_along * (y - HOLLOW_LEVEL_MM)
        normal = np.stack([*slopes, np.ones_like(x)], axis=-1)
        return np.asarray(normal / np.linalg.norm(normal, axis=-1, keepdims=True))

    def highest_mm(self, placement: Floats) -> Floats:
        """How far up the neck the probe can go before its housing meets the jaw."""
        turn = np.radians(placement[..., TURN])
        reach = np.hypot(self.probe_length_mm / 2 * np.sin(turn), 6.0 * np.cos(turn))
        return np.asarray(self.jaw_mm - reach)

    def confined(self, placement: Floats) -> Floats:
        """The placement, once the jaw and the edges of the neck have pushed the probe back."""
        confined = placement.copy()
        confined[..., AROUND] = np.clip(placement[..., AROUND], -_REACH_MM[0], _REACH_MM[0])
        confined[..., ALONG] = np.clip(
            placement[..., ALONG], -_REACH_MM[1], self.highest_mm(placement)
        )
        return confined

    def moved(self, placement: Floats, motion: Floats) -> Floats:
        """One placement after a small motion, pivoting on the face and following the skin."""
        grip = _grip(*placement[TURN:])
        shift = grip[:2, :2] @ motion[:2]
        shift[0] /= math.hypot(1.0, 2 * self._curve(placement[AROUND]) * placement[AROUND])
        angles = _angles(grip @ cv2.Rodrigues(np.radians(motion[3:]))[0])
        return self.confined(np.concatenate([placement[:2] + shift, angles]))

    def travel(self, start: Floats, end: Floats) -> Floats:
        """The motion that a hand must make, leaving out the tilt that the skin itself supplies."""
        motion = motion_between(self.pose(start), self.pose(end))
        flat = replace(self, curve_medial=0.0, curve_lateral=0.0, curve_along=0.0)
        motion[..., 3:] = motion_between(flat.pose(start), flat.pose(end))[..., 3:]
        motion[..., 2] = 0.0
        return motion

    def _curve(self, around: Floats) -> Floats:
        return np.where(around * self.lateral > 0, self.curve_lateral, self.curve_medial)


def _angles(grip: Floats) -> Floats:
    (_, xy, _), (_, yy, _), (zx, zy, zz) = grip
    return np.degrees([math.atan2(-xy, yy), math.asin(zy), math.atan2(-zx, zz)])


# A simulated hand needs these for every frame, and SciPy would take longer than the rendering.
@kernel
def _poses(placements: Floats, curves: Floats, curve_along: float, indent_mm: float) -> Floats:
    poses = np.zeros((len(placements), 4, 4))
    for n, (around, along, turn, fan, rock) in enumerate(placements):
        hollow = along - HOLLOW_LEVEL_MM
        across, up = math.atan(2 * curves[n] * around), math.atan(2 * curve_along * hollow)
        square = _about(1, -across) @ _about(0, -up)
        contact = np.array([around, along, curves[n] * around**2 - curve_along * hollow**2])
        poses[n, :3, :3] = square @ _grip(turn, fan, rock)
        poses[n, :3, 3] = contact + indent_mm * square[:, 2]
        poses[n, 3, 3] = 1.0
    return poses


@kernel
def _grip(turn: float, fan: float, rock: float) -> Floats:
    return (
        _about(2, math.radians(turn)) @ _about(0, math.radians(fan)) @ _about(1, math.radians(rock))
    )


@kernel
def _about(axis: int, radians: float) -> Floats:
    matrix, i, j = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    matrix[i, i] = matrix[j, j] = math.cos(radians)
    matrix[i, j], matrix[j, i] = -math.sin(radians), math.sin(radians)
    return matrix
