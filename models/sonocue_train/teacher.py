"""The teacher: a model too large for the box, whose states the student learns to give."""

from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from sonocue.arrays import Image, Ints
from sonocue_train.batches import Batch, Batches, network_input
from sonocue_train.fit import fit, half_precision
from sonocue_train.frames import Frames
from sonocue_train.heads import Heads
from sonocue_train.network import Encoder

_CHUNK = 256


class Teacher(Protocol):
    @property
    def clip_frames(self) -> int:
        """How many consecutive frames it looks at."""

    def describe(self, clips: Image, sides: Ints) -> tuple[Tensor, Tensor]:
        """Unit states and label probabilities for the last frames of (clip, frame, row, column)."""

    def inheritance(self) -> dict[str, Tensor]:
        """Any weights that the student can start from."""


class Learner(nn.Module):
    """An encoder with the heads that train it."""

    def __init__(self, frames: Frames, goal_head: bool, extra: int = 0) -> None:
        super().__init__()
        torch.manual_seed(0)
        _, rows, columns = frames.canvases.shape
        views = frames.goals.shape[1]
        self.encoder = Encoder((rows, columns), int(frames.side.max()) + 1, views + 1, extra)
        self.heads = Heads(views, goal_head)

    def learn(
        self, batches: Batches, steps: int, checkpoint: Path, progress: Progress, title: str
    ) -> None:
        """Train on the scans' own poses and labels."""
        fit(self, lambda step: self._loss(batches[step]), steps, checkpoint, progress, title)

    def catch_up(self, batches: Batches, steps: int, checkpoint: Path, progress: Progress) -> None:
        """Train the heads alone, since new ones would undo what an inherited encoder knows."""
        self.encoder.requires_grad_(False)
        title = "Training the heads"
        fit(self.heads, lambda step: self._loss(batches[step]), steps, checkpoint, progress, title)
        self.encoder.requires_grad_(True)

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with half_precision(batch.images.device):
            states, logits = self.encoder(batch.images, batch.sides)
        return states.float(), logits.float()

    def _loss(self, batch: Batch) -> Tensor:
        loss: Tensor = self.heads(*self.encode(batch), batch)
        return loss


class ScanTeacher(Learner):
    """A deeper encoder, trained on the scans themselves."""

    clip_frames = 1

    def __init__(self, frames: Frames, goal_head: bool) -> None:
        super().__init__(frames, goal_head, extra=1)

    @torch.no_grad()
    def describe(self, clips: Image, sides: Ints) -> tuple[Tensor, Tensor]:
        states, logits = self.eval().encoder(network_input(clips[:, -1]), torch.from_numpy(sides))
        return states, logits.softmax(-1)

    def inheritance(self) -> dict[str, Tensor]:
        return self.state_dict()


def lessons(teacher: Teacher, frames: Frames, progress: Progress) -> tuple[Tensor, Tensor]:
    """The teacher's state and probabilities for every frame, worked out once."""
    answers = []
    starts = range(0, len(frames.scan), _CHUNK)
    for start in progress.track(starts, description="Asking the teacher"):
        rows = np.arange(start, min(start + _CHUNK, len(frames.scan)))
        clips = frames.later(rows[:, None], np.arange(1 - teacher.clip_frames, 1))
        answers.append(teacher.describe(frames.canvases[clips], frames.side[rows]))
    states, probabilities = (torch.cat(parts).half() for parts in zip(*answers, strict=True))
    return states, probabilities
