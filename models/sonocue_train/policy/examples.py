"""Every frame as the policy meets it, and batches of runs of them."""

from dataclasses import dataclass, fields
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import Progress
from torch import Tensor

from sonocue.arrays import Floats, Image, Ints
from sonocue.bundle.manifest import Manifest
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.errors import InputError
from sonocue.geometry import length_mm, travel_mm
from sonocue.scans.extras import read_forces, read_photographs
from sonocue.scans.format import read_scan
from sonocue.screen.contact import in_contact
from sonocue.tracked.policy import HISTORY, LIFTED_S, look_of, thumbnail_of
from sonocue.workers import map_numbers
from sonocue_train.columns import map_column, save_columns
from sonocue_train.goals import goal_motions, marks_in
from sonocue_train.policy.ways import along, skin_planes, sweep_in
from sonocue_train.prepare import Split

_APART_MM = 1.0  # of travel, between the frames of a video that are kept
_AT_LEAST_EVERY_S = 0.2
_RUNS = 64
_NEAR_MM = 6.0
_LEFT_OUT = 0.15  # the share of runs with no camera, and with no force


@dataclass(frozen=True)
class Examples:
    """One row for each frame. Those of a scan are together and in order."""

    looks: Floats
    thumbnails: Image
    poses: Floats
    forces_n: Floats
    planes: Floats
    goals: Floats  # (frame, task, 6), and NaN where the scan lacks the task
    over: Floats  # (frame, task): 1 where its view shows, 0 where it does not, or NaN if unknown
    since: Ints  # how many frames ago its take began
    scan: Ints
    side: Ints
    held_out: NDArray[np.bool_]

    @classmethod
    def open(cls, folder: Path) -> Examples:
        return cls(*(map_column(folder, column.name) for column in fields(cls)))


def gather(
    split: Split,
    manifest: Manifest,
    encoder: Path,
    sweep: tuple[int, int] | None,
    out: Path,
    progress: Progress,
) -> None:
    job, count = partial(_examples, split, manifest, encoder, sweep), len(split.folders)
    scans = progress.track(map_numbers(job, count, None), count, description="Encoding scans")
    out.mkdir()
    save_columns(out, (vars(scan) for scan in scans if scan))
    if not any(out.iterdir()):
        raise InputError(f"No scan has {HISTORY} frames on the skin: record longer ones.")


@cache
def _encoder(model: Path) -> OnnxEncoder:
    return OnnxEncoder(model.read_bytes())


def _examples(
    split: Split, manifest: Manifest, model: Path, sweep: tuple[int, int] | None, number: int
) -> Examples | None:
    folder, canvas, views = split.folders[number], manifest.canvas, len(manifest.protocol.views)
    scan, encoder = read_scan(folder), _encoder(model)
    side, count = manifest.protocol.side_index(scan.info.side), len(scan.poses)
    kept, looks = [], []
    for row in np.flatnonzero(_spaced(scan.poses, scan.times_s)).tolist():
        if in_contact(image := canvas.fit(scan.images[row], scan.info.size_mm), canvas):
            kept.append(row)
            looks.append(look_of(encoder.encode(image, side)))
    if len(kept) < HISTORY:
        return None

    poses, rows = scan.poses[kept], np.arange(len(kept))
    first = np.maximum.accumulate(rows * (np.diff(scan.times_s[kept], prepend=0) > LIFTED_S))
    goals = goal_motions(poses, marks_in(scan.poses, scan.labels, views), views)
    labels = split.survey.spread(scan.labels[kept].astype(np.int64), goals)
    over = split.survey.showing(labels, goals)
    if sweep:
        path = sweep_in(poses, labels, first, *sweep)
        to_end = goals[:, sweep[1]]
        swept = np.full_like(to_end, np.nan) if path is None else along(path, poses, to_end)
        goals = np.concatenate([goals, swept[:, None]], axis=1, dtype=np.float32)
        over = np.column_stack([over, over[:, sweep[1]]])
    return Examples(
        np.array(looks, np.float16),
        np.array([thumbnail_of(one) for one in read_photographs(folder, count, kept)]),
        poses.astype(np.float32),
        read_forces(folder, count)[kept].astype(np.float32),
        skin_planes(poses).astype(np.float32),
        goals,
        over.astype(np.float32),
        rows - first,
        *(np.full(len(kept), same) for same in (number, side, split.held_out[number])),
    )


def _spaced(poses: Floats, times_s: Floats) -> NDArray[np.bool_]:
    """Most frames of a video are much like the one before."""
    ticks = travel_mm(poses) // _APART_MM + times_s // _AT_LEAST_EVERY_S
    return np.asarray(np.diff(ticks, prepend=-np.inf) > 0)


class Batch(NamedTuple):
    """Runs of frames, (run, frame, ...), with one side and one task for each run."""

    looks: Tensor
    thumbnails: Tensor
    poses: Tensor
    known: Tensor  # (run, frame, frame): which frames are each one's history
    forces_n: Tensor
    side: Tensor
    task: Tensor
    planes: Tensor
    goals: Tensor
    over: Tensor


class Runs:
    def __init__(self, examples: Examples, anchored: bool, held_out: bool) -> None:
        self._examples, self._anchored, self._held_out = examples, anchored, held_out
        whole = examples.scan[HISTORY - 1 :] == examples.scan[: 1 - HISTORY]
        self.starts = np.flatnonzero(whole & (examples.held_out[: 1 - HISTORY] == held_out))

    def __call__(self, number: int) -> Batch:
        rng, examples = np.random.default_rng([9, number]), self._examples
        rows = rng.choice(self.starts, (_RUNS, 1)) + np.arange(HISTORY)
        # Backwards too, or the way that the hand was going would give the answer away.
        rows = np.where(rng.random((_RUNS, 1)) < 0.4, rows[:, ::-1], rows)
        first = rows - examples.since[rows]
        sparseness = rng.random((_RUNS, 1, 1)) ** 3
        known = np.tri(HISTORY, dtype=bool) & (first[:, None] == first[..., None])
        known &= rng.random((_RUNS, 1, HISTORY)) > sparseness
        known |= np.eye(HISTORY, dtype=bool)

        # An exam's anchor may be from several views ago.
        earlier = np.maximum(rows[:, :1] - rng.integers(8 * HISTORY, size=(_RUNS, 1)), 0)
        shifted = (examples.scan[earlier] == examples.scan[rows]) & (rng.random((_RUNS, 1)) < 0.35)
        poses = examples.poses[rows]
        if self._anchored:
            poses = np.linalg.inv(examples.poses[np.where(shifted, earlier, first)]) @ poses

        # The last millimetres decide, so a run is most often asked for a view that it comes near.
        goals = examples.goals[rows]
        nearness = 0.04 + (1 / (1 + (length_mm(goals) / _NEAR_MM) ** 3)).mean(axis=1)
        task = (np.nan_to_num(nearness) / rng.exponential(size=nearness.shape)).argmax(axis=1)
        camera, force = rng.random((2, _RUNS, 1, 1)) >= _LEFT_OUT * (not self._held_out)
        parts = (
            examples.looks[rows].astype(np.float32),
            (examples.thumbnails[rows] * camera[..., None]).astype(np.float32),
            poses,
            known,
            np.where(force, examples.forces_n[rows], np.nan),
            examples.side[rows[:, 0]],
            task,
            examples.planes[rows],
            goals[np.arange(_RUNS), :, task],
            examples.over[rows, task[:, None]],
        )
        return Batch(*map(torch.from_numpy, parts))
