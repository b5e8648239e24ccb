"""The frozen backbone's tokens for some of the frames, worked out once and kept on disk."""

import math
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor

from sonocue.arrays import Ints
from sonocue.errors import InputError, StorageError
from sonocue.scans.format import UNLABELLED
from sonocue_train import cluster
from sonocue_train.frames import Frames, read_rows
from sonocue_train.pretrained.backbone import Backbone
from sonocue_train.work import once

_CHUNK = 32


@dataclass(frozen=True)
class Tokens:
    """A file of float16, with one entry for each of `rows`."""

    path: Path
    rows: Ints
    shape: tuple[int, int]  # of an entry: cells and width

    @property
    def entry_bytes(self) -> int:
        return 2 * math.prod(self.shape)

    def __getitem__(self, entries: Ints) -> Tensor:
        return torch.from_numpy(read_rows(self.path, entries, self.shape, np.float16))


def choose_rows(frames: Frames, most: int) -> Ints:
    """Recorded frames from every scan. Up to half of the places go first to training labels."""
    labelled = frames.recorded & ~frames.held_out & (frames.labels != UNLABELLED)
    first = _spread(np.flatnonzero(labelled), frames, most // 2)
    if not len(first):
        raise InputError("The teacher would see no labels: allow it more frames, or label more.")
    others = np.setdiff1d(np.flatnonzero(frames.recorded), first)
    return np.union1d(first, _spread(others, frames, most - len(first)))


def store(backbone: Backbone, frames: Frames, rows: Ints, path: Path, progress: Progress) -> Tokens:
    tokens = Tokens(path, rows, (backbone.grid**2, backbone.width))
    once(path, partial(_write, tokens, backbone, frames, progress))
    return tokens


def _spread(rows: Ints, frames: Frames, count: int) -> Ints:
    """An equal share of each scan, evenly spaced. What a short scan leaves goes to the longer."""
    scans = sorted(frames.by_scan(rows), key=len)
    chosen = []
    for number, scan in enumerate(scans):
        share = min(len(scan), count // (len(scans) - number))
        chosen.append(scan[((np.arange(share) + 0.5) * len(scan) / max(share, 1)).astype(int)])
        count -= share
    return np.concatenate(chosen)


@torch.no_grad()
def _write(
    tokens: Tokens, backbone: Backbone, frames: Frames, progress: Progress, out: Path
) -> None:
    """Carries on from the last whole chunk of a run that was cut short."""
    so_far = tokens.path.with_suffix(".part")
    with so_far.open("ab") as file:
        done = file.tell() // tokens.entry_bytes // _CHUNK * _CHUNK
        file.truncate(done * tokens.entry_bytes)
        needed = (len(tokens.rows) - done) * tokens.entry_bytes
        if needed > shutil.disk_usage(out.parent).free:
            raise StorageError(
                f"The teacher's tokens need {needed / 1e9:.1f} GB in {out.parent}: "
                "make room, or allow it fewer frames."
            )
        starts = range(done, len(tokens.rows), _CHUNK)
        for start in progress.track(starts, description="Running the pretrained model"):
            clips = backbone.clips(frames, tokens.rows[start : start + _CHUNK])
            file.write(backbone(clips.to(cluster.device())).half().cpu().numpy().tobytes())
    so_far.rename(out)
