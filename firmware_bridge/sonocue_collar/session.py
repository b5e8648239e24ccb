"""The host's half of the protocol: orders, bytes and time in; bytes out. It does no I/O."""

import math
import random
from collections import deque
from dataclasses import dataclass

from sonocue_collar.firmware import protocol
from sonocue_collar.firmware.framing import SEQ_MODULUS, VERSION, Deframer, frame
from sonocue_collar.firmware.protocol import Report
from sonocue_collar.firmware.settings import UNKNOWN
from sonocue_collar.status import Condition

REPLY_TIMEOUT_S = 0.1  # also how often an idle host asks after the button
# Longer than a lost reply holds up the line, so a withdrawal outlasts the wait.
SEND_WITHIN_S = 0.25
# A press made during a longer silence was not an answer to what is showing now.
_OLDEST_PRESS_MS = 3000


@dataclass
class Order:
    text: bytes
    send_by_s: float
    until_s: float  # the collar will neither obey it nor show it after this
    status: bytes | None = None  # the collar's answer


class Session:
    """Keeps one message in flight, and only the newest order of each kind waiting."""

    def __init__(self) -> None:
        self.acks = 0
        self.presses: deque[str] = deque(maxlen=protocol.PRESS_MODULUS)
        self.condition = Condition.SEARCHING
        self.unanswered = 0  # messages since the last report
        self.due_s = -math.inf  # when to call `transmit` again, if nothing happens sooner
        self._orders: dict[bytes, Order] = {}
        self._deframer = Deframer()
        self._seq = random.randrange(SEQ_MODULUS)  # a reply to the last host may still be queued
        self._in_flight = self._echoed = False
        self._sent: Order | None = None
        self._last: Report | None = None
        self._clock_offset_s = 0.0

    @property
    def report(self) -> Report | None:
        """The collar's last report, for as long as it is answering."""
        return self._last if self.condition in (Condition.READY, Condition.NOT_MOUNTED) else None

    def ask(self, text: bytes, now_s: float, patience_s: float = SEND_WITHIN_S) -> Order:
        send_by_s = now_s + patience_s
        order = Order(text, send_by_s, send_by_s - SEND_WITHIN_S + protocol.EXPIRY_MS / 1000)
        self._orders[text.split()[0]] = order
        return order

    def hang_up(self, condition: Condition) -> None:
        """The port is closed. The next one starts with a handshake."""
        self.condition, self.unanswered = condition, 0
        self._in_flight, self.due_s = False, -math.inf

    def transmit(self, now_s: float) -> bytes:
        """What to send now, if anything."""
        if self._in_flight:
            if now_s < self.due_s:
                return b""
            self.condition = Condition.REPL if self._echoed else Condition.SILENT
        # With no report, it is only `hello`, so cues never queue up behind a stalled collar.
        report = self.report
        order = self._next_order(now_s) if report else None
        if order is None and now_s < self.due_s:
            return b""
        self._seq = (self._seq + 1) % SEQ_MODULUS
        self._sent, self._in_flight, self._echoed = order, True, False
        self.due_s, self.unanswered = now_s + REPLY_TIMEOUT_S, self.unanswered + 1
        if order and report:
            until_ms = max(math.floor(1000 * (order.until_s + self._clock_offset_s)), 0)
            line = protocol.encode_order(self._seq, order.text, report.boot, report.turn, until_ms)
        else:
            line = frame(self._seq, protocol.HELLO)
        return line.replace(b"\n", b"\r\n")  # a REPL ends a line only at a carriage return

    def receive(self, data: bytes, now_s: float) -> None:
        for version, seq, text in self._deframer.feed(data):
            if not self._in_flight or seq != self._seq:
                continue
            reply = protocol.read_reply(text)
            if reply is None:
                self._echoed = True
                continue
            status, report = reply
            if version != VERSION or report is None:
                self._in_flight, self.condition = False, Condition.WRONG_VERSION
            else:
                self._hear(status, report, now_s)

    def _next_order(self, now_s: float) -> Order | None:
        waiting = [o for o in self._orders.values() if o.status is None and now_s <= o.send_by_s]
        return min(waiting, key=lambda order: order.send_by_s, default=None)

    def _hear(self, status: bytes, report: Report, now_s: float) -> None:
        if self._last and self._last.boot == report.boot:
            if report.clock_ms < self._last.clock_ms:
                return  # from before the sequence numbers wrapped
            if report.clock_ms - self._last.clock_ms <= _OLDEST_PRESS_MS:
                self._count_presses(self._last, report)
        # The collar read its clock before now, so any delay makes a deadline earlier, never later.
        self._last, self._clock_offset_s = report, report.clock_ms / 1000 - now_s
        self._in_flight, self.unanswered = False, 0
        mounted = report.settings.direction != UNKNOWN
        self.condition = Condition.READY if mounted else Condition.NOT_MOUNTED
        if self._sent and status != protocol.STALE:  # a stale one goes again, with the new stamp
            self._sent.status = status
            self.acks += status == protocol.OK

    def _count_presses(self, before: Report, after: Report) -> None:
        shorts = (after.short_presses - before.short_presses) % protocol.PRESS_MODULUS
        longs = (after.long_presses - before.long_presses) % protocol.PRESS_MODULUS
        self.presses += ["short"] * shorts + ["long"] * longs
