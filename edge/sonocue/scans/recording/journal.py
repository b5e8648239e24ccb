"""An append-only file of checked records. Whatever stops it, all before the break can be read."""

import errno
import fcntl
import math
import os
import shutil
import struct
import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO

from sonocue.device.files import sync
from sonocue.errors import BusyError, InputError, StorageError

MAGIC = b"sonocue journal 1\n"
PICTURE = struct.Struct("<HHdd")  # rows, columns, width_mm, depth_mm; then the pixels
POSE = struct.Struct("<13d")  # the sender's stamp, then the top three rows of marker-to-tracker
FORCE = struct.Struct("<4d")  # the sender's stamp, then newtons
MARK = struct.Struct("<H")  # the label
SPARE_BYTES = 64 << 20

_CRC = struct.Struct("<I")
_HEAD = struct.Struct("<BId")  # kind, the body's length, and the time on our clock
_LONGEST_BYTES = 32 << 20
_SYNC_S = 0.25


class Kind(IntEnum):
    SETUP = 0
    PICTURE = 1
    POSE = 2
    FORCE = 3
    CAMERA = 4
    MARK = 5
    UNDO = 6
    WEIGH = 7


@dataclass(frozen=True)
class Record:
    kind: int
    t: float
    body: bytes = b""

    def packed(self) -> bytes:
        rest = _HEAD.pack(self.kind, len(self.body), self.t) + self.body
        return _CRC.pack(zlib.crc32(rest)) + rest


class Journal:
    """A thread does the syncing, because a slow card would make the caller miss frames."""

    def __init__(self, path: Path, setup: bytes) -> None:
        self.path, self.size = path, 0
        self._failure: OSError | None = None
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX)
            self._write(MAGIC + Record(Kind.SETUP, 0.0, setup).packed())
            sync(path.parent)
        except OSError, StorageError:
            os.close(self._file)
            path.unlink()
            raise
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._sync, name="journal", daemon=True)
        self._thread.start()

    def append(self, record: Record) -> None:
        """Raises StorageError when it can take no more. Append nothing after that."""
        self._write(record.packed())

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()
        os.close(self._file)

    def _write(self, data: bytes) -> None:
        try:
            if self._failure:
                raise self._failure
            # The scans will need as much room again.
            if shutil.disk_usage(self.path.parent).free < self.size + SPARE_BYTES:
                raise OSError(errno.ENOSPC, "It is nearly full")
            while data:
                written = os.write(self._file, data)
                data, self.size = data[written:], self.size + written
        except OSError as error:
            raise StorageError(
                f"The disk of {self.path.parent} takes no more. {error.strerror}: make room."
            ) from error

    def _sync(self) -> None:
        last = False
        while not last:
            last = self._closed.wait(_SYNC_S)
            try:
                os.fsync(self._file)
            except OSError as error:
                self._failure = error


def require_finished(file: BinaryIO) -> None:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise BusyError(f"{file.name} is still in use: stop its recording first.") from None


def records(file: BinaryIO) -> Iterator[tuple[Record, int]]:
    """Each record and where its body starts, up to the first that is cut short or damaged."""
    if file.read(len(MAGIC)) != MAGIC:
        raise InputError("That is not a journal of format 1: name a file from `sonocue record`.")
    size = _CRC.size + _HEAD.size
    while len(head := file.read(size)) == size:
        kind, length, t = _HEAD.unpack_from(head, _CRC.size)
        if length > _LONGEST_BYTES or not math.isfinite(t):
            return
        at, body = file.tell(), file.read(length)
        if len(body) < length or _CRC.unpack_from(head) != (zlib.crc32(head[_CRC.size :] + body),):
            return
        yield Record(kind, t, body), at
