"""Training batches. Each depends only on its number, so a run resumes exactly."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sonocue.arrays import Image, Ints
from sonocue.encoder.preprocess import standardise
from sonocue.geometry import motion_between
from sonocue.scans.format import UNLABELLED
from sonocue_train.augment import restyle
from sonocue_train.decoys import decoy
from sonocue_train.disguise import disguise
from sonocue_train.frames import Frames

PAIRS = 108
DECOYS = 8
_FAVOURED = 36
_REACH = 12  # frames, within a pair
_ZOOMED_SHARE = 0.05


class Batch(NamedTuple):
    """`PAIRS` frames, then a later frame of each one's scan. `images` and `sides` add decoys."""

    rows: Tensor
    images: Tensor
    sides: Tensor
    labels: Tensor
    goals: Tensor
    actions: Tensor  # the motion within each pair


class Batches:
    def __init__(self, frames: Frames, seed: int, favoured: Ints | None = None) -> None:
        """Every batch has some `favoured` rows, however few they are: by default, labelled ones."""
        self._frames, self._seed = frames, seed
        self._few = not frames.recorded.all()  # so few people that virtual ones were wanted
        self._rows = np.flatnonzero(~frames.held_out)
        favoured = np.flatnonzero(frames.labels != UNLABELLED) if favoured is None else favoured
        self._favoured = favoured[~frames.held_out[favoured]]

    def __call__(self, number: int) -> Batch:
        frames, rng = self._frames, np.random.default_rng([self._seed, number])
        first = rng.choice(self._rows, PAIRS)
        first[-_FAVOURED:] = rng.choice(self._favoured, _FAVOURED)
        second = frames.later(first, rng.integers(-_REACH, _REACH + 1, PAIRS))
        rows = np.concatenate([first, second])
        # A few frames stand for a larger neck, or for an image whose scale was misjudged.
        zoomed = rng.random(len(rows)) < _ZOOMED_SHARE
        zooms = np.where(zoomed, rng.uniform(1.15, 1.8, len(rows)), 1.0)
        canvases = frames.canvases[rows]
        canvases = restyle(disguise(canvases, rng) if self._few else canvases, zooms, rng)
        decoys = [decoy(canvas, rng) for canvas in canvases[:DECOYS]]
        goals = frames.goals[rows]
        goals[..., :3] *= zooms[:, None, None]
        return Batch(
            torch.from_numpy(rows),
            network_input(np.concatenate([canvases, decoys])),
            torch.from_numpy(frames.side[np.concatenate([rows, rows[:DECOYS]])]),
            torch.from_numpy(frames.labels[rows]),
            torch.from_numpy(goals),
            torch.from_numpy(motion_between(frames.poses[first], frames.poses[second])).float(),
        )


def network_input(canvases: Image) -> Tensor:
    return torch.from_numpy(np.stack([standardise(canvas) for canvas in canvases])[:, None])
