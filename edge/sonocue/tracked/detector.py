"""Proposes landmarks with MediaPipe's pose model (BlazePose), run by LiteRT.

The mediapipe package is left out because it reports its use over the network.
"""

import math
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from sonocue.arrays import Floats, Image
from sonocue.encoder.litert import without_greeting
from sonocue.errors import InputError, one_line
from sonocue.tracked.placement import Pixels
from sonocue.tracked.rules import POSE_POINTS, Rules

type Network = Callable[[Floats], list[Floats]]

_MOST_BYTES = 100 << 20
_FIND_PX, _LOCATE_PX = 224, 256
_MARGIN = 1.25
# The first network answers from each cell of three grids, several times over.
_ANCHORS = np.vstack(
    [
        np.repeat(np.indices((_FIND_PX // stride,) * 2).reshape(2, -1)[::-1].T + 0.5, count, 0)
        * stride
        for stride, count in ((8, 2), (16, 2), (32, 6))
    ]
)


@dataclass(frozen=True)
class Detector:
    find: Network  # where a body is, and which way up
    locate: Network  # its points, in an upright square about it

    @classmethod
    def open(cls, path: Path) -> Detector:
        anchors = len(_ANCHORS)
        try:
            with zipfile.ZipFile(path) as task:
                return cls(
                    _network(task, "pose_detector", _FIND_PX, [12 * anchors, anchors]),
                    _network(task, "pose_landmarks_detector", _LOCATE_PX, [5 * 39, 1]),
                )
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{path} is not MediaPipe's pose landmarker ({one_line(error)}): name a file such "
                "as pose_landmarker_full.task."
            ) from error

    def propose(self, picture: Image, rules: Rules, side: str) -> Pixels:
        """Those landmarks that the rules blend from points which the model sees."""
        points, proposed = self.points(picture), {}
        for name, landmark in rules.landmarks.items():
            if blend := landmark.detected.get(side):
                column, row = np.average(points[list(blend)], 0, list(blend.values())).tolist()
                if 0 <= column <= picture.shape[1] - 1 and 0 <= row <= picture.shape[0] - 1:
                    proposed[name] = round(column, 1), round(row, 1)
        return proposed

    def points(self, picture: Image) -> Floats:
        """Columns and rows in a BGR picture, and NaN for those out of sight."""
        height, width = picture.shape[:2]
        whole = _square(np.array([width, height]) / 2, max(width, height), 0.0, _FIND_PX)
        bodies, logits = self.find(2 * _cut(picture, whole, _FIND_PX) - 1)
        best = logits.argmax()
        if logits[best] > 0:
            hips, crown = _mapped(whole, bodies.reshape(-1, 6, 2)[best, 2:4] + _ANCHORS[best])
            x, y = crown - hips
            body = _square(hips, 2 * _MARGIN * math.hypot(x, y), math.atan2(x, -y), _LOCATE_PX)
            found, presence = self.locate(_cut(picture, body, _LOCATE_PX))
            if presence[0] > 0.5:
                rows = found.reshape(-1, 5)[:POSE_POINTS]
                return np.where(rows[:, 3:4] > 0, _mapped(body, rows[:, :2]), np.nan)
        return np.full((POSE_POINTS, 2), np.nan)


def _square(centre: Floats, side_px: float, radians: float, size: int) -> Floats:
    """The map from a network's input to a turned square of the picture."""
    cos, sin = math.cos(radians), math.sin(radians)
    turn = side_px / size * np.array([[cos, -sin], [sin, cos]])
    return np.column_stack([turn, centre - turn @ [size / 2, size / 2]])


def _mapped(square: Floats, points: Floats) -> Floats:
    return np.asarray(points @ square[:, :2].T + square[:, 2])


def _cut(picture: Image, square: Floats, size: int) -> Floats:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(picture, square, (size, size), flags=flags)
    return np.asarray(cut[..., ::-1] / 255, np.float32)


def _network(task: zipfile.ZipFile, name: str, size: int, counts: list[int]) -> Network:
    """Its outputs are told apart by how many numbers they hold."""
    member = task.getinfo(f"{name}.tflite")
    if member.file_size > _MOST_BYTES:
        raise ValueError(f"{name} is over {_MOST_BYTES >> 20} MB")
    with without_greeting():
        interpreter = Interpreter(model_content=task.read(member), num_threads=1)
        interpreter.allocate_tensors()
    image = interpreter.get_input_details()[0]
    outputs = {int(out["shape"].prod()): out["index"] for out in interpreter.get_output_details()}
    if image["shape"].tolist() != [1, size, size, 3] or not outputs.keys() >= set(counts):
        raise ValueError(f"{name} has another shape")

    def run(pixels: Floats) -> list[Floats]:
        interpreter.set_tensor(image["index"], pixels[None])
        interpreter.invoke()
        return [interpreter.get_tensor(outputs[count]).ravel() for count in counts]

    return run
