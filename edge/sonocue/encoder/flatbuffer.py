"""Writes a LiteRT model, one tensor and one operator at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike, NDArray

_SCHEMA_VERSION = 3


class Quantisation(NamedTuple):
    """One value each, or one for each index of `axis`."""

    scale: NDArray[Any]
    zero_point: NDArray[Any]
    axis: int = 0


class Tensor(NamedTuple):
    number: int
    shape: tuple[int, ...]
    quantisation: Quantisation | None


class Flatbuffer:
    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._codes: list[Any] = []
        self._buffers = [_table("Buffer")]  # tensors with no data share the first

    def variable(
        self, shape: Sequence[int], dtype: DTypeLike, quantisation: Quantisation | None = None
    ) -> Tensor:
        kind = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        tensor = _table("Tensor", name=str(len(self._tensors)), shape=list(shape), type=kind)
        if quantisation:
            tensor.quantization = _table(
                "QuantizationParameters",
                scale=quantisation.scale.ravel().tolist(),
                zeroPoint=quantisation.zero_point.ravel().tolist(),
                quantizedDimension=quantisation.axis,
            )
        self._tensors.append(tensor)
        return Tensor(len(self._tensors) - 1, tuple(shape), quantisation)

    def constant(self, array: NDArray[Any], quantisation: Quantisation | None = None) -> Tensor:
        tensor = self.variable(array.shape, array.dtype, quantisation)
        self._tensors[tensor.number].buffer = len(self._buffers)
        self._buffers.append(_table("Buffer", data=np.frombuffer(array.tobytes(), np.uint8)))
        return tensor

    def integers(self, values: Sequence[Any]) -> Tensor:
        return self.constant(np.array(values, np.int32))

    def apply(
        self,
        operator: str,
        inputs: Sequence[Tensor],
        shape: Sequence[int],
        quantisation: Quantisation | None = None,
        **options: dict[str, Any],
    ) -> Tensor:
        """The result is int8 if it has a quantisation. `options` is one table, by its name."""
        result = self.variable(shape, np.int8 if quantisation else np.float32, quantisation)
        step = _table("Operator", opcodeIndex=len(self._codes), outputs=[result.number])
        step.inputs = [tensor.number for tensor in inputs]
        for name, fields in options.items():
            step.builtinOptionsType = getattr(schema.BuiltinOptions, name)
            step.builtinOptions = _table(name, **fields)
        self._operators.append(step)
        code = getattr(schema.BuiltinOperator, operator)
        self._codes.append(_table("OperatorCode", builtinCode=code))
        return result

    def pack(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> bytes:
        graph = _table("SubGraph", tensors=self._tensors, operators=self._operators)
        graph.inputs, graph.outputs = ([t.number for t in ends] for ends in (inputs, outputs))
        model = _table("Model", version=_SCHEMA_VERSION, subgraphs=[graph])
        model.operatorCodes, model.buffers = self._codes, self._buffers
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def _table(name: str, /, **fields: Any) -> Any:
    return getattr(schema, f"{name}T")(**fields)
