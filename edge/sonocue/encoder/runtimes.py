"""ONNX Runtime and LiteRT behind one method."""

import logging
from typing import Protocol

from sonocue.arrays import Image
from sonocue.encoder.onnx import Encoding, OnnxEncoder
from sonocue.encoder.provider import Provider
from sonocue.errors import one_line

_log = logging.getLogger(__name__)


class Encoder(Protocol):
    @property
    def model(self) -> bytes:
        """ONNX, whichever runtime runs it."""

    @property
    def provider(self) -> Provider:
        """The one in use, which may not be the one asked for."""

    def encode(self, canvas: Image, side: int) -> Encoding: ...


def open_encoder(model: bytes, provider: Provider = "cpu") -> Encoder:
    """A provider that is missing or fails gives way, at last to ONNX Runtime on the CPU."""
    if provider != "litert":
        return OnnxEncoder(model, provider)
    try:
        from sonocue.encoder.litert import LiteRtEncoder

        return LiteRtEncoder(model)
    except Exception as error:  # loading, translating and running share no narrower base
        _log.warning("LiteRT failed: %s", one_line(error))
        return OnnxEncoder(model)
