"""The host's end of the serial line. Its thread waits, so that the guidance loop never does."""

import os
import select
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from serial import SerialTimeoutException

from sonocue_collar import ports
from sonocue_collar.firmware import protocol
from sonocue_collar.firmware.settings import Settings
from sonocue_collar.session import SEND_WITHIN_S, Order, Session
from sonocue_collar.status import CollarError, Condition, Status

_SEARCH_EVERY_S = 0.25
_MOST_UNANSWERED = 10  # then the port is closed, and any other board gets its turn
_PATIENCE_S = 3.0


class Link:
    """Tells a collar what to show. It finds the collar, and finds it again after any mishap.

    Only a call to `show` renews what is lit, so if the caller hangs, the collar expires.
    """

    def __init__(
        self, port: str | None = None, *, find: Callable[[], list[str]] = ports.any_board
    ) -> None:
        """With a `port`, it keeps to that board, and raises OSError if it cannot open it now."""
        self._find = find if port is None else ports.same_board(port)
        opened = None if port is None else ports.Port(port)
        self._changed = threading.Condition()  # guards all the state, and is never held over I/O
        self._session = Session()
        self._path = port
        self._newest: Order | None = None
        self._closed = threading.Event()
        self._wake = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._thread = threading.Thread(target=self._run, args=[opened], name="collar", daemon=True)
        self._thread.start()

    def show(self, state: str, cue: tuple[str, int, int] | None = None) -> None:
        """Show `state` for the next 500 ms. `guiding` takes a cue, which is (axis, sign, size)."""
        with self._changed:
            self._newest = self._ask(protocol.spell_show(state, cue), SEND_WITHIN_S)

    @property
    def status(self) -> Status:
        with self._changed:
            return Status(self._session.condition, self._path, self._session.report)

    @property
    def connected(self) -> bool:
        return self.status.condition == Condition.READY

    @property
    def acks(self) -> int:
        return self._session.acks

    def presses(self) -> list[str]:
        """Each `short` or `long` press of the button since the last call."""
        with self._changed:
            presses = list(self._session.presses)
            self._session.presses.clear()
            return presses

    def wait(self, timeout_s: float) -> bool:
        """Block until the newest `show` is answered; True if the collar accepted it."""
        with self._changed:
            self._changed.wait_for(lambda: not self._newest or self._newest.status, timeout_s)
            return not self._newest or self._newest.status == protocol.OK

    def wait_for(self, wanted: Callable[[Status], object], timeout_s: float) -> Status:
        """Block until the status is as wanted, or the time is up, and return it either way."""
        with self._changed:
            self._changed.wait_for(lambda: wanted(self.status), timeout_s)
            return self.status

    def configure(self, settings: Settings) -> None:
        """Block until the collar has saved these settings."""
        self._insist(protocol.spell_set(settings))

    def selftest(self) -> None:
        """Block until the collar has started its power-on sweep. A `show` cuts it short."""
        self._insist(protocol.SELFTEST)

    def close(self) -> None:
        self.wait(SEND_WITHIN_S)  # the last message is usually a withdrawal
        with self._changed:
            self._rouse()
            self._closed.set()
        self._thread.join()

    def __enter__(self) -> Link:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, text: bytes, patience_s: float) -> Order:
        self._rouse()
        return self._session.ask(text, time.monotonic(), patience_s)

    def _rouse(self) -> None:
        if not self._closed.is_set():
            os.eventfd_write(self._wake, 1)

    def _insist(self, text: bytes) -> None:
        with self._changed:
            order = self._ask(text, _PATIENCE_S)
            self._changed.wait_for(lambda: order.status, _PATIENCE_S)
            if order.status != protocol.OK:
                raise CollarError(f"`{text.decode()}` was not accepted. {self.status.reason}")

    def _run(self, opened: ports.Port | None) -> None:
        try:
            if opened:
                self._talk(opened)
            while not self._closed.is_set():
                self._search()
                self._closed.wait(_SEARCH_EVERY_S)
        finally:
            with self._changed:
                self._closed.set()
                self._hang_up(Condition.ABSENT, None)
            os.close(self._wake)

    def _search(self) -> None:
        paths = self._find()
        if not paths:
            self._hang_up(Condition.ABSENT, None)
        for path in paths:
            try:
                self._talk(ports.Port(path))
            except OSError as error:
                self._hang_up(ports.condition_after(error), path)

    def _talk(self, port: ports.Port) -> None:
        """Until the port vanishes or stops answering. Closing it lets a replug have its name."""
        self._path = port.port
        try:
            with port:
                while self._exchange(port):
                    pass
        except OSError:
            self._hang_up(Condition.ABSENT, port.port)

    def _exchange(self, port: ports.Port) -> bool:
        session = self._session
        with self._changed:
            now_s = time.monotonic()
            line = session.transmit(now_s)
            if self._closed.is_set() or session.unanswered > _MOST_UNANSWERED:
                self._hang_up(session.condition, port.port)
                return False
            self._changed.notify_all()
        with suppress(SerialTimeoutException):  # it goes unanswered, like any lost message
            port.write(line)
        wait_s = max(session.due_s - now_s, 0)
        if self._wake in select.select([port.fileno(), self._wake], [], [], wait_s)[0]:
            os.eventfd_read(self._wake)
        data = port.read(4096)
        with self._changed:
            session.receive(data, time.monotonic())
        return True

    def _hang_up(self, condition: Condition, path: str | None) -> None:
        with self._changed:
            self._session.hang_up(condition)
            self._path = path
            self._changed.notify_all()
