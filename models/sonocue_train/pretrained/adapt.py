"""Adapting the backbone to the scans by masked latent prediction, as V-JEPA is trained.

The backbone sees a clip with blocks hidden, and a small predictor must give the tokens that a
moving average of the backbone finds there. V-JEPA drops the hidden patches. We blank them, which
needs no knowledge of a model's insides.
"""

from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from sonocue.arrays import Ints
from sonocue_train import cluster
from sonocue_train.fit import fit
from sonocue_train.frames import Frames
from sonocue_train.pretrained.backbone import Backbone
from sonocue_train.work import Work

_CLIPS = 16
_HIDDEN_SHARE = 0.6  # at least
_WIDTH = 128
_PREDICTOR_RATE = 1e-3
_BACKBONE_RATE = 3e-5


class Puzzles(NamedTuple):
    clips: Tensor
    hidden: Tensor  # (clip, row, column) of cells


class Adaptation(nn.Module):
    def __init__(self, backbone: Backbone, steps: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.online, self.target = backbone, deepcopy(backbone).requires_grad_(False)
        self.predictor = _Predictor(backbone.grid**2, backbone.width)
        # The average reaches back a tenth of the run, and no further than V-JEPA's 500 steps.
        self._pull = min(max(10 / steps, 0.002), 0.5)

    def forward(self, puzzles: Puzzles) -> Tensor:
        """Move the target towards the last step's weights, and give this step's loss."""
        with torch.no_grad():
            for slow, fast in zip(self.target.parameters(), self.online.parameters(), strict=True):
                slow.lerp_(fast, self._pull)
            wanted = functional.layer_norm(self.target.eval()(puzzles.clips), [self.target.width])
        hidden = puzzles.hidden.flatten(1)
        guessed = self.predictor(self.online(*puzzles))
        return functional.l1_loss(guessed[hidden], wanted[hidden])


def adapt(
    backbone: Backbone, frames: Frames, steps: int, work: Work, progress: Progress
) -> Backbone:
    """Trains `backbone` and returns its moving average, which is what V-JEPA keeps."""
    model = Adaptation(backbone, steps).to(cluster.device())
    rows = np.flatnonzero(frames.recorded & ~frames.held_out)
    train = partial(fit, model, partial(_puzzles, backbone, frames, rows), model)
    used = _used_weights(backbone)

    # The predictor learns alone at first, since a new one's gradients would only do harm.
    backbone.requires_grad_(False)
    path = work.next("predictor", steps)
    train(steps // 4, path, progress, "Training the predictor", _PREDICTOR_RATE)
    for weight in used:
        weight.requires_grad_(True)
    train(steps, work.next("adapted"), progress, "Adapting the teacher", _BACKBONE_RATE)
    return model.target


class _Predictor(nn.Module):
    def __init__(self, cells: int, width: int) -> None:
        super().__init__()
        self.narrow, self.widen = nn.Linear(width, _WIDTH), nn.Linear(_WIDTH, width)
        self.places = nn.Parameter(0.2 * torch.randn(1, cells, _WIDTH))
        layer = partial(nn.TransformerEncoderLayer, dropout=0.0, batch_first=True, norm_first=True)
        self.layers = nn.Sequential(*(layer(_WIDTH, 4, 2 * _WIDTH) for _ in range(2)))

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = functional.layer_norm(tokens, tokens.shape[-1:])
        return torch.add(tokens, self.widen(self.layers(self.narrow(tokens) + self.places)))


def _puzzles(backbone: Backbone, frames: Frames, rows: Ints, number: int) -> Puzzles:
    rng = np.random.default_rng([4, number])
    hidden = np.stack([_blocks(backbone.grid, rng) for _ in range(_CLIPS)])
    return Puzzles(backbone.clips(frames, rng.choice(rows, _CLIPS)), torch.from_numpy(hidden))


def _blocks(grid: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    hidden = np.zeros((grid, grid), bool)
    while hidden.mean() < _HIDDEN_SHARE:
        height, width = np.ceil(grid * rng.uniform(0.25, 0.5, 2)).astype(int)
        top, left = rng.integers(grid - height + 1), rng.integers(grid - width + 1)
        hidden[top : top + height, left : left + width] = True
    return hidden


def _used_weights(backbone: Backbone) -> list[nn.Parameter]:
    """Distributed training would wait for the gradient of an idle one, such as a mask token."""
    weights = list(backbone.parameters())
    gradients = torch.autograd.grad(backbone(backbone.blank()).sum(), weights, allow_unused=True)
    return [weight for weight, slope in zip(weights, gradients, strict=True) if slope is not None]
