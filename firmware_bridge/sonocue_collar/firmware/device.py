"""The collar's logic: bytes and time in; replies, pixels and vibration out. It does no I/O.

`now_ms` must never go backwards, so a board has to sum `ticks_diff` rather than pass `ticks_ms`.
"""

from . import haptics, protocol, ring
from .framing import VERSION, Deframer

EXPIRY_MS = 500

_FAULT = ("fault", None)


class Device:
    """Shows the host's last message for `EXPIRY_MS`, and `fault` whenever it has none."""

    def __init__(self) -> None:
        self._deframer = Deframer()
        self._shown: tuple[str, tuple[str, int, int] | None] = _FAULT
        self._changed_ms: int | None = None  # None keeps the motor still until a host has spoken
        self._expires_ms = 0

    def receive(self, data: bytes, now_ms: int) -> bytes:
        """Act on bytes from the host, and return the bytes to send back."""
        self._expire(now_ms)
        replies = b""
        for version, seq, text in self._deframer.feed(data):
            # Answering an echo of our own reply would go on for ever.
            if protocol.decode_reply(text) is None:
                replies += protocol.encode_reply(seq, self._obey(version, text, now_ms))
        return replies

    def pixels(self, now_ms: int) -> list[tuple[int, int, int]]:
        self._expire(now_ms)
        state, cue = self._shown
        return ring.draw(state, cue, now_ms)

    def vibrating(self, now_ms: int) -> bool:
        self._expire(now_ms)
        if self._changed_ms is None:
            return False
        return haptics.vibrating(self._shown[0], now_ms - self._changed_ms)

    def _obey(self, version: int, text: bytes, now_ms: int) -> bytes:
        show = protocol.decode_show(text) if version == VERSION else None
        if show is None:
            # Whatever the host meant, it may no longer mean the cue that is lit.
            self._show(_FAULT, now_ms)
            return protocol.NOT_UNDERSTOOD if version == VERSION else protocol.WRONG_VERSION
        self._show(show, now_ms)
        self._expires_ms = now_ms + EXPIRY_MS
        return protocol.OK

    def _expire(self, now_ms: int) -> None:
        if now_ms >= self._expires_ms:
            self._show(_FAULT, self._expires_ms)

    def _show(self, show: tuple[str, tuple[str, int, int] | None], at_ms: int) -> None:
        if show != self._shown:
            self._shown = show
            self._changed_ms = at_ms
