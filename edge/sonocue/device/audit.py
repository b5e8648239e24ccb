"""Who did what on this box. Entries are numbered, because its clock may be wrong."""

import datetime
import logging
import os
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from sonocue.device.records import Record

FILE_BYTES = 8 << 20  # the log is this file and the one before it
OLDER = ".log.1"
SHOWN = 500


class Entry(Record):
    format: Literal[1] = 1
    number: int
    clock: str
    who: str
    address: str
    action: str


class Audit:
    """Any thread may call it. A full disk must not lock out those who could mend it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._older = path.with_suffix(OLDER)
        self._recent = deque[Entry](maxlen=SHOWN)
        self.problem: str | None = None
        lines = deque[bytes](maxlen=SHOWN)
        for file in (self._older, path):
            with suppress(OSError), file.open("rb") as opened:
                lines.extend(opened)
        for line in lines:
            with suppress(ValidationError):  # a power cut can leave half of one
                self._recent.append(Entry.model_validate_json(line))
        self._unfinished = bool(lines) and not lines[-1].endswith(b"\n")

    def note(self, who: str, address: str, action: str) -> None:
        clock = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        with self._lock:
            number = self._recent[-1].number + 1 if self._recent else 1
            entry = Entry(number=number, clock=clock, who=who, address=address, action=action)
            self._recent.append(entry)
            try:
                self._append("\n" * self._unfinished + entry.model_dump_json() + "\n")
                self.problem, self._unfinished = None, False
            except OSError as error:
                self.problem = f"The audit log cannot be written ({error.strerror})."
                self._unfinished = True
                logging.getLogger(__name__).error("%s %s", self.problem, entry.model_dump_json())

    def recent(self) -> list[Entry]:
        """Newest first."""
        with self._lock:
            return list(reversed(self._recent))

    def _append(self, text: str) -> None:
        self._path.touch(0o600)
        with self._path.open("ab") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if self._path.stat().st_size >= FILE_BYTES:
            self._path.replace(self._older)
