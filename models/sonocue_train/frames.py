"""Every frame that training draws on, read from disk as it is needed."""

import os
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Floats, Image, Ints
from sonocue_train.columns import map_column

CANVASES = "canvases.u8"


def read_rows[Item: np.generic](
    path: Path, rows: Ints | int, shape: tuple[int, ...], dtype: type[Item]
) -> NDArray[Item]:
    """From a file of equal entries. A map's pages would count as the process's memory."""
    out = np.empty((np.size(rows), *shape), dtype)
    with path.open("rb", buffering=0) as file:
        for entry, row in zip(out, np.ravel(rows).tolist(), strict=True):
            os.preadv(file.fileno(), [entry.data], row * entry.nbytes)
    return out.reshape(*np.shape(rows), *shape)


class Canvases:
    def __init__(self, path: Path, shape: tuple[int, int]) -> None:
        self._path, self.shape = path, (path.stat().st_size // (shape[0] * shape[1]), *shape)

    def __getitem__(self, rows: Ints | int) -> Image:
        return read_rows(self._path, rows, self.shape[1:], np.uint8)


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
        columns = (map_column(folder, column.name) for column in fields(cls)[1:])
        return cls(Canvases(folder / CANVASES, shape), *columns)

    def later(self, rows: Ints, steps: Ints | int) -> Ints:
        """The rows that many frames on (or back), stopping at the end of each one's scan."""
        scans = self.scan[rows]
        first, last = np.searchsorted(self.scan, scans), np.searchsorted(self.scan, scans, "right")
        return np.asarray(np.clip(rows + steps, first, last - 1))

    def by_scan(self, rows: Ints) -> list[Ints]:
        """Ascending rows, parted where the scan changes."""
        return list(np.split(rows, np.flatnonzero(np.diff(self.scan[rows])) + 1))
