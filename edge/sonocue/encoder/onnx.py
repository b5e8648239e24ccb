"""The encoder, run by ONNX Runtime."""

import ctypes.util
import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.encoder.preprocess import standardise
from sonocue.encoder.provider import RUNTIME_NAMES, Provider
from sonocue.errors import one_line

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    state: Floats  # a unit vector
    views: Floats  # the probability of each of the protocol's labels


class OnnxEncoder:
    def __init__(self, model: bytes, provider: Provider = "cpu") -> None:
        """A GPU provider that is missing or fails gives way to the next, and at last to the CPU."""
        self.model = model
        for names in _gpu_choices(provider):
            try:
                self._session = open_session(model, [(n, _options(n, model)) for n in names])
                # Some failures, and the building of TensorRT's engine, wait for the first image.
                self.encode(np.zeros(self._session.get_inputs()[0].shape[-2:], np.uint8), 0)
                return
            except Exception as error:  # the runtime's errors share no narrower base
                _log.warning("%s failed: %s", names[0], one_line(error))
        self._session = open_session(model)

    @property
    def provider(self) -> Provider:
        """The one in use, which the runtime may change by itself after a failure."""
        in_use = self._session.get_providers()
        return next(provider for provider, name in RUNTIME_NAMES.items() if name in in_use)

    def encode(self, canvas: Image, side: int) -> Encoding:
        inputs = {"image": standardise(canvas)[None, None], "side": np.array([side])}
        state, views = self._session.run(["state", "views"], inputs)
        return Encoding(state[0], views[0])


def load_runtime() -> Any:
    """ONNX Runtime, which reports its use to its maker unless told not to before it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program that uses us loaded it first
    return onnxruntime


def open_session(model: bytes, providers: Sequence[str | tuple[str, dict[str, Any]]] = ()) -> Any:
    runtime = load_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # the other cores belong to capture and the page
    return runtime.InferenceSession(model, options, providers=providers or [RUNTIME_NAMES["cpu"]])


def _gpu_choices(wanted: Provider) -> list[list[str]]:
    """Lists of installed providers to try. In each, the later run what the first cannot."""
    runtime = load_runtime()
    names = [RUNTIME_NAMES[p] for p in dropwhile(lambda p: p != wanted, RUNTIME_NAMES)]
    names = [name for name in names if name in runtime.get_available_providers()]
    if len(names) > 1:
        with suppress(Exception):
            runtime.preload_dlls()  # finds CUDA's libraries where pip installed them
    return [names[first:] for first in range(len(names) - 1)]


def _options(name: str, model: bytes) -> dict[str, Any]:
    if name != RUNTIME_NAMES["tensorrt"]:
        return {}
    options: dict[str, Any] = {"trt_int8_enable": True}
    if cache := os.environ.get("CACHE_DIRECTORY", "").partition(":")[0]:
        # TensorRT does not notice that an engine was built for another model or release.
        versions = f"ort{load_runtime().__version__}-trt{_tensorrt_version()}"
        folder = Path(cache, "tensorrt", f"{hashlib.sha256(model).hexdigest()[:16]}-{versions}")
        with suppress(OSError):  # with no cache, it only starts more slowly
            folder.mkdir(parents=True, exist_ok=True)
            options |= {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(folder)}
    return options


def _tensorrt_version() -> int:
    library = ctypes.util.find_library("nvinfer")
    return int(ctypes.CDLL(library).getInferLibVersion()) if library else 0
