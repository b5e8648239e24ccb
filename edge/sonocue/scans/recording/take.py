"""A journal, read back. Its pictures stay on the disk."""

import os
import struct
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats, Image, Ints
from sonocue.errors import InputError, one_line
from sonocue.scans.interpolate import poses_at
from sonocue.scans.recording import journal
from sonocue.scans.recording.clock import on_our_clock
from sonocue.scans.recording.journal import Kind, Record
from sonocue.scans.recording.setup import Calibration, Setup

LONGEST_GAP_S = 0.25  # that is bridged
_COLUMNS = {Kind.PICTURE: 6, Kind.POSE: 14, Kind.FORCE: 5, Kind.CAMERA: 3}


class Take:
    """Every time is on the recording machine's clock, and every pose is the probe's."""

    def __init__(self, file: BinaryIO, calibration: Calibration | None) -> None:
        self._file, records = file, journal.records(file)
        self._rows = {kind: array("d") for kind in _COLUMNS}
        self.marks: list[tuple[float, int]] = []
        self.weighed_s: float | None = None
        first, at = next(records, (Record(Kind.SETUP, 0.0), 0))
        self.setup, end = Setup.model_validate_json(first.body), at + len(first.body)
        if calibration:
            self.setup = self.setup.model_copy(update={"calibration": calibration})
        for record, at in records:
            self._note(record, at)
            end = at + len(record.body)
        self.unread_bytes = file.seek(0, os.SEEK_END) - end

        pictures, poses, forces, camera = (
            np.frombuffer(self._rows.pop(kind)).reshape(-1, n) for kind, n in _COLUMNS.items()
        )
        self.times_s, self._starts = pictures[:, 0], pictures[:, 1].astype(int)
        self.shapes, self.sizes_mm = pictures[:, 2:4].astype(int), pictures[:, 4:]
        self.camera_times_s, self._camera_spans = camera[:, 0], camera[:, 1:].astype(int)
        self.force_times_s, kept = on_our_clock(forces[:, 1], forces[:, 0])
        self.forces_n = forces[kept, 2:]
        self.pose_times_s, kept = on_our_clock(poses[:, 1], poses[:, 0])
        self.poses = np.tile(np.eye(4), (len(kept), 1, 1))
        self.poses[:, :3] = (
            poses[kept, 2:].reshape(-1, 3, 4) @ self.setup.calibration.probe_to_marker
        )
        self.gaps_s = self.pose_times_s[:-1][np.diff(self.pose_times_s) > LONGEST_GAP_S]

    def poses_at(self, times_s: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        return poses_at(times_s, self.pose_times_s, self.poses, LONGEST_GAP_S)

    def gaps_before(self, times_s: Floats) -> Ints:
        """It differs for two times that have a long gap in tracking between them."""
        return np.searchsorted(self.gaps_s, times_s)

    def image(self, frame: int) -> Image:
        rows, columns = self.shapes[frame]
        pixels = os.pread(self._file.fileno(), rows * columns, self._starts[frame])
        return np.frombuffer(pixels, np.uint8).reshape(rows, columns)

    def photograph(self, number: int) -> bytes:
        start, length = self._camera_spans[number]
        return os.pread(self._file.fileno(), length, start)

    def _note(self, record: Record, at: int) -> None:
        """A kind that is unknown is skipped, so that later versions may add some."""
        t, body = record.t, record.body
        match record.kind:
            case Kind.PICTURE:
                rows, columns, *size_mm = journal.PICTURE.unpack_from(body)
                if not 0 < rows * columns == len(body) - journal.PICTURE.size or min(size_mm) <= 0:
                    raise ValueError("a picture is not the size that it states")
                start = at + journal.PICTURE.size
                self._rows[Kind.PICTURE].extend((t, start, rows, columns, *size_mm))
            case Kind.POSE:
                self._rows[Kind.POSE].extend((t, *journal.POSE.unpack(body)))
            case Kind.FORCE:
                self._rows[Kind.FORCE].extend((t, *journal.FORCE.unpack(body)))
            case Kind.CAMERA:
                self._rows[Kind.CAMERA].extend((t, at, len(body)))
            case Kind.MARK:
                self.marks.append((t, journal.MARK.unpack(body)[0]))
            case Kind.UNDO:
                del self.marks[-1:]
            case Kind.WEIGH:
                self.weighed_s = t


@contextmanager
def open_take(path: Path, calibration: Calibration | None = None) -> Iterator[Take]:
    """A calibration replaces the one that was recorded."""
    with path.open("rb") as file:
        journal.require_finished(file)
        try:
            take = Take(file, calibration)
        except (ValueError, struct.error) as error:
            raise InputError(f"{path} cannot be read: {one_line(error)}") from error
        yield take
