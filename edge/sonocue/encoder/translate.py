"""From the encoder's int8 ONNX to LiteRT, with the very same weights and scales.

ONNX marks an int8 operator by dequantising its inputs and quantising its result. LiteRT gives
each tensor a scale instead, and wants the channels last.
"""

from typing import Any

import numpy as np
import onnx
from ai_edge_litert.schema_py_generated import Padding
from numpy.typing import NDArray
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
    "Conv": {"auto_pad": b"NOTSET", "dilations": [1, 1], "group": 1},
    "DequantizeLinear": {"axis": 0},
    "Div": {},
    "Expand": {},
    "Gather": {"axis": 0},
    "Gemm": {"alpha": 1, "beta": 1, "transA": 0},
    "QuantizeLinear": {},
    "ReduceL2": {"keepdims": 1},
    "Relu": {},
    "Reshape": {},
    "Softmax": {"axis": -1},
}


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
        self._tensors: dict[str, Tensor] = {}

    def pack(self) -> bytes:
        inputs = [self._input(value) for value in self._graph.input]
        for node in self._graph.node:
            self._tensors[node.output[0]] = self._translate(node)
        return self._file.pack(inputs, [self._floats(value.name) for value in self._graph.output])

    def _input(self, value: onnx.ValueInfoProto) -> Tensor:
        dtype = tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        self._tensors[value.name] = self._file.variable(self._shapes[value.name], dtype)
        return self._tensors[value.name]

    def _translate(self, node: onnx.NodeProto) -> Tensor:
        """An int8 result has its channels last, and a float one has ONNX's own order."""
        file, names, (result,) = self._file, list(node.input), node.output
        quantisation, shape = self._quantisations.get(result), self._shapes[result]
        match node.op_type, names:
            case "DequantizeLinear", [name, *_] if name in self._arrays:
                return file.constant(self._channels_last(name), self._quantisation(node))
            case "DequantizeLinear", [name, *_]:
                return self._tensors[name]  # floats are made only if something asks for them
            case "QuantizeLinear", [name, *_]:
                return self._quantise(name)
            case "Conv", _ if quantisation and self._are_int8(names):
                return self._convolve(node, quantisation)
            case "Add", _ if quantisation and self._are_int8(names):
                terms = [self._tensors[name] for name in names]
                return file.apply("ADD", terms, _ordered(shape), quantisation, AddOptions={})
            case "BatchNormalization", [name, *rest] if len(shape) == 2:
                gain, bias, mean, variance = (self._arrays[name] for name in rest)
                gain = gain / np.sqrt(variance + _attributes(node).get("epsilon", 1e-5))
                scaled = file.apply("MUL", [self._floats(name), file.constant(gain)], shape)
                return file.apply("ADD", [scaled, file.constant(bias - mean * gain)], shape)
            case "Gemm", _ if _attributes(node).get("transB"):
                inputs = [self._floats(name) for name in names]
                return file.apply("FULLY_CONNECTED", inputs, shape, FullyConnectedOptions={})
            case "ReduceL2", [name, axes]:
                x = self._floats(name)
                squares = file.apply("SQUARE", [x], x.shape)
                inputs = [squares, file.integers(self._arrays[axes].tolist())]
                total = file.apply("SUM", inputs, shape, ReducerOptions={"keepDims": True})
                return file.apply("SQRT", [total], shape)
            case "Reshape", [name, _]:
                return file.apply("RESHAPE", [self._floats(name), file.integers(shape)], shape)
            case "Expand", [name, _]:
                ones = file.constant(np.ones(shape, np.float32))
                return file.apply("MUL", [self._floats(name), ones], shape)
            case "Softmax", [name]:
                return file.apply(
                    "SOFTMAX", [self._floats(name)], shape, SoftmaxOptions={"beta": 1}
                )
            case "Clip", [_, _]:  # with a floor and no ceiling
                return file.apply("MAXIMUM", [self._floats(name) for name in names], shape)
            case "Add" | "Div" | "Gather" | "Relu", _:
                return file.apply(node.op_type.upper(), [self._floats(n) for n in names], shape)
        raise _refusal(f"this form of {node.op_type}")

    def _convolve(self, node: onnx.NodeProto, quantisation: Quantisation) -> Tensor:
        file, attributes = self._file, _attributes(node)
        maps, weights, *bias = (self._tensors[name] for name in node.input)
        top, left, bottom, right = attributes.get("pads", [0] * 4)
        if top or left or bottom or right:  # LiteRT's own padding is lopsided under a stride
            margins = [(0, 0), (top, bottom), (left, right), (0, 0)]
            padded = np.add(maps.shape, np.sum(margins, 1)).tolist()
            maps = file.apply("PAD", [maps, file.integers(margins)], padded, maps.quantisation)
        if not bias:  # the exporter leaves out one that is all zeros, and LiteRT needs it
            zeros = np.zeros(weights.shape[0], np.int32)
            bias = [file.constant(zeros, weights.quantisation)]
        down, across = attributes.get("strides", [1, 1])
        options = {"padding": Padding.VALID, "strideH": down, "strideW": across}
        shape = _ordered(self._shapes[node.output[0]])
        inputs = [maps, weights, *bias]
        return file.apply("CONV_2D", inputs, shape, quantisation, Conv2DOptions=options)

    def _quantise(self, name: str) -> Tensor:
        if self._tensors[name].quantisation is self._quantisations[name]:
            return self._tensors[name]
        tensor = self._transpose(self._floats(name), _CHANNELS_LAST)
        return self._file.apply("QUANTIZE", [tensor], tensor.shape, self._quantisations[name])

    def _floats(self, name: str) -> Tensor:
        if name in self._arrays:
            return self._file.constant(np.atleast_1d(self._arrays[name]))
        if not (tensor := self._tensors[name]).quantisation:
            return tensor
        tensor = self._file.apply("DEQUANTIZE", [tensor], tensor.shape)
        return self._transpose(tensor, _CHANNELS_FIRST)

    def _transpose(self, tensor: Tensor, order: tuple[int, ...]) -> Tensor:
        if len(tensor.shape) != len(order):
            return tensor
        inputs = [tensor, self._file.integers(order)]
        return self._file.apply("TRANSPOSE", inputs, _ordered(tensor.shape, order))

    def _channels_last(self, name: str) -> NDArray[Any]:
        array = self._arrays[name]
        return array.transpose(_CHANNELS_LAST) if array.ndim == 4 else array

    def _are_int8(self, names: list[str]) -> bool:
        return all(name in self._tensors and self._tensors[name].quantisation for name in names)

    def _quantisation(self, node: onnx.NodeProto) -> Quantisation:
        scale, zero_point = (self._arrays[name] for name in node.input[1:])
        unsigned = zero_point.dtype == np.uint8  # int8 holds the same steps, 128 lower
        return Quantisation(scale, zero_point.astype(int) - 128 * unsigned)


def _ordered(shape: tuple[int, ...], order: tuple[int, ...] = _CHANNELS_LAST) -> tuple[int, ...]:
    return tuple(shape[axis] for axis in order) if len(shape) == len(order) else shape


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
