"""The student of Schueler et al. (section IV-E): MobileNetV3-Small and a small transformer.

Theirs regresses the tokens of a clip. The box encodes one canvas at a time, so this transformer
attends over one frame's cells and gives the state itself.
"""

import math
from copy import deepcopy
from itertools import pairwise
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonocue_train.network import STATE_SIZE, channels_last
from sonocue_train.pretrained.hub import loading

RATE = 2e-3  # for `fit`
FLOAT_CONVOLUTIONS = 11  # rounding these first ones does most of the harm, and saves no time
_WEIGHTS = "mobilenetv3_small_100.lamb_in1k"
_STRIDE, _CHANNELS = 32, 576
_ENLARGEMENT = 1.6  # the usual canvas becomes 128 pixels, or four cells, each way
_FROZEN = ("conv_stem", "bn1", "blocks.0")
_WIDTH = 128
_LAYERS = 2
_FAINTEST = 0.05  # a channel that these images leave dark may not stay so


class MobileEncoder(nn.Module):
    """From an image and its side to a unit state vector and the logits of each label."""

    def __init__(
        self, shape: tuple[int, int], sides: int, labels: int, pretrained: bool = True
    ) -> None:
        super().__init__()
        rows, columns = (math.ceil(_ENLARGEMENT * pixels / _STRIDE) for pixels in shape)
        self._size = rows * _STRIDE, columns * _STRIDE
        self.features = _mobilenet(pretrained)
        self.narrow = nn.Linear(_CHANNELS, _WIDTH)
        self.places = nn.Parameter(0.5 * torch.randn(1, rows * columns, _WIDTH))
        self.side = nn.Embedding(sides, _WIDTH)
        self.layers = nn.Sequential(*(_layer() for _ in range(_LAYERS)), nn.LayerNorm(_WIDTH))
        self.state = nn.Linear(_WIDTH, STATE_SIZE)
        self.views = nn.Linear(_WIDTH, labels)

    def forward(self, image: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.features(functional.interpolate(image, self._size, mode="bilinear"))
        # As one matrix this exports as a Gemm, from which on `to_int8` leaves a model in float.
        cells = self.narrow(maps.permute(0, 2, 3, 1).reshape(-1, _CHANNELS))
        cells = cells.view(len(image), -1, _WIDTH) + self.places
        # The side's token gathers the answer.
        hidden = self.layers(torch.cat([self.side(side)[:, None], cells], 1))[:, 0]
        return functional.normalize(self.state(hidden)), self.views(hidden)

    @torch.no_grad()
    def equalised(self, images: Tensor) -> Self:
        """A copy for export that gives the same answers, from some typical images.

        A layer's channels share one int8 scale, and here they differ a hundredfold, so rounding
        would wipe out the faint ones. The copy's convolutions pass channels of one size.
        """
        copy = deepcopy(self).eval()
        # timm's norms hold their activations.
        layers: list[Any] = [m for m in copy.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
        pairs = [(norm, conv) for norm, conv in pairwise(layers) if _activates(norm)]
        seen: dict[nn.Module, Tensor] = {}
        hooks = [
            norm.act.register_forward_pre_hook(lambda act, maps: seen.update({act: _span(*maps)}))
            for norm, _ in pairs
        ]
        copy(images, images.new_zeros(len(images), dtype=torch.int64))
        for hook in hooks:
            hook.remove()
        for norm, conv in pairs:
            span = seen[norm.act]
            before = span.abs().amax(0).clamp(min=_FAINTEST)
            norm.weight /= before.flatten()
            norm.bias /= before.flatten()
            norm.act = nn.Sequential(_Gain(before), norm.act)
            if conv.groups > 1:  # only a depthwise convolution has an int8 scale for each input
                after = norm.act[1](span).abs().amax(0).clamp(min=_FAINTEST)
                norm.act.append(_Gain(1 / after))
                conv.weight *= after[:, None]
        return copy


class _Gain(nn.Module):
    def __init__(self, gain: Tensor) -> None:
        super().__init__()
        self.gain = nn.Buffer(gain)

    def forward(self, maps: Tensor) -> Tensor:
        return maps * self.gain


def _activates(layer: nn.Module) -> bool:
    return isinstance(getattr(layer, "act", None), nn.ReLU | nn.Hardswish)


def _span(maps: Tensor) -> Tensor:
    """Values from each channel's least to its greatest, as (value, channel, 1, 1)."""
    least, most = maps.amin((0, 2, 3), keepdim=True), maps.amax((0, 2, 3), keepdim=True)
    return torch.lerp(least, most, torch.linspace(0, 1, 64).view(-1, 1, 1, 1))


def _mobilenet(pretrained: bool) -> nn.Module:
    """For grey images, and without its classifier."""
    with loading(f"timm/{_WEIGHTS}", "connect to the model hub, or give --student plain"):
        import timm

        whole = timm.create_model(_WEIGHTS, pretrained, in_chans=1)
    features = nn.Sequential(*map(whole.get_submodule, ("conv_stem", "bn1", "blocks")))
    # The finest layers cost the most to train, and edges are edges in any picture.
    for name in _FROZEN:
        whole.get_submodule(name).requires_grad_(False)
    channels_last(features)
    return features


def _layer() -> nn.Module:
    return nn.TransformerEncoderLayer(_WIDTH, 4, 2 * _WIDTH, 0.0, batch_first=True, norm_first=True)
