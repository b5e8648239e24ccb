"""MobileNetV3-Small (Howard et al., 2019) on four frames, then a two-layer transformer.

It is written straight into ONNX, with batch norm folded in, so that timing it needs no torch.
"""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

CLIP_FRAMES = 4
SIDE_PIXELS = 224
_WIDTH, _HEADS, _TOKENS = 192, 4, CLIP_FRAMES * (SIDE_PIXELS // 32) ** 2

# Kernel, expanded channels, output channels, squeezed channels (0 for none), activation, stride.
_BLOCKS = (
    (3, 16, 16, 8, "Relu", 2),
    (3, 72, 24, 0, "Relu", 2),
    (3, 88, 24, 0, "Relu", 1),
    (5, 96, 40, 24, "HardSwish", 2),
    (5, 240, 40, 64, "HardSwish", 1),
    (5, 240, 40, 64, "HardSwish", 1),
    (5, 120, 48, 32, "HardSwish", 1),
    (5, 144, 48, 40, "HardSwish", 1),
    (5, 288, 96, 72, "HardSwish", 2),
    (5, 576, 96, 144, "HardSwish", 1),
    (5, 576, 96, 144, "HardSwish", 1),
)


def baseline_network() -> bytes:
    net = _Builder()
    x, channels = net.op("HardSwish", net.conv("clip", 3, 16, size=3, stride=2)), 16
    for size, wide, out, squeezed, activation, stride in _BLOCKS:
        y = x if wide == channels else net.op(activation, net.conv(x, channels, wide))
        y = net.op(activation, net.conv(y, wide, wide, size, stride, groups=wide))
        if squeezed:
            gate = net.op("Relu", net.conv(net.op("GlobalAveragePool", y), wide, squeezed))
            y = net.op("Mul", y, net.op("HardSigmoid", net.conv(gate, squeezed, wide)))
        y = net.conv(y, wide, out)
        x, channels = net.op("Add", x, y) if stride == 1 and out == channels else y, out
    x = net.op("HardSwish", net.conv(x, channels, 576))

    x = net.dense(net.reshape(net.op("Transpose", x, perm=[0, 2, 3, 1]), _TOKENS, 576), 576, _WIDTH)
    for _ in range(2):
        x = net.op("Add", x, net.attention(net.norm(x)))
        hidden = net.op("Relu", net.dense(net.norm(x), _WIDTH, 4 * _WIDTH))
        x = net.op("Add", x, net.dense(hidden, 4 * _WIDTH, _WIDTH))
    state = net.op("ReduceMean", x, axes=[0])

    clip_shape = [CLIP_FRAMES, 3, SIDE_PIXELS, SIDE_PIXELS]
    graph = helper.make_graph(
        net.nodes,
        "baseline",
        [helper.make_tensor_value_info("clip", TensorProto.FLOAT, clip_shape)],
        [helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, _WIDTH])],
        net.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._rng = np.random.default_rng(0)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def conv(
        self, x: str, inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1
    ) -> str:
        weight = self._random(inputs // groups * size**2, outputs, inputs // groups, size, size)
        shape = {"strides": [stride] * 2, "pads": [size // 2] * 4, "group": groups}
        return self.op("Conv", x, weight, self._random(4, outputs), **shape)

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        return self.op("Gemm", x, self._random(inputs, inputs, outputs), self._random(4, outputs))

    def norm(self, x: str) -> str:
        return self.op("LayerNormalization", x, self._random(1, _WIDTH))

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self._constant(np.array(shape)))

    def attention(self, x: str) -> str:
        query, key, value = (
            self.op(
                "Transpose",
                self.reshape(self.dense(x, _WIDTH, _WIDTH), _TOKENS, _HEADS, -1),
                perm=order,
            )
            for order in ([1, 0, 2], [1, 2, 0], [1, 0, 2])
        )
        scale = self._constant(np.array(_HEADS / _WIDTH, np.float32) ** 0.5)
        scores = self.op("Softmax", self.op("Mul", self.op("MatMul", query, key), scale))
        mixed = self.op("Transpose", self.op("MatMul", scores, value), perm=[1, 0, 2])
        return self.dense(self.reshape(mixed, _TOKENS, _WIDTH), _WIDTH, _WIDTH)

    def _random(self, fan_in: int, *shape: int) -> str:
        """Scaled so that no activation shrinks to a denormal, which would slow it unfairly."""
        return self._constant(self._rng.standard_normal(shape, np.float32) / fan_in**0.5)

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name
