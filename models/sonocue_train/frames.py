"""Every frame of every scan, preprocessed once into files that training reads at random."""

import zlib
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, batched
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray
from rich.progress import Progress

from sonocue.arrays import Floats, Image, Ints
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol
from sonocue.scans.format import UNLABELLED, read_scan
from sonocue.workers import map_numbers
from sonocue_train.goals import FEWEST_LABELS, goal_motions

_HELD_OUT_SHARE = 0.03
_SHARD = 50  # scans to a job


@dataclass(frozen=True)
class Frames:
    """One row for each frame. The frames of a scan are together and in order."""

    canvases: Image
    poses: Floats
    labels: Ints
    goals: Floats
    scan: Ints
    side: Ints
    held_out: NDArray[np.bool_]  # its subject is kept for validation

    @classmethod
    def open(cls, folder: Path) -> Frames:
        arrays = {path.stem: np.load(path, mmap_mode="r") for path in folder.glob("*.npy")}
        return cls(**{name: np.asarray(array) for name, array in arrays.items()})

    def later(self, rows: Ints, steps: Ints | int) -> Ints:
        """The rows that many frames on (or back), stopping at the end of each one's scan."""
        scans = self.scan[rows]
        first, last = np.searchsorted(self.scan, scans), np.searchsorted(self.scan, scans, "right")
        return np.asarray(np.clip(rows + steps, first, last - 1))


def prepare(
    scans: list[Path], protocol: Protocol, canvas: Canvas, out: Path, progress: Progress
) -> None:
    infos, lengths = zip(*((s.info, len(s.poses)) for s in map(read_scan, scans)), strict=True)
    held_out = set[str]()
    for side in protocol.sides:
        held_out |= _held_out({info.subject for info in infos if info.side == side})
    sides = [protocol.side_index(info.side) for info in infos]
    is_held_out = [info.subject in held_out for info in infos]
    for index, side in enumerate(protocol.sides):
        if {held for s, held in zip(sides, is_held_out, strict=True) if s == index} != {0, 1}:
            raise InputError(f"Add {side} scans: training and validation each need a subject.")

    out.mkdir()
    per_scan = {"scan": np.arange(len(scans)), "side": sides, "held_out": is_held_out}
    for name, values in per_scan.items():
        np.save(out / name, np.repeat(np.asarray(values), lengths))
    count, view_count = sum(lengths), len(protocol.views)
    open_memmap(out / "canvases.npy", "w+", np.uint8, (count, *canvas.shape))
    open_memmap(out / "poses.npy", "w+", np.float32, (count, 4, 4))
    open_memmap(out / "labels.npy", "w+", np.int64, (count,))
    goals = open_memmap(out / "goals.npy", "w+", np.float32, (count, view_count, 6))
    shards = list(
        batched(zip(scans, accumulate(lengths, initial=0), strict=False), _SHARD, strict=False)
    )
    filled = map_numbers(partial(_fill, out, canvas, shards), len(shards), None)
    for _ in progress.track(filled, len(shards), description="Preparing frames"):
        pass
    for view, known in zip(protocol.views, np.isfinite(goals[..., 0]).any(axis=0), strict=True):
        if not known:
            raise InputError(f"No scan has {FEWEST_LABELS} frames labelled {view}: label more.")


def _fill(
    out: Path, canvas: Canvas, shards: list[tuple[tuple[Path, int], ...]], number: int
) -> None:
    """Each of a shard's scans comes with its first row."""
    canvases, poses, labels, goals = (
        open_memmap(out / f"{name}.npy") for name in ("canvases", "poses", "labels", "goals")
    )
    view_count = goals.shape[1]
    for folder, start in shards[number]:
        scan = read_scan(folder)
        if scan.labels.min() < UNLABELLED or scan.labels.max() > view_count:
            raise InputError(f"Relabel {folder}: labels run from {UNLABELLED} to {view_count}.")
        rows = slice(start, start + len(scan.poses))
        canvases[rows] = [canvas.fit(image, scan.info.size_mm) for image in np.asarray(scan.images)]
        poses[rows], labels[rows] = scan.poses, scan.labels
        goals[rows] = goal_motions(scan.poses, scan.labels, view_count)


def _held_out(subjects: set[str]) -> set[str]:
    shuffled = sorted(subjects, key=lambda name: zlib.crc32(name.encode()))
    return set(shuffled[: max(1, round(_HELD_OUT_SHARE * len(subjects)))])
