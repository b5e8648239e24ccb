"""The encoder, run by LiteRT. Importing this loads that runtime."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from threading import Lock

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from sonocue.arrays import Image
from sonocue.encoder.onnx import Encoding
from sonocue.encoder.preprocess import standardise
from sonocue.encoder.provider import Provider
from sonocue.encoder.translate import to_litert

_STDERR = 2
_starting = Lock()


class LiteRtEncoder:
    provider: Provider = "litert"

    def __init__(self, model: bytes) -> None:
        """`model` is int8 ONNX. An InputError names any operator that cannot be translated."""
        self.model, self._lock = model, Lock()
        translated = to_litert(model)
        with without_greeting():
            # One thread: the other cores belong to capture and the page.
            self._interpreter = Interpreter(model_content=translated, num_threads=1)
            self._interpreter.allocate_tensors()
        image, side = self._interpreter.get_input_details()
        self._image, self._side = image["index"], side["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self.encode(np.zeros(image["shape"][-2:], np.uint8), 0)  # some failures wait for an image

    def encode(self, canvas: Image, side: int) -> Encoding:
        image, interpreter = standardise(canvas)[None, None], self._interpreter
        with self._lock:  # unlike ONNX Runtime, it has one set of buffers for all callers
            interpreter.set_tensor(self._image, image)
            interpreter.set_tensor(self._side, np.array([side]))
            interpreter.invoke()
            state, views = map(interpreter.get_tensor, self._outputs)
        return Encoding(state[0], views[0])


@contextmanager
def without_greeting() -> Iterator[None]:
    """LiteRT announces XNNPACK on standard error at any log level. All else there is passed on."""
    with _starting, TemporaryFile() as held, os.fdopen(os.dup(_STDERR), "wb") as real:
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(real.fileno(), _STDERR)
            held.seek(0)
            real.write(re.sub(rb"INFO: Created .* XNNPACK .*\n", b"", held.read()))
