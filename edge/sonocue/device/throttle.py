"""Slows the guessing of passwords and codes, by the steady clock."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sonocue.errors import ThrottledError

_ONE_ADDRESS = 5, 30.0  # wrong tries in hand, and the seconds in which one comes back
_WHOLE_BOX = 30, 10.0  # since an address is easy to change


class Throttle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._clear_at: dict[str | None, float] = {}  # when each has all of its tries back

    @contextmanager
    def attempt(self, address: str) -> Iterator[None]:
        """It is paid for first, so that tries made at once all count, and repaid if it succeeds."""
        limits = {address: _ONE_ADDRESS, None: _WHOLE_BOX}
        with self._lock:
            now = self._clock()
            self._clear_at = {who: t for who, t in self._clear_at.items() if t > now}
            due = {who: self._clear_at.get(who, now) + limits[who][1] for who in limits}
            wait_s = max(due[who] - now - math.prod(limits[who]) for who in limits)
            if wait_s > 1e-6:
                raise ThrottledError(f"Too many wrong tries: wait {math.ceil(wait_s)} seconds.")
            self._clear_at |= due
        yield
        with self._lock:
            for who in limits.keys() & self._clear_at.keys():
                self._clear_at[who] -= limits[who][1]
