"""The accounts and tablets that a box knows, and the secret with which it is first claimed."""

import hashlib
import secrets
import threading
from pathlib import Path
from typing import Annotated, Literal

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import StringConstraints

from sonocue.device.codes import matches, new_code
from sonocue.device.records import Name, Record, read_record, write_record
from sonocue.device.roles import Role
from sonocue.errors import BusyError, InputError, NotFoundError, UnknownCallerError

MOST = 100  # accounts, and tablets
RESET = "run `sonocue box reset-access` at the box's console."

Password = Annotated[str, StringConstraints(min_length=10, max_length=200)]
StaffRole = Literal[Role.MAINTAINER, Role.TECHNICIAN]

# Argon2id on one core and in 19 MiB, which leaves a Pi the rest for guidance.
_HASHER = PasswordHasher(time_cost=3, memory_cost=19 << 10, parallelism=1)


class Account(Record):
    id: str
    user: Name
    role: StaffRole
    hash: str


class Tablet(Record):
    id: str
    name: Name
    hash: str  # of its token


class Known(Record):
    format: Literal[1] = 1
    secret: str | None = None  # until the box is claimed
    accounts: tuple[Account, ...] = ()
    tablets: tuple[Tablet, ...] = ()


def read_known(path: Path) -> Known:
    return read_record(path, Known, RESET)


def reset_access(path: Path) -> None:
    write_record(path, Known(secret=new_code(16)))


class Access:
    """Any thread may call it. If its file is damaged it knows nobody, and lets nobody claim it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()  # also holds hashing to one at a time
        self.known, self.problem = Known(), None
        try:
            if not path.exists():
                reset_access(path)
            self.known = read_known(path)
        except InputError as error:
            self.problem = str(error)

    def claim(self, secret: str, user: str, password: str) -> Account:
        with self._lock:
            if self.known.secret is None:
                raise BusyError(self.problem or f"This box has been claimed: sign in, or {RESET}")
            if not matches(secret, self.known.secret):
                raise UnknownCallerError("That is not this box's secret: check its label.")
            return self.add(user, Role.TECHNICIAN, password)

    def add(self, user: str, role: StaffRole, password: str) -> Account:
        with self._lock:
            if self.named(user):
                raise InputError("That user name is taken: choose another.")
            if len(self.known.accounts) >= MOST:
                raise InputError(f"The box holds {MOST} accounts, its limit: remove one first.")
            account = Account(id=_new_id(), user=user, role=role, hash=_HASHER.hash(password))
            self._keep(secret=None, accounts=(*self.known.accounts, account))
            return account

    def check(self, user: str, password: str) -> Account:
        with self._lock:
            account = self.named(user)
            try:
                if account is None:
                    _HASHER.hash(password)  # so that the wait does not give away who exists
                elif _HASHER.verify(account.hash, password):
                    return account
            except VerificationError, InvalidHashError:
                pass
            raise UnknownCallerError(self.problem or "Wrong user name or password: try again.")

    def change_password(self, user: str, old: str, new: str) -> Account:
        with self._lock:
            before = self.check(user, old)
            after = before.model_copy(update={"hash": _HASHER.hash(new)})
            self._keep(accounts=tuple(after if a == before else a for a in self.known.accounts))
            return after

    def remove(self, account_id: str) -> Account:
        with self._lock:
            account, others = _split(self.known.accounts, account_id, "account")
            if not any(other.role is Role.TECHNICIAN for other in others):
                raise InputError("That is the last technician's account: add another first.")
            self._keep(accounts=others)
            return account

    def pair(self, name: str) -> str:
        """The new tablet's token, which the box does not keep."""
        with self._lock:
            if len(self.known.tablets) >= MOST:
                raise InputError(f"The box has {MOST} tablets, its limit: unpair one first.")
            token = secrets.token_urlsafe()
            tablet = Tablet(id=_new_id(), name=name, hash=digest(token))
            self._keep(tablets=(*self.known.tablets, tablet))
            return token

    def tablet(self, token: str) -> Tablet | None:
        wanted = digest(token)
        return next((tablet for tablet in self.known.tablets if tablet.hash == wanted), None)

    def unpair(self, tablet_id: str) -> Tablet:
        with self._lock:
            tablet, others = _split(self.known.tablets, tablet_id, "tablet")
            self._keep(tablets=others)
            return tablet

    def named(self, user: str) -> Account | None:
        return next((a for a in self.known.accounts if a.user.casefold() == user.casefold()), None)

    def _keep(self, **changes: object) -> None:
        known = self.known.model_copy(update=changes)
        write_record(self._path, known)
        self.known = known


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _new_id() -> str:
    return secrets.token_hex(8)


def _split[T: (Account, Tablet)](
    known: tuple[T, ...], wanted_id: str, kind: str
) -> tuple[T, tuple[T, ...]]:
    for one in known:
        if one.id == wanted_id:
            return one, tuple(other for other in known if other is not one)
    raise NotFoundError(f"That {kind} has been removed already: reload the list.")
