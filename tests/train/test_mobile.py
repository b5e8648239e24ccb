"""The paper's student, without ImageNet's weights."""

from typing import NamedTuple

import numpy as np
import pytest
import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from sonocue.encoder.onnx import open_session
from sonocue_train.export import to_int8
from sonocue_train.fit import fit
from sonocue_train.mobile import RATE, MobileEncoder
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
    assert all(weight.grad is not None for weight in encoder.parameters())


def test_its_equalised_copy_is_the_same_and_stays_so_in_int8(encoder):
    images, sides, _ = batch_at(99)
    wanted = encoder(images, sides)[0].detach()
    copy = encoder.equalised(batch_at(0).images)
    torch.testing.assert_close(copy(images, sides)[0], wanted, atol=1e-4, rtol=0)

    samples = [{"image": i[None], "side": s[None]} for i, s in zip(images, sides, strict=True)]
    model = to_int8(copy, samples, ["state", "logits"])
    session = open_session(model)
    feeds = ({name: value.numpy() for name, value in sample.items()} for sample in samples)
    states = np.concatenate([session.run(["state"], feed)[0] for feed in feeds])
    assert (states * wanted.numpy()).sum(1).min() > 0.99
    assert len(model) < 3 * sum(weight.numel() for weight in encoder.parameters())
