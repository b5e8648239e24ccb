"""From a trained network to int8 ONNX."""

import logging
import tempfile
import warnings
from itertools import dropwhile
from pathlib import Path
from types import SimpleNamespace

import onnx
import torch
from torch import Tensor, nn

from sonocue.encoder.onnx import load_runtime
from sonocue_train.batches import Batches
from sonocue_train.frames import Frames
from sonocue_train.mobile import FLOAT_CONVOLUTIONS, MobileEncoder

_CALIBRATION_BATCHES = 3


class _Deployed(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, image: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        state, logits = self.encoder(image, side)
        return state, logits.softmax(-1)


def export_encoder(encoder: nn.Module, frames: Frames) -> bytes:
    batches = Batches(frames, seed=3)
    samples = [
        {"image": image[None], "side": side[None]}
        for batch in map(batches, range(_CALIBRATION_BATCHES))
        for image, side in zip(batch.images, batch.sides, strict=True)
    ]
    exact = 0
    if isinstance(encoder, MobileEncoder):
        exact = FLOAT_CONVOLUTIONS
        encoder = encoder.equalised(torch.cat([sample["image"] for sample in samples]))
    return to_int8(_Deployed(encoder), samples, ["state", "views"], exact)


def to_int8(
    network: nn.Module, samples: list[dict[str, Tensor]], outputs: list[str], exact: int = 0
) -> bytes:
    """`samples` are typical inputs, by name. The first `exact` convolutions stay float."""
    load_runtime()
    from onnxruntime import quantization

    feeds = ({name: value.numpy() for name, value in sample.items()} for sample in samples)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.onnx"
        logging.disable(logging.WARNING)  # both tools advise on things that do not apply here
        try:
            model = to_onnx(network, samples[0], outputs)
            # The dense layers stay float: rounding what passes between them only loses precision.
            dense = dropwhile(lambda node: node.op_type != "Gemm", model.graph.node)
            places = [n for n, node in enumerate(model.graph.node) if node.op_type == "Conv"]
            early = model.graph.node[: places[exact]] if exact else []
            quantization.quantize_static(
                model,
                path,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                op_types_to_quantize=["Conv", "Add", "Relu"],
                nodes_to_exclude=[node.name for node in (*early, *dense)],
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,  # full-range weights overflow on x86 without VNNI
            )
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()


def to_onnx(network: nn.Module, sample: dict[str, Tensor], outputs: list[str]) -> onnx.ModelProto:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            network.eval(),
            tuple(sample.values()),
            input_names=list(sample),
            output_names=outputs,
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes the source file of every node, which is no one else's business.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    return model
