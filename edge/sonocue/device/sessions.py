"""Who is signed in, and the code that pairs a tablet. A restart forgets both."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from sonocue.device.access import Access, Account, digest
from sonocue.device.codes import matches, new_code, spelt
from sonocue.device.roles import Caller
from sonocue.errors import UnknownCallerError

IDLE_S = 30 * 60.0
LONGEST_S = 8 * 3600.0
PAIRING_S = 10 * 60.0
_MOST_SESSIONS = 200


@dataclass
class _Session:
    account: Account  # with its password's hash, so that a new password ends the session
    began_at: float
    used_at: float


class Sessions:
    def __init__(self, access: Access, clock: Callable[[], float] = time.monotonic) -> None:
        self._access, self._clock, self._lock = access, clock, threading.Lock()
        self._open: dict[str, _Session] = {}  # oldest first
        self._code: tuple[str, float] | None = None  # and when it lapses

    def begin(self, account: Account) -> str:
        token, now = secrets.token_urlsafe(), self._clock()
        with self._lock:
            if len(self._open) >= _MOST_SESSIONS:
                del self._open[next(iter(self._open))]
            self._open[digest(token)] = _Session(account, now, now)
        return token

    def caller(self, token: str) -> Caller | None:
        session, now = self._open.get(digest(token)), self._clock()
        if session is None or session.account not in self._access.known.accounts:
            return None
        if now - session.used_at > IDLE_S or now - session.began_at > LONGEST_S:
            return None
        session.used_at = now
        return Caller(session.account.user, session.account.role, session.account.id)

    def end(self, token: str) -> None:
        with self._lock:
            self._open.pop(digest(token), None)

    def pairing_code(self) -> str:
        """It pairs one tablet, and replaces any earlier code."""
        self._code = code, _ = new_code(8), self._clock() + PAIRING_S
        return spelt(code)

    def pair(self, code: str, name: str) -> str:
        with self._lock:
            if not (self._code and matches(code, self._code[0]) and self._clock() < self._code[1]):
                raise UnknownCallerError(
                    "That pairing code is wrong, used or too old: ask a technician for a new one."
                )
            token, self._code = self._access.pair(name), None
            return token
