"""A compliant robot with the probe on its flange, over the phantom."""

import math

import numpy as np

from sonocue.arrays import Floats
from sonocue.geometry import motion_between, to_matrix
from sonocue.phantom.subject import Subject

_RESPONSE_S = 0.06


class Arm:
    """It is told, and tells, the flange's pose in its own frame, in which the neck is at `bed`."""

    def __init__(
        self, subject: Subject, pose: Floats, bed: Floats, probe_to_flange: Floats
    ) -> None:
        """`pose` is the probe's, in the neck's frame."""
        self._skin, self._bed, self._mounting = subject.skin, bed, probe_to_flange
        self.pose, self.into_jaw_mm = pose, 0.0
        self._settle(pose)

    @property
    def flange(self) -> Floats:
        return np.asarray(self._bed @ self.pose @ np.linalg.inv(self._mounting))

    def move(self, flange: Floats, dt: float) -> None:
        wanted = np.linalg.inv(self._bed) @ flange @ self._mounting
        share = 1 - math.exp(-dt / _RESPONSE_S)
        self._settle(self.pose @ to_matrix(share * motion_between(self.pose, wanted)))
        self.into_jaw_mm /= share  # it pushes by how far it is kept from its target

    def _settle(self, pose: Floats) -> None:
        """Soft tissue gives way to the arm, and the jaw does not."""
        turn = math.degrees(math.atan2(pose[1, 0], pose[0, 0]))
        highest_mm = float(self._skin.highest_mm(np.array([0, 0, turn, 0, 0])))
        self.pose, self.into_jaw_mm = pose.copy(), max(pose[1, 3] - highest_mm, 0.0)
        self.pose[1, 3] -= self.into_jaw_mm
