"""Where the encoder may run. Settings and commands need the names without loading a runtime."""

from typing import Literal

Provider = Literal["cpu", "litert", "cuda", "tensorrt"]

# ONNX Runtime's names for its own, from the most demanding. Each falls back on those after it.
RUNTIME_NAMES: dict[Provider, str] = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
