"""The public keys whose bundles this box accepts."""

import threading
from pathlib import Path
from typing import Literal

from sonocue.bundle.signature import key_id, parse_public_key
from sonocue.device.records import Name, Record, read_record, set_aside_if_damaged, write_record
from sonocue.errors import InputError, NotFoundError

MOST_KEYS = 100


class Key(Record):
    name: Name
    public: str

    @property
    def id(self) -> str:
        return key_id(self.public)


class _Enrolled(Record):
    format: Literal[1] = 1
    keys: tuple[Key, ...] = ()


class Keys:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()

    def enrolled(self) -> tuple[Key, ...]:
        return read_record(self._path, _Enrolled, "a technician can enrol the keys again.").keys

    def enrol(self, name: str, text: str) -> Key:
        """A key that is enrolled already only takes the new name."""
        key = Key(name=name, public=parse_public_key(text))
        with self._lock:
            set_aside_if_damaged(self._path, _Enrolled)
            others = [other for other in self.enrolled() if other.public != key.public]
            if len(others) >= MOST_KEYS:
                raise InputError(f"The box holds {MOST_KEYS} keys, its limit: revoke one first.")
            write_record(self._path, _Enrolled(keys=(*others, key)))
        return key

    def revoke(self, wanted_id: str) -> Key:
        with self._lock:
            keys = {key.id: key for key in self.enrolled()}
            if (key := keys.pop(wanted_id, None)) is None:
                raise NotFoundError("That key is not enrolled: reload the list.")
            write_record(self._path, _Enrolled(keys=tuple(keys.values())))
        return key
