"""From frames to the examiner's two int8 models."""

from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from sonocue.bundle.archive import Bundle
from sonocue.encoder.examiner import Examiner
from sonocue.encoder.onnx import open_session
from sonocue_train import cluster
from sonocue_train.examiner.groups import GROUP, Groups
from sonocue_train.examiner.learner import Learner
from sonocue_train.examiner.network import Compare, Look
from sonocue_train.export import to_int8
from sonocue_train.fit import fit
from sonocue_train.frames import Frames
from sonocue_train.inherit import inherit
from sonocue_train.network import Encoder, channels_last
from sonocue_train.recipe import Recipe

_VALIDATION = 40, 32  # batches, and groups in each
_CALIBRATION_GROUPS = 48
# A poor examiner stops good exams as mirrored, and announces returns that are not.
_LEAST_RIGHT = {"facing": 0.9, "ranking": 0.75, "returning": 0.9}


def train_examiner(
    bundle: Bundle, frames: Frames, recipe: Recipe, checkpoint: Path, progress: Progress
) -> Learner:
    _, rows, columns = frames.canvases.shape
    protocol, sample = bundle.manifest.protocol, Groups(frames, _CALIBRATION_GROUPS)[0]
    encoder = Encoder((rows, columns), len(protocol.sides), len(protocol.labels))
    try:
        inherit(encoder, bundle.encoder.model, sample.images[:, 0], sample.sides)
        frozen: nn.Module = encoder
    except KeyError, RuntimeError:  # another network, so its convolutions start from nothing
        frozen = _Exported(bundle.encoder.model)
    learner = Learner(encoder, frozen, frames).to(cluster.device())
    channels_last(learner)
    groups, steps = Groups(frames, recipe.examiner_groups), recipe.examiner_steps
    title = "Training the examiner"
    fit(learner, groups.__getitem__, lambda b: learner(b)[0], steps, checkpoint, progress, title)
    return learner.cpu()


@torch.no_grad()
def examine(learner: Learner, frames: Frames) -> dict[str, float]:
    """How often it answers each question rightly, on the subjects that training held out."""
    count, size = _VALIDATION
    groups = Groups(frames, size, held_out=True)
    rights = [learner.eval()(groups[n])[1] for n in range(count if groups else 0)]
    return {name: sum(float(r[name]) for r in rights) / count for name in next(iter(rights), ())}


def shortfalls(rights: dict[str, float]) -> str:
    """In words, and empty if there are none."""
    return " and ".join(
        f"it is right on {name} for {rights.get(name, 0):.0%} of held-out cases, not {least:.0%}"
        for name, least in _LEAST_RIGHT.items()
        if rights.get(name, 0) < least
    )


@torch.no_grad()
def export(learner: Learner, frames: Frames) -> Examiner:
    learner, batch = learner.eval(), Groups(frames, _CALIBRATION_GROUPS)[0]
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


class _Exported(nn.Module):
    def __init__(self, model: bytes) -> None:
        super().__init__()
        self._session = open_session(model)

    def forward(self, images: Tensor, sides: Tensor) -> tuple[Tensor]:
        pairs = zip(images.cpu().numpy()[:, None], sides.cpu().numpy()[:, None], strict=True)
        states = [self._session.run(["state"], {"image": i, "side": s})[0] for i, s in pairs]
        return (torch.from_numpy(np.concatenate(states)).to(images.device),)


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
