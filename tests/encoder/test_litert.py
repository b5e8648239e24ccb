"""LiteRT runs the bundle's ONNX model, or gives way and says why."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema

from sonocue.encoder.litert import LiteRtEncoder
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.encoder.runtimes import open_encoder
from sonocue.encoder.translate import to_litert
from sonocue.errors import InputError

CANVASES = np.random.default_rng(0).integers(256, size=(100, 80, 80), dtype=np.uint8)
LAZY = """
import sys
from sonocue.bundle.archive import open_bundle
from sonocue.encoder.runtimes import open_encoder
model = open_bundle().encoder.model
print("ai_edge_litert" in sys.modules, open_encoder(model, "litert").provider)
print("still heard", file=sys.stderr)
"""


def altered(bundle, operator, new_operator, **attributes):
    model = onnx.load_from_string(bundle.encoder.model)
    node = next(node for node in model.graph.node if node.op_type == operator)
    node.op_type = new_operator
    for attribute in node.attribute:
        if (value := attributes.get(attribute.name)) is not None:
            attribute.CopyFrom(onnx.helper.make_attribute(attribute.name, value))
    return model.SerializeToString()


def test_every_convolution_is_int8_from_end_to_end(bundle):
    model = schema.ModelT.InitFromPackedBuf(to_litert(bundle.encoder.model))
    (graph,), int8, int32 = model.subgraphs, schema.TensorType.INT8, schema.TensorType.INT32
    types = [
        [graph.tensors[number].type for number in (*step.inputs, *step.outputs)]
        for step in graph.operators
        if model.operatorCodes[step.opcodeIndex].builtinCode == schema.BuiltinOperator.CONV_2D
    ]
    assert types == [[int8, int8, int32, int8]] * 6


def test_a_convolution_needs_no_bias(bundle):
    model = onnx.load_from_string(bundle.encoder.model)
    next(node for node in model.graph.node if node.op_type == "Conv").input.pop()
    one, other = (
        runtime(model.SerializeToString()).encode(CANVASES[0], 0).state
        for runtime in (OnnxEncoder, LiteRtEncoder)
    )
    assert one @ other > 0.999


def test_it_loads_only_when_chosen_and_prints_nothing():
    ended = subprocess.run([sys.executable, "-c", LAZY], capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("False litert\n", "still heard\n")


def test_callers_on_several_threads_get_their_own_answers(bundle):
    encoder = LiteRtEncoder(bundle.encoder.model)

    def state(canvas):
        return encoder.encode(canvas, 1).state

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(state, CANVASES)), list(map(state, CANVASES)))


@pytest.mark.parametrize(
    ("operators", "attributes", "named"),
    [
        (("Relu", "Tanh"), {}, "uses Tanh,"),
        (("Gemm", "Gemm"), {"alpha": 2.0}, "uses Gemm with another alpha,"),
    ],
)
def test_what_has_no_translation_is_named_and_runs_on_the_cpu(
    bundle, caplog, operators, attributes, named
):
    model = altered(bundle, *operators, **attributes)
    with pytest.raises(InputError, match=named):
        LiteRtEncoder(model)
    assert open_encoder(model, "litert").provider == "cpu"
    assert named in caplog.text


def test_a_runtime_that_does_not_load_gives_the_cpu(bundle, caplog, monkeypatch):
    monkeypatch.delitem(sys.modules, "sonocue.encoder.litert")
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    assert open_encoder(bundle.encoder.model, "litert").provider == "cpu"
    assert "ai_edge_litert" in caplog.text
