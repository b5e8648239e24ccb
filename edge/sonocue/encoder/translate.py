"""From the encoder's int8 ONNX to LiteRT, with the very same weights and scales.

ONNX marks an int8 operator by dequantising its inputs and quantising its result. LiteRT gives
each tensor a scale instead. It also wants the channels last, so every tensor with four axes is
kept that way, and turned back only for an operator that depends on their order.
"""

from typing import Any

import numpy as np
import onnx
from ai_edge_litert.schema_py_generated import Padding
from numpy.typing import ArrayLike, NDArray
from onnx.helper import get_attribute_value, tensor_dtype_to_np_dtype
from onnx.numpy_helper import to_array

from sonocue.encoder.flatbuffer import Flatbuffer, Quantisation, Tensor
from sonocue.errors import InputError

_CHANNELS_LAST, _CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)

# The operators that are known, and the one value that some of their attributes may have.
_KNOWN: dict[str, dict[str, Any]] = {
    "Add": {},
    "BatchNormalization": {"training_mode": 0},
    "Clip": {},
    "Concat": {},
    "Conv": {"auto_pad": b"NOTSET", "dilations": [1, 1]},
    "DequantizeLinear": {"axis": 0},
    "Div": {},
    "Expand": {},
    "Gather": {},
    "Gemm": {"alpha": 1, "beta": 1, "transA": 0},
    "HardSigmoid": {},
    "HardSwish": {},
    "LayerNormalization": {"axis": -1},
    "MatMul": {},
    "Mul": {},
    "QuantizeLinear": {},
    "ReduceL2": {"keepdims": 1},
    "ReduceMean": {"keepdims": 1},
    "Relu": {},
    "Reshape": {},
    "Resize": {"antialias": 0, "coordinate_transformation_mode": b"half_pixel"},
    "Softmax": {"axis": -1},
    "Squeeze": {},
    "Transpose": {},
    "Unsqueeze": {},
}
# LiteRT's names for those that treat each element alike.
_ELEMENTWISE = {"Add": "ADD", "Div": "DIV", "HardSwish": "HARD_SWISH", "Mul": "MUL", "Relu": "RELU"}


def to_litert(model: bytes) -> bytes:
    """Inputs and outputs keep their order. An InputError names what cannot be translated."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    if unknown := sorted({name for node in graph.node for name in _unknown(node)}):
        raise _refusal(", ".join(unknown))
    return _Translation(graph).pack()


class _Translation:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph, self._file = graph, Flatbuffer()
        self._arrays = {tensor.name: to_array(tensor) for tensor in graph.initializer}
        self._shapes = {
            value.name: tuple(size.dim_value for size in value.type.tensor_type.shape.dim)
            for value in (*graph.input, *graph.value_info, *graph.output)
        }
        self._quantisations = {
            node.input[0]: self._quantisation(node)
            for node in graph.node
            if node.op_type == "QuantizeLinear"
        }
        self._depthwise = {
            node.input[1] for node in graph.node if _attributes(node).get("group", 1) > 1
        }
        self._tensors: dict[str, Tensor] = {}

    def pack(self) -> bytes:
        inputs = [self._input(value) for value in self._graph.input]
        for node in self._graph.node:
            self._tensors[node.output[0]] = self._translate(node)
        outputs = [self._turned_back(value.name) for value in self._graph.output]
        return self._file.pack(inputs, outputs)

    def _input(self, value: onnx.ValueInfoProto) -> Tensor:
        dtype = tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        tensor = self._file.variable(self._shapes[value.name], dtype)
        self._tensors[value.name] = self._transpose(tensor, _CHANNELS_LAST)
        return tensor

    def _translate(self, node: onnx.NodeProto) -> Tensor:
        file, names, (result,) = self._file, list(node.input), node.output
        quantisation, shape = self._quantisations.get(result), _ordered(self._shapes[result])
        attributes = _attributes(node)
        match node.op_type, names:
            case "DequantizeLinear", [name, *_] if name in self._arrays:
                return self._weights(node)
            case "DequantizeLinear", [name, *_]:
                return self._tensors[name]  # floats are made only if something asks for them
            case "QuantizeLinear", [name, *_]:
                return self._quantise(name)
            case "Conv", _ if quantisation and self._are_int8(names):
                return self._convolve(node, [self._tensors[name] for name in names], quantisation)
            case "Conv", [name, weights, *bias] if weights in self._arrays:
                order = (1, 2, 3, 0) if weights in self._depthwise else _CHANNELS_LAST
                arrays = [self._arrays[weights].transpose(order), *map(self._arrays.get, bias)]
                constants = [file.constant(np.ascontiguousarray(array)) for array in arrays]
                return self._convolve(node, [self._floats(name), *constants], None)
            case "Add", _ if quantisation and self._are_int8(names):
                terms = [self._tensors[name] for name in names]
                return file.apply("ADD", terms, shape, quantisation, AddOptions={})
            case operator, _ if operator in _ELEMENTWISE:
                inputs = [self._floats(name, len(shape)) for name in names]
                return file.apply(_ELEMENTWISE[operator], inputs, shape)
            case "HardSigmoid", [name]:
                slope, offset = attributes.get("alpha", 0.2), attributes.get("beta", 0.5)
                line = self._affine(self._floats(name), slope, offset)
                return self._with("MINIMUM", file.apply("RELU", [line], shape), 1)
            case "ReduceMean", [name, axes]:
                return self._reduce("MEAN", self._floats(name), self._arrays[axes].tolist())
            case "ReduceL2", [name, axes]:
                x = self._floats(name)
                squares = file.apply("SQUARE", [x], x.shape)
                total = self._reduce("SUM", squares, self._arrays[axes].tolist())
                return file.apply("SQRT", [total], shape)
            case "Resize", [name, *_] if attributes.get("mode") == b"linear" and len(shape) == 4:
                inputs = [self._floats(name), file.integers(shape[1:3])]
                options = {"halfPixelCenters": True}
                return file.apply("RESIZE_BILINEAR", inputs, shape, ResizeBilinearOptions=options)
            case "BatchNormalization", [name, *rest] if len(shape) == 2:
                gain, bias, mean, variance = (self._arrays[name] for name in rest)
                gain = gain / np.sqrt(variance + attributes.get("epsilon", 1e-5))
                return self._affine(self._floats(name), gain, bias - mean * gain)
            case "LayerNormalization", [name, gain, bias] if len(shape) < 4:
                x = self._standardise(self._floats(name), attributes.get("epsilon", 1e-5))
                return self._affine(x, self._arrays[gain], self._arrays[bias])
        return self._transpose(self._in_onnx_order(node), _CHANNELS_LAST)

    def _in_onnx_order(self, node: onnx.NodeProto) -> Tensor:
        """The operators that depend on the order of the axes."""
        file, attributes, shape = self._file, _attributes(node), self._shapes[node.output[0]]
        inputs, axis = map(self._turned_back, node.input), {"axis": attributes.get("axis", 0)}
        match node.op_type:
            case "Reshape" | "Squeeze" | "Unsqueeze":
                return file.apply("RESHAPE", [next(inputs), file.integers(shape)], shape)
            case "Transpose" if "perm" in attributes:
                return self._transpose(next(inputs), attributes["perm"])
            case "Expand":
                ones = file.constant(np.ones(shape, np.float32))
                return file.apply("MUL", [next(inputs), ones], shape)
            case "Gemm" if attributes.get("transB"):
                return file.apply("FULLY_CONNECTED", [*inputs], shape, FullyConnectedOptions={})
            case "MatMul":
                return file.apply("BATCH_MATMUL", [*inputs], shape, BatchMatMulOptions={})
            case "Concat":
                return file.apply("CONCATENATION", [*inputs], shape, ConcatenationOptions=axis)
            case "Gather":
                return file.apply("GATHER", [*inputs], shape, GatherOptions=axis)
            case "Softmax":
                return file.apply("SOFTMAX", [*inputs], shape, SoftmaxOptions={"beta": 1})
            case "Clip" if len(node.input) == 2:  # with a floor and no ceiling
                return file.apply("MAXIMUM", [*inputs], shape)
        raise _refusal(f"this form of {node.op_type}")

    def _convolve(
        self, node: onnx.NodeProto, inputs: list[Tensor], quantisation: Quantisation | None
    ) -> Tensor:
        file, attributes = self._file, _attributes(node)
        maps, weights, *bias = inputs
        shape = _ordered(self._shapes[node.output[0]])
        top, left, bottom, right = attributes.get("pads", [0] * 4)
        if top or left or bottom or right:  # LiteRT's own padding is lopsided under a stride
            margins = [(0, 0), (top, bottom), (left, right), (0, 0)]
            padded = np.add(maps.shape, np.sum(margins, 1)).tolist()
            maps = file.apply("PAD", [maps, file.integers(margins)], padded, maps.quantisation)
        if not bias:  # the exporter leaves out one that is all zeros, and LiteRT needs it
            steps = weights.quantisation and weights.quantisation._replace(axis=0)
            bias = [file.constant(np.zeros(shape[-1], np.int32 if steps else np.float32), steps)]
        down, across = attributes.get("strides", [1, 1])
        options = {"padding": Padding.VALID, "strideH": down, "strideW": across}
        inputs, groups = [maps, weights, *bias], attributes.get("group", 1)
        if groups == 1:
            return file.apply("CONV_2D", inputs, shape, quantisation, Conv2DOptions=options)
        if not groups == maps.shape[-1] == shape[-1]:
            raise _refusal("Conv with another group")
        options["depthMultiplier"] = 1
        return file.apply(
            "DEPTHWISE_CONV_2D", inputs, shape, quantisation, DepthwiseConv2DOptions=options
        )

    def _standardise(self, x: Tensor, epsilon: float) -> Tensor:
        file = self._file
        centred = file.apply("SUB", [x, self._reduce("MEAN", x, [-1])], x.shape)
        variance = self._reduce("MEAN", file.apply("SQUARE", [centred], x.shape), [-1])
        spread = file.apply("SQRT", [self._with("ADD", variance, epsilon)], variance.shape)
        return file.apply("DIV", [centred, spread], x.shape)

    def _reduce(self, operator: str, x: Tensor, onnx_axes: list[int]) -> Tensor:
        order = _ordered(tuple(range(len(x.shape))))
        axes = sorted(order.index(axis % len(order)) for axis in onnx_axes)
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
        inputs = [x, self._file.integers(axes)]
        return self._file.apply(operator, inputs, shape, ReducerOptions={"keepDims": True})

    def _affine(self, x: Tensor, gain: ArrayLike, bias: ArrayLike) -> Tensor:
        return self._with("ADD", self._with("MUL", x, gain), bias)

    def _with(self, operator: str, x: Tensor, values: ArrayLike) -> Tensor:
        constant = self._file.constant(np.array(values, np.float32, ndmin=1))
        return self._file.apply(operator, [x, constant], x.shape)

    def _weights(self, node: onnx.NodeProto) -> Tensor:
        array, quantisation = self._arrays[node.input[0]], self._quantisation(node)
        if node.output[0] in self._depthwise:  # LiteRT wants their outputs on the last axis
            return self._file.constant(array.transpose(1, 2, 3, 0), quantisation._replace(axis=3))
        return self._file.constant(_channels_last(array), quantisation)

    def _quantise(self, name: str) -> Tensor:
        if self._tensors[name].quantisation is self._quantisations[name]:
            return self._tensors[name]
        tensor = self._floats(name)
        return self._file.apply("QUANTIZE", [tensor], tensor.shape, self._quantisations[name])

    def _floats(self, name: str, axes: int = 0) -> Tensor:
        """A constant gains leading axes until it has `axes`, as it would in broadcasting."""
        if name in self._arrays:
            array = np.array(self._arrays[name], ndmin=axes)
            if array.dtype == np.int64:  # indices, which the file would not align to eight bytes
                array = array.astype(np.int32)
            return self._file.constant(_channels_last(array))
        tensor = self._tensors[name]
        if axes == 4 and len(tensor.shape) != axes:
            raise _refusal("this form of broadcasting")
        if not tensor.quantisation:
            return tensor
        return self._file.apply("DEQUANTIZE", [tensor], tensor.shape)

    def _turned_back(self, name: str) -> Tensor:
        return self._transpose(self._floats(name), _CHANNELS_FIRST)

    def _transpose(self, tensor: Tensor, order: tuple[int, ...]) -> Tensor:
        if len(tensor.shape) != len(order):
            return tensor
        inputs = [tensor, self._file.integers(order)]
        return self._file.apply("TRANSPOSE", inputs, _ordered(tensor.shape, order))

    def _are_int8(self, names: list[str]) -> bool:
        return all(name in self._tensors and self._tensors[name].quantisation for name in names)

    def _quantisation(self, node: onnx.NodeProto) -> Quantisation:
        scale, zero_point = (self._arrays[name] for name in node.input[1:])
        unsigned = zero_point.dtype == np.uint8  # int8 holds the same steps, 128 lower
        return Quantisation(scale, zero_point.astype(int) - 128 * unsigned)


def _ordered(shape: tuple[int, ...], order: tuple[int, ...] = _CHANNELS_LAST) -> tuple[int, ...]:
    return tuple(shape[axis] for axis in order) if len(shape) == len(order) else shape


def _channels_last(array: NDArray[Any]) -> NDArray[Any]:
    return array.transpose(_CHANNELS_LAST) if array.ndim == 4 else array


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}


def _unknown(node: onnx.NodeProto) -> list[str]:
    if node.op_type not in _KNOWN:
        return [node.op_type]
    return [
        f"{node.op_type} with another {name}"
        for name, value in _attributes(node).items()
        if value != _KNOWN[node.op_type].get(name, value)
    ]


def _refusal(what: str) -> InputError:
    return InputError(f"The encoder uses {what}, with no translation to LiteRT: run it on cpu.")
