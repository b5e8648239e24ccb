"""Every frame that training draws on, read from disk as it is needed."""

import os
import weakref
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats, Image, Ints

CANVASES = "canvases.u8"


class Canvases:
    """Not mapped, since a map's pages would count as the process's memory."""

    def __init__(self, path: Path, shape: tuple[int, int]) -> None:
        self._size = shape[0] * shape[1]
        self.shape = (path.stat().st_size // self._size, *shape)
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def __getitem__(self, rows: Ints | int) -> Image:
        out = np.empty((*np.shape(rows), *self.shape[1:]), np.uint8)
        for canvas, row in zip(out.reshape(-1, self._size), np.ravel(rows).tolist(), strict=True):
            os.preadv(self._file, [canvas.data], row * self._size)
        return out


@dataclass(frozen=True)
class Frames:
    """One row for each frame. The frames of a scan are together and in order."""

    canvases: Canvases
    poses: Floats
    labels: Ints  # those that were given, and those that follow from them
    goals: Floats
    scan: Ints
    source: Ints  # the recorded scan that it is from, or was made from
    side: Ints
    held_out: NDArray[np.bool_]  # its subject is kept for validation
    recorded: NDArray[np.bool_]  # and not a virtual subject's
    marked: NDArray[np.bool_]  # its label was given

    @classmethod
    def open(cls, folder: Path, shape: tuple[int, int]) -> Frames:
        paths = [folder / f"{column.name}.npy" for column in fields(cls)[1:]]
        columns = [np.asarray(np.load(path, mmap_mode="r")) for path in paths]
        return cls(Canvases(folder / CANVASES, shape), *columns)

    def later(self, rows: Ints, steps: Ints | int) -> Ints:
        """The rows that many frames on (or back), stopping at the end of each one's scan."""
        scans = self.scan[rows]
        first, last = np.searchsorted(self.scan, scans), np.searchsorted(self.scan, scans, "right")
        return np.asarray(np.clip(rows + steps, first, last - 1))
