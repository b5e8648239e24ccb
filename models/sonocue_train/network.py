"""The plain student: convolutions and ReLUs, which run fast and lose little in int8."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

STATE_SIZE = 64
DECOY_COORDINATE = 0  # only decoys use it, which puts them square to every real state
HIDDEN = 256


class Encoder(nn.Module):
    """From an image and its side to a unit state vector and the logits of each label.

    `extra` blocks make it a teacher. They are residual, so a student without them can start from
    all the other weights.
    """

    def __init__(self, shape: tuple[int, int], sides: int, labels: int, extra: int = 0) -> None:
        super().__init__()
        self.early = nn.Sequential(
            conv(1, 32, size=8, stride=4),
            conv(32, 64, stride=2),
            Residual(conv(64, 64)),
            conv(64, 96, stride=2),
            Residual(conv(96, 96)),
        )
        self.extra_convs = nn.Sequential(*(Residual(conv(96, 96)) for _ in range(extra)))
        cells = math.ceil(shape[0] / 16) * math.ceil(shape[1] / 16)
        self.gather = nn.Sequential(
            conv(96, 40, size=1), nn.Flatten(), nn.Linear(40 * cells, HIDDEN, bias=False)
        )
        self.side = nn.Embedding(sides, HIDDEN)
        nn.init.normal_(self.side.weight, std=0.3)
        self.late = nn.Sequential(nn.BatchNorm1d(HIDDEN), nn.ReLU(), Residual(_dense(HIDDEN)))
        self.extra_denses = nn.Sequential(*(Residual(_dense(HIDDEN)) for _ in range(2 * extra)))
        self.state = nn.Linear(HIDDEN, STATE_SIZE)
        self.views = nn.Linear(HIDDEN, labels)
        channels_last(self)

    def forward(self, image: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.extra_convs(self.early(image))
        hidden = self.extra_denses(self.late(self.gather(maps) + self.side(side)))
        return functional.normalize(self.state(hidden)), self.views(hidden)


class Residual(nn.Module):
    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(x, self.block(x))


def channels_last(network: nn.Module) -> None:
    """A CPU convolves much faster with its weights laid out so."""
    for weight in network.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.to(memory_format=torch.channels_last)


def weight_count(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _dense(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width, bias=False), nn.BatchNorm1d(width), nn.ReLU())
