"""A take's forces and photographs, with one of each for every frame of a scan."""

from pathlib import Path

import numpy as np

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.scans.extras import PHOTOGRAPHS, SPANS
from sonocue.scans.recording.force import WEIGH_S, weigh
from sonocue.scans.recording.take import LONGEST_GAP_S, Take

_CAMERA_S = 0.1  # a photograph further than this from a frame is not that frame's


def contact_forces_n(take: Take, times_s: Floats, poses: Floats) -> Floats:
    """In the probe frame, and NaN where the sensor was silent."""
    if take.weighed_s is None:
        raise InputError("The probe was not weighed, so no force was kept: next time, weigh it.")
    if not (to_probe := take.setup.calibration.force_to_probe):
        raise InputError("No force was kept: add force_to_probe to the calibration.")
    known_s = take.force_times_s
    forces_n = take.forces_n @ np.array(to_probe).T
    in_air = (known_s >= take.weighed_s) & (known_s <= take.weighed_s + WEIGH_S)
    turns, tracked = take.poses_at(known_s[in_air])
    load = weigh(forces_n[in_air][tracked], turns[tracked])

    read_n = np.column_stack([np.interp(times_s, known_s, axis) for axis in forces_n.T])
    gaps_s = np.diff(known_s, prepend=-np.inf, append=np.inf)[np.searchsorted(known_s, times_s)]
    read_n[gaps_s > LONGEST_GAP_S] = np.nan
    return load.removed(read_n, poses)


def write_camera(draft: Path, take: Take, times_s: Floats) -> None:
    """The nearest JPEG to each frame, one after another, and where each starts and ends."""
    known_s = take.camera_times_s
    nearest = np.searchsorted((known_s[1:] + known_s[:-1]) / 2, times_s)
    spans = np.zeros((len(times_s), 2), np.int64)
    with (draft / PHOTOGRAPHS).open("wb") as file:
        for number in np.unique(nearest):
            rows = np.arange(*np.searchsorted(nearest, [number, number + 1]))
            if len(rows := rows[np.abs(times_s[rows] - known_s[number]) <= _CAMERA_S]):
                start = file.tell()
                spans[rows] = start, start + file.write(take.photograph(number))
    np.save(draft / SPANS, spans)
