"""The examiner's two networks. Their wide layers are convolutions, so that they too become int8."""

import math
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue_train.network import STATE_SIZE, Encoder, Residual, conv

FEATURES = 64
PARTS = 8  # of the mixture
_REACH = 2  # cells, each of 8 pixels, over which two latents are matched


class Look(nn.Module):
    """From an image and its state to its latent, the logits of how it faces, and its merits.

    It starts from the encoder's convolutions, which already know the anatomy.
    """

    def __init__(self, encoder: Encoder, shape: tuple[int, int], sides: int, views: int) -> None:
        super().__init__()
        early = deepcopy(encoder.early).requires_grad_(True)
        self.fine, self.coarse = early[:3], early[3:]
        self.gather = nn.Sequential(conv(96, 32, size=1), _whole(shape, 32, 192), nn.Flatten())
        self.facing = nn.Linear(192, 2 * sides)  # it must not see the state, which knows the side
        self.hidden, self.side = nn.Linear(192 + STATE_SIZE, 128), nn.Embedding(sides, 128)
        nn.init.normal_(self.side.weight, std=0.3)
        self.merits = nn.Linear(128, views)

    def forward(self, image: Tensor, state: Tensor, side: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        latent = self.fine(image)
        gathered = self.gather(self.coarse(latent))
        hidden = self.hidden(torch.cat([gathered, STATE_SIZE**0.5 * state], 1)) + self.side(side)
        return latent, self.facing(gathered), self.merits(functional.relu(hidden))


class Compare(nn.Module):
    """From two latents and their states, side by side, to the motion between them.

    That is a mixture, because two opposite motions can look alike: its parts' centres, log spreads
    and logits. The last output is the logit of nearness.
    """

    nearby: Tensor

    def __init__(self, shape: tuple[int, int], sides: int) -> None:
        super().__init__()
        self.register_buffer("nearby", _nearby(*(math.ceil(n / 8) for n in shape)), False)
        self.mix = conv(3 * FEATURES + len(self.nearby), 64, size=1)
        self.side = nn.Embedding(sides, 64)
        nn.init.normal_(self.side.weight, std=0.3)
        self.maps = nn.Sequential(
            Residual(conv(64, 64)),
            conv(64, 128, stride=2),
            Residual(conv(128, 128)),
            conv(128, 48, size=1),
            _whole(shape, 48, 256),
        )
        self.states = nn.Sequential(conv(2 * STATE_SIZE, 256, size=1), conv(256, 256, size=1))
        self.both = nn.Sequential(
            *(Residual(conv(256, 256, size=1)) for _ in range(3)), nn.Flatten()
        )
        self.out = nn.Linear(256, 13 * PARTS + 1)

    def forward(
        self, live: Tensor, goal: Tensor, states: Tensor, side: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        one, other = (
            functional.normalize(m.flatten(2) - m.flatten(2).mean(2, True)) for m in (live, goal)
        )
        cosines = (one.mT @ other).flatten(1)[:, self.nearby].to(live.dtype)
        stacked = torch.cat([live, goal, (live - goal).abs(), 6 * cosines], 1)
        mixed = self.mix(stacked.contiguous(memory_format=torch.channels_last))
        maps = self.maps(mixed + self.side(side).to(mixed.dtype)[..., None, None])
        out = self.out(self.both(maps + self.states(states[..., None, None]))).float()
        centres, spreads, logits, near = out.split([6 * PARTS, 6 * PARTS, PARTS, 1], 1)
        spreads = functional.softplus(spreads + 2.5) - 3
        return centres.reshape(-1, PARTS, 6), spreads.reshape(-1, PARTS, 6), logits, near


def _whole(shape: tuple[int, int], inputs: int, outputs: int) -> nn.Module:
    size = math.ceil(shape[0] / 16), math.ceil(shape[1] / 16)
    layer = nn.Conv2d(inputs, outputs, size, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _nearby(rows: int, columns: int) -> Tensor:
    """(shift, row, column): where each cell's match at that shift lies, among all pairs."""
    steps = torch.arange(-_REACH, _REACH + 1)
    down, across, row, column = torch.meshgrid(
        steps, steps, torch.arange(rows), torch.arange(columns), indexing="ij"
    )
    there = (row + down).clamp(0, rows - 1) * columns + (column + across).clamp(0, columns - 1)
    return ((row * columns + column) * rows * columns + there).flatten(0, 1)
