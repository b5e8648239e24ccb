"""Which view a pose shows, by geometry alone. These rules label scans and judge arrivals."""

import math

import numpy as np

from sonocue.arrays import Floats, kernel
from sonocue.phantom.carotid import LEVEL_STEP_MM, LEVELS_MM

VERDICT_SLACK_MM = 0.5

_SHORT_AXIS_LEVELS_MM = ((-50.0, -20.0), (-8.0, -1.0), (3.0, 11.0))
_SQUARE = math.cos(math.radians(25))
_DIVIDER = int(np.searchsorted(LEVELS_MM, 0.0))
_CCA_TOP = _DIVIDER - int(18 / LEVEL_STEP_MM)  # above this, the bulb bends the centreline


@kernel
def view_errors(poses: Floats, lines: Floats, size_mm: tuple[float, float], slack: float) -> Floats:
    """For each pose and view, how far off the plane or centre line the artery is, in millimetres.

    It is infinite where the pose does not show the view. `lines` holds the centrelines of the
    trunk, ICA and ECA. `slack` is added to every distance that a rule allows.
    """
    errors = np.full((len(poses), 6), np.inf)
    seen = np.empty_like(lines)
    for n, pose in enumerate(poses):
        for line in range(3):
            for i in range(lines.shape[1]):
                for axis in range(3):
                    seen[line, i, axis] = (
                        (lines[line, i, 0] - pose[0, 3]) * pose[0, axis]
                        + (lines[line, i, 1] - pose[1, 3]) * pose[1, axis]
                        + (lines[line, i, 2] - pose[2, 3]) * pose[2, axis]
                    )
        if pose[1, 1] > 0:
            _short_axis(seen, size_mm, slack, errors[n])
        if pose[1, 0] > 0:
            errors[n, 3] = _long_axis(seen[0], -64 - slack, -34 + slack, 28, 2 + slack, size_mm)
            errors[n, 4] = _long_axis(seen[1], -5 - slack, 5 + slack, 16, 1.5 + slack, size_mm)
            errors[n, 5] = _long_axis(seen[2], -5 - slack, 5 + slack, 16, 1.5 + slack, size_mm)
    return errors


@kernel
def _inside(point: Floats, size_mm: tuple[float, float]) -> bool:
    return bool(abs(point[0]) <= size_mm[0] / 2 and 0 <= point[2] <= size_mm[1])


@kernel
def _cut(line: Floats) -> tuple[int, float]:
    """The index just under the plane and the level at which a line crosses it; -1 if none."""
    for i in range(len(line) - 1):
        if line[i, 1] <= 0 < line[i + 1, 1]:
            return i, (i - _DIVIDER + line[i, 1] / (line[i, 1] - line[i + 1, 1])) * LEVEL_STEP_MM
    return -1, 0.0


@kernel
def _short_axis(seen: Floats, size_mm: tuple[float, float], slack: float, errors: Floats) -> None:
    i, level_mm = _cut(seen[0])
    if i < 0 or abs(seen[0, i, 0]) > 6 + slack or not _inside(seen[0, i], size_mm):
        return
    course = seen[0, min(i, _CCA_TOP) + 1] - seen[0, min(i, _CCA_TOP)]
    if course[1] < _SQUARE * math.sqrt((course**2).sum()):
        return
    two_lumens = True
    for branch in (1, 2):
        j, branch_level_mm = _cut(seen[branch])
        two_lumens &= j >= 0 and branch_level_mm > 0 and _inside(seen[branch, j], size_mm)
    for view, (low, high) in enumerate(_SHORT_AXIS_LEVELS_MM):
        if low - slack <= level_mm <= high + slack and (low < 0 or two_lumens):
            errors[view] = abs(seen[0, i, 0])


@kernel
def _long_axis(
    line: Floats,
    first_mm: float,
    last_mm: float,
    length_mm: float,
    allowed_mm: float,
    size_mm: tuple[float, float],
) -> float:
    """The least distance within which a stretch that starts between two levels keeps the plane."""
    best = np.inf
    for start in range(round(first_mm / LEVEL_STEP_MM), round(last_mm / LEVEL_STEP_MM) + 1):
        i, run_mm, worst = _DIVIDER + start, 0.0, 0.0
        while _inside(line[i], size_mm) and abs(line[i, 1]) <= allowed_mm:
            worst = max(worst, abs(line[i, 1]))
            if run_mm >= length_mm:
                best = min(best, worst)
                break
            dx, dy, dz = line[i + 1, 0] - line[i, 0], line[i + 1, 1] - line[i, 1], line[i + 1, 2]
            run_mm += math.sqrt(dx * dx + dy * dy + (dz - line[i, 2]) ** 2)
            i += 1
    return best
