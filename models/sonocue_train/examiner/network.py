"""The examiner's two networks. Their wide layers are convolutions, so that they too become int8."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue_train.network import Residual, conv

FEATURES = 96
PARTS = 8  # of the mixture
_REACH = 3  # cells, each of 8 pixels, over which two latents are matched


class Look(nn.Module):
    """From an image to its latent, the logits of how it faces, and its merit as each view."""

    def __init__(self, shape: tuple[int, int], sides: int, views: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            conv(1, 32, size=6, stride=2),
            conv(32, 64, stride=2),
            Residual(conv(64, 64)),
            conv(64, FEATURES, stride=2),
            Residual(conv(FEATURES, FEATURES)),
            Residual(conv(FEATURES, FEATURES)),
        )
        self.gather = nn.Sequential(
            conv(FEATURES, 96, stride=2), conv(96, 32, size=1), _whole(shape, 32, 192), nn.Flatten()
        )
        self.facing = nn.Linear(192, 2 * sides)  # it must not be told the side
        self.hidden, self.side = nn.Linear(192, 64), nn.Embedding(sides, 64)
        self.merits = nn.Linear(64, views)

    def forward(self, image: Tensor, side: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        latent = self.trunk(image)
        gathered = self.gather(latent)
        merits = self.merits(functional.relu(self.hidden(gathered) + self.side(side)))
        return latent, self.facing(gathered), merits


class Compare(nn.Module):
    """From two latents to the motion between them.

    That is a mixture, because two opposite motions can look alike: its parts' centres, log spreads
    and logits. The last output is the logit of nearness.
    """

    nearby: Tensor

    def __init__(self, shape: tuple[int, int], sides: int) -> None:
        super().__init__()
        self.register_buffer("nearby", _nearby(*(math.ceil(n / 8) for n in shape)), False)
        self.mix = conv(2 * FEATURES + len(self.nearby), 128, size=1)
        self.side = nn.Embedding(sides, 128)
        nn.init.normal_(self.side.weight, std=0.3)
        self.body = nn.Sequential(
            *(Residual(conv(128, 128)) for _ in range(3)),
            conv(128, 128, stride=2),
            Residual(conv(128, 128)),
            conv(128, 40, size=1),
            _whole(shape, 40, 256),
            Residual(conv(256, 256, size=1)),
            nn.Flatten(),
        )
        self.out = nn.Linear(256, 13 * PARTS + 1)

    def forward(
        self, live: Tensor, goal: Tensor, side: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        one, other = (
            functional.normalize(m.flatten(2) - m.flatten(2).mean(2, True)) for m in (live, goal)
        )
        cosines = (one.mT @ other).flatten(1)[:, self.nearby]
        mixed = self.mix(torch.cat([live, goal, 6 * cosines.to(live.dtype)], 1))
        out = self.out(self.body(mixed + self.side(side).to(mixed.dtype)[..., None, None])).float()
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
