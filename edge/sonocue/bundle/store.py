"""The models on a box: active, previous and staged.

Each is a folder that never changes once it has its name. One small record says which is which,
and replacing it is the only step that takes effect. So a power cut leaves the old or the new.
"""

import secrets
import shutil
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sonocue.bundle import admit
from sonocue.bundle.admit import MAX_PACKED_BYTES, disk_errors
from sonocue.bundle.model import DamagedError, Model, demo_model, describe, open_guide
from sonocue.bundle.record import DEMO, DEMO_ENTRY, Entry, Record, read_record, write_record
from sonocue.bundle.signature import key_id
from sonocue.bundle.upload import Upload
from sonocue.device.files import sync
from sonocue.encoder.provider import Provider
from sonocue.errors import BusyError, InputError, NotFoundError, one_line
from sonocue.guide import Guide

__all__ = ["DEMO", "MAX_PACKED_BYTES", "Model", "Shelf", "Store", "Upload", "demo_model"]

_MOST_UNFINISHED_STARTS = 2  # one may be no more than a pulled plug
_NO_RECORD = "The list of models is damaged, lost or from a newer release: activate a model again."


@dataclass(frozen=True)
class Shelf:
    active: Model
    previous: Model | None
    staged: Model | None
    notice: str | None  # why the box fell back by itself


class Store:
    """Any thread may call it, but only one process may have the folder."""

    def __init__(self, folder: Path, keys: Callable[[], Collection[str]]) -> None:
        self._folder, self._keys, self._record = folder, keys, read_record(folder)
        self._lock, self._receiving = threading.Lock(), threading.Lock()
        self._models: dict[str, Model] = {}
        for scratch in folder.glob(".*"):
            shutil.rmtree(scratch, ignore_errors=True)
        self._sweep()

    @property
    def receiving(self) -> bool:
        return self._receiving.locked()

    def shelf(self) -> Shelf:
        """It takes no lock, so a slow write cannot hold up whoever polls it."""
        if not (record := self._record).active:
            raise InputError(_NO_RECORD)
        previous, staged = (self._model(e) if e else None for e in (record.previous, record.staged))
        return Shelf(self._model(record.active), previous, staged, record.notice)

    def staged(self) -> Model | None:
        """Unlike the shelf, this can be had while the record is damaged."""
        return self._model(entry) if (entry := self._record.staged) else None

    @contextmanager
    def receive(self, size: int) -> Iterator[Upload]:
        admit.require_size(size)
        if not self._receiving.acquire(blocking=False):
            raise BusyError("Another upload is under way: wait for it to end, and try again.")
        try:
            with disk_errors():
                self._folder.mkdir(parents=True, exist_ok=True)
                admit.require_room(self._folder, size)
                scratch = TemporaryDirectory("", ".", self._folder, ignore_cleanup_errors=True)
                upload = Upload(Path(scratch.name, "upload"), size, self._stage)
            with scratch:
                yield upload
        finally:
            self._receiving.release()

    def activate(self, model_id: str) -> None:
        with self._lock:
            record = self._record
            held = record.staged, record.active, record.previous, DEMO_ENTRY
            if not (entry := next((e for e in held if e and e.id == model_id), None)):
                raise NotFoundError("The box holds no such model: upload it first.")
            if entry != record.active and (trouble := self._unfit(entry)):
                raise InputError(f"That model cannot be used, as {trouble}: upload it again.")
            self._commit(record.activating(entry))

    def discard(self) -> None:
        with self._lock:
            self._commit(self._record.but(staged=None))

    def load(self, provider: Provider) -> tuple[str, Guide]:
        """The active model's id and guide, or else the previous one's, which becomes active."""
        while active := self._record.active:
            previous, guide = self._record.spare, self._start(active, provider)
            if not isinstance(guide, str):
                return active.id, guide
            failure = f"{_name(active).capitalize()} did not start ({guide})"
            spare = previous and (self._unfit(previous) or self._start(previous, provider))
            with self._lock:
                record = self._record
                if record.active and record.active.folder != active.folder:
                    continue  # someone has chosen another meanwhile
                if not previous or not spare or isinstance(spare, str):
                    nor = f", nor did {_name(previous)} ({spare})" if previous else ""
                    raise InputError(f"{failure}{nor}: activate another model, or upload one.")
                notice = f"{failure}, so the box went back to {_name(previous)}."
                self._note(record.activating(previous).but(notice=notice))
                return previous.id, spare
        raise InputError(_NO_RECORD)

    def _start(self, entry: Entry, provider: Provider) -> Guide | str:
        """A guide, or why there is none. A start is counted first, in case it never returns."""
        if entry.unfinished_starts >= _MOST_UNFINISHED_STARTS:
            return "the box stopped twice while loading it"
        self._count(entry, entry.unfinished_starts + 1)
        try:
            outcome: Guide | str = open_guide(self._folder, entry, provider)
        except Exception as error:  # whatever it was, the other model may do better
            outcome = one_line(error).replace(f"{self._folder / entry.folder}/", "").rstrip(".")
            if isinstance(error, DamagedError):
                self._models[entry.folder] = replace(self._model(entry), manifest=None)
        self._count(entry, 0)
        return outcome

    def _stage(self, file: Path, provider: Provider) -> Model:
        unpacked = file.with_name("unpacked")
        passed = admit.admit(file, unpacked, self._keys(), self._record.serials, provider)
        file.unlink()
        for path in (*unpacked.rglob("*"), unpacked):
            sync(path)
        name, serial = f"{passed.id}-{secrets.token_hex(4)}", passed.manifest.serial
        entry = Entry(folder=name, serial=serial, key=passed.key)
        with self._lock:
            admit.require_newer(entry.id, serial, self._record.serials)  # they may have risen
            write_record(self._folder, self._record)  # a model with no record means a lost one
            unpacked.rename(self._folder / name)
            sync(self._folder)
            sync(self._folder.parent)
            self._commit(self._record.but(staged=entry))
            return self._model(entry)

    def _unfit(self, entry: Entry) -> str | None:
        if entry.key and entry.key not in self._keys():
            return f"its key {key_id(entry.key)} has been revoked"
        self._models[entry.folder] = describe(self._folder, entry, whole=True)
        return None if self._model(entry).manifest else "its files are damaged"

    def _model(self, entry: Entry) -> Model:
        known = self._models.get(entry.folder)
        return known or self._models.setdefault(entry.folder, describe(self._folder, entry))

    def _count(self, entry: Entry, unfinished_starts: int) -> None:
        if entry.id != DEMO:
            with self._lock:
                self._note(self._record.counting(entry, unfinished_starts))

    def _note(self, record: Record) -> None:
        """A change that holds for this run even if the disk will not take it."""
        self._record = record
        with suppress(OSError):
            write_record(self._folder, record)

    def _commit(self, record: Record) -> None:
        if record == self._record:
            return
        try:
            with disk_errors():
                write_record(self._folder, record)
            self._record = record
        finally:
            self._sweep()

    def _sweep(self) -> None:
        """Remove the models that the record does not name, unless it is the record that is lost."""
        named = {entry.folder for entry in self._record.entries}
        for path in self._folder.glob("*-*") if self._record.active else ():
            if path.name not in named and not path.name.startswith("."):
                shutil.rmtree(path, ignore_errors=True)
                self._models.pop(path.name, None)


def _name(entry: Entry) -> str:
    return "the demo model" if entry.id == DEMO else f"model {entry.serial}"
