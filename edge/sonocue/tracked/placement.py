"""From landmarks in an RGB-D frame to the pose at which a task starts.

This is the placement module of the anatomy-anchored policy (section III-C).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from sonocue.arrays import Floats
from sonocue.errors import InputError, require_one_of
from sonocue.geometry import to_matrix
from sonocue.tracked.rgbd import DepthFrame
from sonocue.tracked.rules import Rules
from sonocue.tracked.surface import lift, nearest_skin

type Pixels = Mapping[str, tuple[float, float]]  # each landmark's column and row


@dataclass(frozen=True)
class Placer:
    rules: Rules
    side: str
    task: str

    def __post_init__(self) -> None:
        require_one_of("side", self.side, self.rules.sides)
        require_one_of("task", self.task, self.rules.tasks)

    def pose(self, frame: DepthFrame, pixels: Pixels) -> Floats:
        """The probe just touching the skin, in the tracker's frame or else the camera's."""
        in_camera, to_tracker = self.in_camera(frame, pixels), frame.intrinsics.camera_to_tracker
        return np.array(to_tracker) @ in_camera if to_tracker else in_camera

    def in_camera(self, frame: DepthFrame, pixels: Pixels) -> Floats:
        rules, rule = self.rules, self.rules.tasks[self.task]
        # Blending in space and not in the picture keeps perspective out of the result.
        points = self._lifted(frame, pixels)
        start, end = (points[name] for name in rules.axis)
        axis = (end - start) / np.linalg.norm(end - start)
        target = sum((w * points[name] for name, w in rule.between.items()), rule.along_mm * axis)
        point, normal = nearest_skin(frame, target)

        x = np.cross(axis, normal)
        if np.linalg.norm(x) < 0.5:
            raise InputError("The landmarks do not run along the skin: mark them again.")
        x /= np.linalg.norm(x)
        if rules.beside and (points[rules.beside] - start) @ x * rules.sides[self.side] <= 0:
            raise InputError(
                f"These landmarks are not those of the {self.side} side: check the side, their "
                "order, and that the picture is not mirrored."
            )
        pose = np.eye(4)
        pose[:3] = np.column_stack([x, np.cross(normal, x), normal, point])
        return pose @ to_matrix(np.array([0, 0, 0, 0, 0, rule.turn_deg]))

    def _lifted(self, frame: DepthFrame, pixels: Pixels) -> dict[str, Floats]:
        titles = {name: landmark.title for name, landmark in self.rules.landmarks.items()}
        if pixels.keys() != titles.keys():
            raise InputError(f"Give these landmarks, and no others: {', '.join(titles)}.")
        points = {name: lift(frame, np.array(pixels[name], float), titles[name]) for name in titles}
        least, most = self.rules.apart_mm
        for one, other in combinations(points, 2):
            if not least <= (apart_mm := np.linalg.norm(points[one] - points[other])) <= most:
                raise InputError(
                    f"{titles[one]} and {titles[other]} are {apart_mm:.0f} mm apart, outside "
                    f"{least:.0f} to {most:.0f}: check where they are marked, and the intrinsics."
                )
        return points
