"""The host's end of the serial line. Its threads wait, so that the guidance loop never does."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

import serial

from sonocue_collar.firmware import protocol
from sonocue_collar.firmware.framing import SEQ_MODULUS, VERSION, Deframer

REPLY_TIMEOUT_S = 0.1
# Longer than a reply and a write can hold up the line, so a withdrawal outlasts the wait.
MAX_AGE_S = 0.25

_BAUD = 115200  # USB ignores it, except that 1200 asks some boards for their bootloader
_IO_TIMEOUT_S = 0.05


class _Message(NamedTuple):
    seq: int
    line: bytes
    time_s: float


class Link:
    """Tells a collar what to show, with one message in flight and only the newest waiting.

    Each `show` is sent once at most. Nothing here repeats it, so if the caller hangs, the collar
    expires. Opening a port that is missing or taken raises OSError; losing it later raises nothing.
    """

    def __init__(self, port: str) -> None:
        self.acks = 0
        self.connected = False  # the collar accepted the last message whose fate is known
        self._port = serial.Serial(
            port, _BAUD, timeout=_IO_TIMEOUT_S, write_timeout=_IO_TIMEOUT_S, exclusive=True
        )
        self._changed = threading.Condition()  # guards all the state, and is never held over I/O
        self._open = True
        self._seq = 0
        self._newest_acked = True
        self._waiting: _Message | None = None
        self._in_flight: int | None = None
        self._reply_due_s = 0.0
        self._thread = threading.Thread(target=self._run, name="collar-reader", daemon=True)
        self._thread.start()

    def show(self, state: str, cue: tuple[str, int, int] | None = None) -> None:
        """Show `state` for the next 500 ms. `guiding` takes a cue, which is (axis, sign, size)."""
        with self._changed:
            seq = (self._seq + 1) % SEQ_MODULUS
            self._waiting = _Message(seq, protocol.encode_show(seq, state, cue), time.monotonic())
            self._seq = seq
            self._newest_acked = False
            self._changed.notify_all()

    def wait(self, timeout_s: float) -> bool:
        """Block until the newest message is acknowledged; False on timeout or with no port."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest_acked or not self._open, timeout_s)
            return self._newest_acked

    def close(self) -> None:
        self.wait(MAX_AGE_S)  # the last message is usually a withdrawal
        self._stop()
        self._thread.join()

    def __enter__(self) -> "Link":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        writer = threading.Thread(target=self._write, name="collar-writer", daemon=True)
        writer.start()
        # Closing promptly lets a collar that is plugged back in have its old port name.
        with suppress(OSError), self._port:
            try:
                self._read()
            finally:
                self._stop()
                writer.join()

    def _stop(self) -> None:
        with self._changed:
            self._open = self.connected = False
            self._changed.notify_all()

    def _read(self) -> None:
        deframer = Deframer()
        while self._open:
            for version, seq, text in deframer.feed(self._port.read(self._port.in_waiting or 1)):
                if (status := protocol.decode_reply(text)) is not None:
                    self._settle(seq, accepted=version == VERSION and status == protocol.OK)

    def _settle(self, seq: int, accepted: bool) -> None:
        with self._changed:
            if seq != self._in_flight:
                return
            self._in_flight = None
            self.connected = accepted
            self.acks += accepted
            self._newest_acked = accepted and seq == self._seq
            self._changed.notify_all()

    def _write(self) -> None:
        while line := self._next_line():
            # A failed write goes unanswered like any lost message; the reader notices a dead port.
            with suppress(OSError):
                self._port.write(line)

    def _next_line(self) -> bytes | None:
        """Wait until the line is free and there is a fresh message for it; None once stopped."""
        with self._changed:
            while self._open:
                now_s = time.monotonic()
                if self._in_flight is not None:
                    if now_s < self._reply_due_s:
                        self._changed.wait(self._reply_due_s - now_s)
                        continue
                    self.connected = False
                message, self._waiting = self._waiting, None
                if message and now_s - message.time_s <= MAX_AGE_S:
                    self._in_flight, self._reply_due_s = message.seq, now_s + REPLY_TIMEOUT_S
                    return message.line
                self._changed.wait()
            return None
