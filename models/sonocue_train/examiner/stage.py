"""From frames to the examiner's two int8 models."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader

from sonocue.bundle.archive import Bundle
from sonocue.encoder.examiner import Examiner
from sonocue_train.examiner.groups import GROUP, Batch, Groups
from sonocue_train.examiner.learner import Learner
from sonocue_train.examiner.network import Compare, Look
from sonocue_train.export import to_int8
from sonocue_train.fit import fit
from sonocue_train.frames import Frames
from sonocue_train.inherit import inherit
from sonocue_train.network import Encoder
from sonocue_train.recipe import Recipe

_VALIDATION = 40, 32  # batches, and groups in each
_CALIBRATION_GROUPS = 48


def train_examiner(
    bundle: Bundle, frames: Frames, recipe: Recipe, checkpoint: Path, progress: Progress
) -> Learner:
    """On a GPU if there is one, with every spare core making its batches."""
    steps, on_gpu = recipe.examiner_steps, torch.cuda.is_available()
    _, rows, columns = frames.canvases.shape
    protocol, sample = bundle.manifest.protocol, Groups(frames, _CALIBRATION_GROUPS)[0]
    encoder = Encoder((rows, columns), len(protocol.sides), len(protocol.labels))
    inherit(encoder, bundle.encoder.model, sample.images[:, 0], sample.sides)
    learner = Learner(encoder, frames).to("cuda" if on_gpu else "cpu")
    for weight in learner.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.to(memory_format=torch.channels_last)
    batches: Iterator[Batch] | None = None

    def loss_at(step: int) -> Tensor:
        nonlocal batches
        batches = batches or _from(step, Groups(frames, recipe.examiner_groups), steps, on_gpu)
        loss: Tensor = learner(next(batches))[0]
        return loss

    fit(learner, loss_at, steps, checkpoint, progress, "Training the examiner")
    return learner


def _from(step: int, groups: Groups, steps: int, on_gpu: bool) -> Iterator[Batch]:
    workers = (os.process_cpu_count() or 1) - 1 if on_gpu else 0
    yield from DataLoader(
        groups,
        batch_size=None,
        sampler=range(step, steps),
        num_workers=workers,
        pin_memory=on_gpu,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        multiprocessing_context="fork" if workers else None,  # any other would copy the frames
    )


@torch.no_grad()
def examine(learner: Learner, frames: Frames) -> dict[str, float]:
    """How often it answers each question rightly, on the subjects that training held out."""
    count, size = _VALIDATION
    groups = Groups(frames, size, held_out=True)
    rights = [learner.eval()(groups[n])[1] for n in range(count if groups else 0)]
    return {name: sum(float(r[name]) for r in rights) / count for name in next(iter(rights), ())}


@torch.no_grad()
def export(learner: Learner, frames: Frames) -> Examiner:
    learner, batch = learner.eval().cpu(), Groups(frames, _CALIBRATION_GROUPS)[0]
    looks, pairs = [], []
    groups = zip(batch.images, learner.states(batch), batch.sides[:, None], strict=True)
    for images, states, side in groups:
        latents = learner.look(images, states, side)[0].contiguous()
        for n in range(GROUP):
            looks.append({"image": images[[n]], "state": states[[n]], "side": side})
            both = states[[n, 0]].view(1, -1)
            pairs.append({"live": latents[[n]], "goal": latents[:1], "states": both, "side": side})
    return Examiner(
        to_int8(_DeployedLook(learner.look), looks, ["maps", "facing", "merits"]),
        to_int8(
            _DeployedCompare(learner.compare), pairs, ["centres", "spreads", "weights", "nearness"]
        ),
    )


class _DeployedLook(nn.Module):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look

    def forward(self, image: Tensor, state: Tensor, side: Tensor) -> tuple[Tensor, ...]:
        latent, facing, merits = self.look(image, state, side)
        return latent, facing.softmax(1), merits


class _DeployedCompare(nn.Module):
    def __init__(self, compare: Compare) -> None:
        super().__init__()
        self.compare = compare

    def forward(
        self, live: Tensor, goal: Tensor, states: Tensor, side: Tensor
    ) -> tuple[Tensor, ...]:
        centres, log_spreads, logits, near = self.compare(live, goal, states, side)
        return centres, log_spreads.exp(), logits.softmax(1), near.sigmoid()
