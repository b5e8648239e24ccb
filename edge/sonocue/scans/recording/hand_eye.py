"""Where a camera sits on the probe, from its views of a fixed chessboard (AX = XB)."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.geometry import length_mm, motion_between, to_motion
from sonocue.scans.recording.take import Take

CORNERS = (9, 6)  # inner ones; an odd count by an even one looks different upside down
_FEWEST, _MOST = 8, 60
_LEAST_TURN_DEG = 5.0
_WORST_MM = 3.0
_STILL_S, _STILL_MM, _APART_MM = 0.3, 0.7, 3.0


@dataclass(frozen=True)
class HandEye:
    camera_to_probe: list[list[float]]
    camera_matrix: list[list[float]]
    distortion: list[float]
    views: int
    error_mm: float  # how far the board seems to wander (RMS), though it was fixed


def solve(probes: Floats, boards: Floats) -> tuple[Floats, float]:
    """X and its error, from probe-to-tracker and board-to-camera poses.

    The board is fixed, so `probe @ X @ board` is the same in every view.
    """
    first, second = np.triu_indices(len(probes), 1)
    a = np.linalg.inv(probes[first]) @ probes[second]
    b = boards[first] @ np.linalg.inv(boards[second])
    a_turns, b_turns = to_motion(a)[:, 3:], to_motion(b)[:, 3:]
    if np.linalg.svd(a_turns, compute_uv=False)[1] < _LEAST_TURN_DEG * len(a) ** 0.5:
        raise InputError("The probe turned about one axis at most: fan, rock and rotate it.")
    clear = np.linalg.norm(a_turns, axis=1) < 170  # a half turn's axis may point either way
    x = np.eye(4)
    x[:3, :3] = Rotation.align_vectors(a_turns[clear], b_turns[clear])[0].as_matrix()
    shifts = b[:, :3, 3] @ x[:3, :3].T - a[:, :3, 3]
    x[:3, 3] = np.linalg.lstsq((a[:, :3, :3] - np.eye(3)).reshape(-1, 3), shifts.ravel())[0]

    places = (probes @ x @ boards)[:, :3, 3]
    error_mm = float(np.sqrt(places.var(axis=0).sum()))
    if error_mm > _WORST_MM:
        raise InputError(
            f"The board seems to move by {error_mm:.0f} mm: fix it down, and check --square-mm."
        )
    return x, error_mm


def calibrate(take: Take, square_mm: float) -> HandEye:
    probes, corners, size = _views(take)
    if len(probes) < _FEWEST:
        raise InputError(
            f"The camera saw the whole board from {len(probes)} still poses, and {_FEWEST} are "
            "needed: record with --camera, and pause for a second in each."
        )
    grid = np.zeros((CORNERS[0] * CORNERS[1], 3), np.float32)
    grid[:, :2] = square_mm * np.indices(CORNERS).T.reshape(-1, 2)
    _, matrix, distortion, turns, shifts = cv2.calibrateCamera(
        [grid] * len(corners), corners, size, np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3
    )
    boards = np.tile(np.eye(4), (len(probes), 1, 1))
    boards[:, :3, :3] = Rotation.from_rotvec(np.reshape(turns, (-1, 3))).as_matrix()
    boards[:, :3, 3] = np.reshape(shifts, (-1, 3))
    x, error_mm = solve(np.array(probes), boards)
    return HandEye(x.tolist(), matrix.tolist(), distortion.ravel().tolist(), len(probes), error_mm)


def _views(take: Take) -> tuple[list[Floats], list[Floats], tuple[int, int]]:
    """Only those with the probe at rest, so that the camera's own lag does not matter."""
    probes: list[Floats] = []
    corners: list[Floats] = []
    size = (0, 0)
    (before, was_tracked), (poses, tracked) = (
        take.poses_at(take.camera_times_s - ago_s) for ago_s in (_STILL_S, 0.0)
    )
    for number in np.flatnonzero(was_tracked & tracked).tolist():
        pose = poses[number]
        moved_mm, *apart_mm = length_mm(motion_between(pose, np.array([before[number], *probes])))
        if moved_mm > _STILL_MM or min(apart_mm, default=np.inf) < _APART_MM:
            continue
        grey = cv2.imdecode(np.frombuffer(take.photograph(number), np.uint8), cv2.IMREAD_GRAYSCALE)
        if grey is not None and (found := cv2.findChessboardCornersSB(grey, CORNERS))[0]:
            probes.append(pose)
            corners.append(np.asarray(found[1], np.float32))
            size = grey.shape[1], grey.shape[0]
        if len(probes) == _MOST:
            break
    return probes, corners, size
