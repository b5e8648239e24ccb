"""The paper's student, without ImageNet's weights."""

from typing import NamedTuple

import numpy as np
import pytest
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from sonocue.encoder.onnx import open_session
from sonocue.encoder.translate import to_litert
from sonocue_train.export import to_int8
from sonocue_train.fit import fit
from sonocue_train.mobile import FLOAT_CONVOLUTIONS, RATE, MobileEncoder
from sonocue_train.network import STATE_SIZE

SHAPE = (20, 40)  # two cells


class Batch(NamedTuple):
    images: Tensor
    sides: Tensor
    labels: Tensor


def batch_at(number):
    """Stripes that run across, or down."""
    labels, sides = torch.arange(8) % 2, torch.arange(8) // 4
    rows, columns = torch.meshgrid(*map(torch.arange, SHAPE), indexing="ij")
    noise = torch.randn(8, *SHAPE, generator=torch.Generator().manual_seed(number))
    images = torch.stack([rows, columns]).sin()[labels] + 0.2 * noise
    return Batch(images[:, None], sides, labels)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    torch.manual_seed(0)
    encoder = MobileEncoder(SHAPE, sides=2, labels=2, pretrained=False)
    norms = [layer for layer in encoder.modules() if isinstance(layer, nn.BatchNorm2d)]
    norms[0].weight.data[0] = 300  # ImageNet's weights have channels that drown the rest
    for norm in norms:
        norm.momentum = 0.9  # or so few steps would leave its averages behind

    def loss_of(batch):
        states, logits = encoder(batch.images, batch.sides)
        guesses = torch.cat([logits, 4 * states[:, :2]])
        return functional.cross_entropy(guesses, batch.labels.repeat(2))

    checkpoint = tmp_path_factory.mktemp("mobile") / "checkpoint"
    fit(encoder, batch_at, loss_of, 20, checkpoint, Progress(disable=True), "", 4 * RATE)
    return encoder


def test_it_learns_with_every_weight_and_knows_the_side(encoder):
    images, sides, labels = batch_at(99)
    states, logits = encoder(images, sides)
    assert torch.equal(logits.argmax(1), labels)
    assert states.shape == (8, STATE_SIZE)
    torch.testing.assert_close(states.norm(dim=1), torch.ones(8))
    assert not torch.allclose(states, encoder(images, 1 - sides)[0], atol=0.01)
    assert all(w.grad is not None for w in encoder.parameters() if w.requires_grad)


@pytest.fixture(scope="module")
def samples():
    images, sides, _ = batch_at(99)
    return [{"image": i[None], "side": s[None]} for i, s in zip(images, sides, strict=True)]


@pytest.fixture(scope="module")
def model(encoder, samples):
    return to_int8(
        encoder.equalised(batch_at(0).images), samples, ["state", "logits"], FLOAT_CONVOLUTIONS
    )


def test_its_equalised_copy_is_the_same(encoder):
    images, sides, _ = batch_at(99)
    copy = encoder.equalised(batch_at(0).images)
    torch.testing.assert_close(copy(images, sides)[0], encoder(images, sides)[0], atol=1e-4, rtol=0)


def test_torch_onnx_and_litert_agree(encoder, samples, model, capfd):
    session, interpreter = open_session(model), Interpreter(model_content=to_litert(model))
    interpreter.allocate_tensors()
    assert "WARNING" not in capfd.readouterr().err
    for sample in samples:
        feed = {name: value.numpy() for name, value in sample.items()}
        for tensor, value in zip(interpreter.get_input_details(), feed.values(), strict=True):
            interpreter.set_tensor(tensor["index"], value)
        interpreter.invoke()
        litert = [interpreter.get_tensor(t["index"]) for t in interpreter.get_output_details()]
        exact, onnx = [x.detach().numpy() for x in encoder(**sample)], session.run(None, feed)
        for one, two, cosine in [(exact, onnx, 0.99), (exact, litert, 0.99), (onnx, litert, 0.995)]:
            assert np.vecdot(one[0], two[0]) > cosine
            assert one[1].argmax() == two[1].argmax()


def test_all_but_the_first_convolutions_are_int8_on_both_runtimes(encoder, model):
    assert len(model) < 3 * sum(weight.numel() for weight in encoder.parameters())
    translated = schema.ModelT.InitFromPackedBuf(to_litert(model))
    (graph,), int8, int32 = translated.subgraphs, schema.TensorType.INT8, schema.TensorType.INT32
    kinds = schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.DEPTHWISE_CONV_2D
    types = [
        [graph.tensors[number].type for number in (*step.inputs, *step.outputs)]
        for step in graph.operators
        if translated.operatorCodes[step.opcodeIndex].builtinCode in kinds
    ]
    count = sum(isinstance(layer, nn.Conv2d) for layer in encoder.modules())
    floats = [[schema.TensorType.FLOAT32] * 4] * FLOAT_CONVOLUTIONS
    assert types == floats + [[int8, int8, int32, int8]] * (count - FLOAT_CONVOLUTIONS)
