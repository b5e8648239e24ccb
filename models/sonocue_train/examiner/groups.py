"""The examiner's batches: frames of a view, each with others of its scan from near to far."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sonocue.arrays import Ints
from sonocue.geometry import COMMON_SCALE, motion_between
from sonocue_train.augment import restyle
from sonocue_train.batches import network_input
from sonocue_train.frames import Frames

GROUP = 8
ENDS = [0, GROUP - 1]  # the members that are also shown mirrored
# Frames are near if these points of their images are. Such frames look alike, whatever their tilt.
_LANDMARKS = np.array([[-6, 0, 20, 1], [6, 0, 20, 1], [0, 0, 14, 1]], np.float32).T
_SHALLOW_SHARE = 0.05  # as if the depth were set differently on another visit


class Batch(NamedTuple):
    """The first of each group shows a view, and the last is from anywhere in its scan."""

    images: Tensor  # (group, member and then the mirrored ENDS, 1, row, column)
    rows: Tensor  # (group, member)
    sides: Tensor
    views: Tensor
    motions: Tensor  # from each other member to the first
    misses_mm: Tensor  # from each member to the middle of the view


class Groups:
    """Each batch depends only on its step number."""

    def __init__(self, frames: Frames, size: int, held_out: bool = False) -> None:
        self._frames, self._size = frames, size
        rows = np.flatnonzero((frames.labels >= 0) & (frames.labels < frames.goals.shape[1]))
        rows = rows[np.isfinite(frames.goals[rows, frames.labels[rows], 0])]
        self._firsts = rows[frames.held_out[rows] == held_out]

    def __bool__(self) -> bool:
        return bool(len(self._firsts))

    def __getitem__(self, step: int) -> Batch:
        frames, rng = self._frames, np.random.default_rng([6, step])
        firsts = rng.choice(self._firsts, self._size)
        rows, views = np.stack([self._group(row, rng) for row in firsts]), frames.labels[firsts]
        canvases = restyle(frames.canvases[rows.ravel()], np.ones(rows.size), rng)
        depth = canvases.shape[1]
        for n in np.flatnonzero(rng.random(rows.size) < _SHALLOW_SHARE):
            canvases[n, rng.integers(depth * 3 // 4, depth) :] = 0
        images = network_input(canvases).view(*rows.shape, 1, depth, -1)
        motions = motion_between(frames.poses[rows[:, 1:]], frames.poses[rows[:, :1]])
        misses = np.delete(frames.goals[rows, views[:, None]] * COMMON_SCALE, 2, axis=-1)
        return Batch(
            torch.cat([images, images[:, ENDS].flip(-1)], 1),
            torch.from_numpy(rows),
            torch.from_numpy(frames.side[firsts]),
            torch.from_numpy(views),
            torch.from_numpy(motions).float(),
            torch.from_numpy(np.linalg.norm(misses, axis=-1)).float(),
        )

    def _group(self, first: int, rng: np.random.Generator) -> Ints:
        scan, poses = self._frames.scan, self._frames.poses
        start, end = np.searchsorted(scan, [scan[first], scan[first] + 1])
        apart = (poses[start:end, :3] - poses[first, :3]) @ _LANDMARKS
        nearest = np.square(apart).sum((1, 2)).argsort()
        ranks = (len(nearest) ** rng.random(GROUP - 2)).astype(int)
        return np.array([first, *(start + nearest[ranks]), rng.integers(start, end)])
