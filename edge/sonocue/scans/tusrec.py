"""The HDF5 files of the TUS-REC challenge."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonocue.capture.frame import MAX_PIXELS
from sonocue.errors import InputError, one_line
from sonocue.scans.calibration import lay_out, read_tusrec_calibration, screened
from sonocue.scans.source import MOST_FRAMES, Options, Source, Tracked
from sonocue.screen.box import Box

_FPS = 20.0  # the challenge's own
# TUS-REC counts its pixels from 1.
_FROM_ONE = np.array([[1.0, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]])


def open_tusrec(path: Path, options: Options) -> Source:
    try:
        import h5py
    except ImportError as error:
        raise InputError(
            "HDF5 needs the scans extra: in a clone, run pip install '.[scans]'."
        ) from error

    if not options.calibration or not options.marker:
        raise InputError(
            "The calibration and the marker's side are never guessed: give "
            "calib_matrix.csv with --calibration, and --marker left|right as the images show it."
        )
    scale, rigid = read_tusrec_calibration(options.calibration)
    try:
        with h5py.File(path) as file:
            images, transforms = file["frames"], file["tforms"]
            count, height, width = images.shape
            if images.dtype != np.uint8 or transforms.shape != (count, 4, 4):
                raise ValueError(f"they are {images.dtype} {images.shape} and {transforms.shape}")
            if not 0 < count <= MOST_FRAMES or max(width, height) > MAX_PIXELS:
                raise ValueError(f"use 1 to {MOST_FRAMES:,} frames of up to {MAX_PIXELS} pixels")
            poses, faults = screened(np.asarray(transforms, float))
    except (OSError, KeyError, ValueError, AttributeError, TypeError) as error:
        raise InputError(
            f"It needs 8-bit `frames` and a 4x4 matrix in `tforms` for each: {one_line(error)}."
        ) from error
    region, marker_left = options.region or Box(0, 0, width, height), options.marker == "left"
    layout = lay_out(rigid @ scale @ _FROM_ONE, (width, height), region, marker_left, True)

    def frames() -> Iterator[Tracked | str]:
        with h5py.File(path, rdcc_nbytes=128 << 20) as file:  # a chunk may span many frames
            for number, image in enumerate(file["frames"]):
                picture = layout.picture(image)
                pose = poses[number] @ layout.probe_to_sensor
                yield faults[number] or Tracked(picture, pose, number / (options.fps or _FPS))

    return Source(count, frames)
