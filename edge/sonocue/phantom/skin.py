"""The neck's surface, and where a probe can lie on it.

The neck's frame has its origin on the skin over the carotid, level with the flow divider: x runs
to the patient's right, y to the head and z into the neck. Anatomy is drawn for a right neck, where
x is lateral, and mirrored for a left one.

A placement is five numbers: `around` and `along` (the x and y of the point of contact, in
millimetres), then `turn`, `fan` and `rock` (degrees about z, x and y, from square on the skin in
short axis). Every function takes one placement or a stack of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from sonocue.arrays import Floats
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
        around, along = placement[..., AROUND], placement[..., ALONG]
        curve = np.where(around * self.lateral > 0, self.curve_lateral, self.curve_medial)
        hollow = along - HOLLOW_LEVEL_MM
        height = curve * around**2 - self.curve_along * hollow**2
        slopes = np.stack([2 * curve * around, -2 * self.curve_along * hollow], axis=-1)
        lean = np.arctan(slopes.reshape(-1, 2)) * [-1, 1]
        square = Rotation.from_euler("YX", lean).as_matrix().reshape(*around.shape, 3, 3)
        pose = np.zeros((*around.shape, 4, 4))
        pose[..., :3, :3] = square @ _grip(placement).as_matrix().reshape(square.shape)
        contact = np.stack([around, along, height], axis=-1)
        pose[..., :3, 3] = contact + self.indent_mm * square[..., 2]
        pose[..., 3, 3] = 1.0
        return pose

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
        grip = _grip(placement)
        shift = grip.apply([motion[0], motion[1], 0.0])[0, :2]
        curve = self.curve_lateral if placement[AROUND] * self.lateral > 0 else self.curve_medial
        shift[0] /= np.hypot(1.0, 2 * curve * placement[AROUND])
        angles = (grip * Rotation.from_rotvec(motion[3:], degrees=True)).as_euler("ZXY", True)
        return self.confined(np.concatenate([placement[:2] + shift, angles[0]]))

    def travel(self, start: Floats, end: Floats) -> Floats:
        """The motion that a hand must make, leaving out the tilt that the skin itself supplies."""
        motion = motion_between(self.pose(start), self.pose(end))
        turn = (_grip(start).inv() * _grip(end)).as_rotvec(degrees=True)
        motion[..., 3:] = turn.reshape(motion[..., 3:].shape)
        motion[..., 2] = 0.0
        return motion


def _grip(placement: Floats) -> Rotation:
    return Rotation.from_euler("ZXY", placement[..., TURN:].reshape(-1, 3), degrees=True)
