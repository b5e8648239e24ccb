"""An encoder with the heads that train it, on the scans themselves and on a teacher's lessons."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from sonocue.arrays import Ints
from sonocue_train import cluster
from sonocue_train.batches import DECOYS, Batch, Batches, network_input
from sonocue_train.fit import RATE, fit
from sonocue_train.frames import Frames
from sonocue_train.heads import Heads, view_loss
from sonocue_train.lessons import Lessons
from sonocue_train.network import DECOY_COORDINATE

_CHUNK = 256


class Learner(nn.Module):
    def __init__(self, encoder: nn.Module, frames: Frames, goal_head: bool, rate: float = RATE):
        super().__init__()
        self.encoder, self.heads = encoder, Heads(frames.goals.shape[1], goal_head)
        self._frames, self._rate = frames, rate

    def learn(
        self,
        steps: int,
        checkpoint: Path,
        progress: Progress,
        title: str,
        lessons: Lessons | None = None,
    ) -> None:
        batches = Batches(self._frames, seed=steps, favoured=lessons and lessons.rows.numpy())
        lessons = lessons and Lessons(*(part.to(cluster.device()) for part in lessons))
        loss_of = partial(self._loss, lessons)
        self.to(cluster.device())
        fit(self, batches, loss_of, steps, checkpoint, progress, title, self._rate)
        self.cpu()

    def catch_up(self, steps: int, checkpoint: Path, progress: Progress) -> None:
        """Train the heads alone, since new ones would undo what an inherited encoder knows."""
        self.to(cluster.device()).encoder.eval().requires_grad_(False)
        batches, loss_of = Batches(self._frames, seed=0), partial(self._loss, None)
        fit(self.heads, batches, loss_of, steps, checkpoint, progress, "Training the heads")
        self.cpu().encoder.requires_grad_(True)

    def _loss(self, lessons: Lessons | None, batch: Batch) -> Tensor:
        with cluster.half_precision(batch.images.device):
            states, logits = self.encoder(batch.images, batch.sides)
        strange = states[:, DECOY_COORDINATE].float()
        apart = 4 * strange[:-DECOYS].square().mean() + (1 - strange[-DECOYS:]).mean()
        states, logits = states[:-DECOYS].float(), logits[:-DECOYS].float()
        shaping = self.heads.shape(states, batch.labels, batch.goals, batch.actions)
        loss: Tensor = shaping + 0.7 * view_loss(logits, batch.labels) + 0.5 * apart
        if lessons:
            loss = loss + _copying(states, logits, batch.rows, lessons)
        return loss


def _copying(states: Tensor, logits: Tensor, rows: Tensor, lessons: Lessons) -> Tensor:
    """The teacher saw each frame as it was scanned. The student must agree on a restyled copy."""
    at = torch.searchsorted(lessons.rows, rows).clamp(max=len(lessons.rows) - 1)
    unlike = 1 - functional.cosine_similarity(states, lessons.states[at].float())
    views = functional.cross_entropy(logits, lessons.views[at].float(), reduction="none")
    return (unlike + 0.3 * views)[lessons.rows[at] == rows].mean()


@torch.no_grad()
def outputs(encoder: nn.Module, frames: Frames, rows: Ints) -> tuple[Tensor, Tensor]:
    """An encoder's float states and logits for some frames, as they were scanned."""
    device, answers = cluster.device(), []
    encoder.eval().to(device)
    for part in np.array_split(rows, 1 + len(rows) // _CHUNK):
        images, sides = network_input(frames.canvases[part]), torch.from_numpy(frames.side[part])
        answers.append([answer.cpu() for answer in encoder(images.to(device), sides.to(device))])
    encoder.cpu()
    states, logits = (torch.cat(parts) for parts in zip(*answers, strict=True))
    return states, logits
