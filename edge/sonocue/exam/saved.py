"""The views that the operator has saved: one file each, found by a random code."""

import datetime
import errno
import os
import re
import secrets
import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sonocue.device.codes import ALPHABET, as_typed, new_code, spelt
from sonocue.device.files import replacing
from sonocue.errors import InputError, NotFoundError, StorageError
from sonocue.exam.clip import Clip
from sonocue.exam.record import SavedView
from sonocue.exam.view_file import Label, read_label, read_view, write_view

MOST_VIEWS = 10_000

_CODE = f"[{ALPHABET}]{{8}}"
# The id lets a view be listed and deleted without giving its code away.
_NAME = re.compile(rf"(?P<code>{_CODE})\.(?P<id>[0-9a-f]{{16}})\.zip")


@dataclass(frozen=True)
class Entry:
    id: str
    hint: str  # the first two characters of its code
    label: Label | None
    problem: str | None  # why there is no label
    written_ns: int


class SavedViews:
    """Any thread may call it. Only `code_of` is quick enough for a loop."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._codes: weakref.WeakKeyDictionary[Clip, str] = weakref.WeakKeyDictionary()
        self._entries: dict[str, Entry] = {}  # by file name
        for scratch in folder.glob(".*/"):  # what a power cut left holds a patient's pictures
            shutil.rmtree(scratch, ignore_errors=True)

    @classmethod
    def temporary(cls) -> SavedViews:
        """For simulated patients. Its folder goes when it does."""
        # Not `gettempdir`, which writes a file, and raises if the disk takes none.
        folder = (
            Path(tempfile.tempdir or os.getenv("TMPDIR") or "/tmp")
            / f"sonocue-{secrets.token_hex(8)}"
        )
        views = cls(folder)
        weakref.finalize(views, shutil.rmtree, folder, ignore_errors=True)
        return views

    def code_of(self, clip: Clip | None) -> str | None:
        return self._codes.get(clip) if clip else None

    def save(self, saved: SavedView) -> str:
        """Its code, as "ABCD-EFGH". A clip that has been saved keeps the code that it has."""
        with self._lock:
            if known := self.code_of(saved.clip):
                return known
            taken = [name["code"] for name in self._names()]
            if len(taken) >= MOST_VIEWS:
                raise StorageError(
                    f"The box holds {MOST_VIEWS:,} saved views, its limit: delete some first."
                )
            while (code := new_code(8)) in taken:
                pass
            self._write(self._folder / f"{code}.{secrets.token_hex(8)}.zip", saved)
            self._codes[saved.clip] = spelt(code)
            return spelt(code)

    def load(self, typed: str) -> SavedView:
        code = as_typed(typed)
        if not re.fullmatch(_CODE, code):
            raise InputError("A code is eight letters and digits, such as 7K2M-9QXD: check it.")
        for name in self._names():
            if name["code"] == code:
                return read_view(self._folder / name.string)
        raise NotFoundError("No view on this box has that code: check the code, and the box.")

    def entries(self) -> list[Entry]:
        """Newest first. A file is read again only if it has changed."""
        with self._lock:
            self._entries = {name.string: self._entry(name) for name in self._names()}
            return sorted(
                self._entries.values(),
                key=lambda one: (
                    one.label.date if one.label else datetime.date.max,
                    one.written_ns,
                ),
                reverse=True,
            )

    def delete(self, wanted_id: str) -> None:
        with self._lock:
            name = next((name for name in self._names() if name["id"] == wanted_id), None)
            if name is None:
                raise NotFoundError("That saved view has been deleted already: reload the list.")
            try:
                (self._folder / name.string).unlink()
            except OSError as error:
                raise _unusable(error) from error
            for clip, code in list(self._codes.items()):
                if code == spelt(name["code"]):
                    del self._codes[clip]

    def _write(self, path: Path, saved: SavedView) -> None:
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.touch(0o600)
                write_view(scratch, saved)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise StorageError(
                    "The box's disk is full, so this view was not saved: delete some saved views."
                ) from error
            raise _unusable(error) from error

    def _entry(self, name: re.Match[str]) -> Entry:
        path, hint, written_ns = self._folder / name.string, name["code"][:2], 0
        with suppress(OSError):  # reading it will say what is wrong
            written_ns = path.stat().st_mtime_ns
        known = self._entries.get(name.string)
        if known and known.label and known.written_ns == written_ns:
            return known
        try:
            return Entry(name["id"], hint, read_label(path), None, written_ns)
        except InputError as error:
            return Entry(name["id"], hint, None, str(error), written_ns)

    def _names(self) -> list[re.Match[str]]:
        try:
            with os.scandir(self._folder) as files:
                return [name for file in files if (name := _NAME.fullmatch(file.name))]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise _unusable(error) from error


def _unusable(error: OSError) -> StorageError:
    cause = os.strerror(error.errno or errno.EIO).lower()
    return StorageError(f"The box's disk cannot be used ({cause}): ask a technician to check it.")
