"""One network gives the same answers in torch, ONNX Runtime and LiteRT."""

import numpy as np
import pytest
import torch

from sonocue.encoder.litert import LiteRtEncoder
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.encoder.preprocess import standardise
from sonocue.phantom.expert import anywhere
from sonocue.phantom.subject import Subject
from sonocue_train.export import to_int8
from sonocue_train.inherit import inherit
from sonocue_train.network import Encoder


class WithProbabilities(Encoder):
    def forward(self, image, side):
        state, logits = super().forward(image, side)
        return state, logits.softmax(-1)


def phantom_frames(manifest, count):
    rng = np.random.default_rng(0)
    for side, name in enumerate(manifest.protocol.sides):
        subject = Subject(side, name)
        for _ in range(count):
            image = subject.render(subject.skin.pose(anywhere(subject, rng)), 0.0)
            yield manifest.canvas.fit(image, subject.size_mm), side


def test_torch_onnx_and_litert_agree_on_a_fresh_export(bundle):
    manifest, protocol = bundle.manifest, bundle.manifest.protocol
    frames = list(phantom_frames(manifest, 24))
    images = torch.tensor(np.array([standardise(canvas)[None] for canvas, _ in frames]))
    sides = torch.tensor([side for _, side in frames])
    network = WithProbabilities(manifest.canvas.shape, len(protocol.sides), len(protocol.labels))
    inherit(network, bundle.encoder.model, images, sides)
    samples = [{"image": i[None], "side": s[None]} for i, s in zip(images, sides, strict=True)]
    model = to_int8(network, samples, ["state", "views"])

    def answers(encoder):
        seen = [encoder.encode(*frame) for frame in frames]
        return np.array([one.state for one in seen]), np.array([one.views for one in seen])

    exact = [answer.detach().numpy() for answer in network(images, sides)]
    onnx, litert = answers(OnnxEncoder(model)), answers(LiteRtEncoder(model))
    assert np.median(exact[0] @ exact[0].T) < 0.9  # or any answer would agree
    for one, other, cosine, slack in [
        (exact, onnx, 0.995, 0.1),
        (exact, litert, 0.995, 0.1),
        (onnx, litert, 0.999, 0.05),
    ]:
        assert np.vecdot(one[0], other[0]).min() > cosine
        assert one[1] == pytest.approx(other[1], abs=slack)
