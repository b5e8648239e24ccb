"""Read a bundle's encoder back into torch, so that training can carry on from it."""

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

_WEIGHT_RMS = 0.12  # about where `fit` holds a layer. Its steps suit weights of this size


@torch.no_grad()
def inherit(encoder: nn.Module, model: bytes, images: Tensor, sides: Tensor) -> None:
    """Raises KeyError or RuntimeError if the model is another network than this one.

    Export folded each normalisation into the layer before it. They are parted again, with the
    statistics of these images, and the function stays as it was.
    """
    stored = _weights(model)
    encoder.eval().load_state_dict(stored, strict=False)
    for name, block in encoder.named_modules():
        match list(block.children()):
            case [
                nn.Conv2d() | nn.Linear() as layer,
                nn.BatchNorm2d() | nn.BatchNorm1d() as norm,
                _,
            ]:
                scale = layer.weight.flatten(1).square().mean(1).sqrt() / _WEIGHT_RMS + 1e-8
                layer.weight /= scale.view(-1, *[1] * (layer.weight.ndim - 1))
                sums = _input_of(norm, encoder, images, sides).transpose(0, 1).flatten(1)
                mean, variance = sums.mean(1), sums.var(1)
                unfolded = {
                    "running_mean": mean,
                    "running_var": variance,
                    "weight": scale * (variance + norm.eps).sqrt(),
                    "bias": scale * mean + stored[f"{name}.0.weight_bias"],
                }
                norm.load_state_dict(unfolded, strict=False)


def _weights(model: bytes) -> dict[str, Tensor]:
    arrays = {
        tensor.name.removeprefix("encoder."): to_array(tensor).astype(np.float32)
        for tensor in onnx.load_from_string(model).graph.initializer
    }
    for quantised in [name for name in arrays if name.endswith("_quantized")]:
        name = quantised.removesuffix("_quantized")
        scale = arrays[f"{quantised if name.endswith('_bias') else name}_scale"]
        arrays[name] = (arrays[quantised].T * scale).T  # symmetric, with a scale for each channel
    return {name: torch.tensor(array) for name, array in arrays.items()}


def _input_of(module: nn.Module, encoder: nn.Module, images: Tensor, sides: Tensor) -> Tensor:
    seen: list[Tensor] = []
    with module.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):
        encoder(images, sides)
    return seen[0]
