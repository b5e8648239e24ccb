"""Write a file so that a pulled plug leaves the old one or the new one."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonocue.errors import BusyError, InputError

SCRATCH = ".sonocue-"


def require_new(path: Path, force: bool) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
    if path.exists() and not force:
        raise InputError(f"{path} is there already: choose another name, or add --force.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file, which takes the place of `path` only if all goes well."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=SCRATCH) as folder:
        scratch = Path(folder) / path.name
        yield scratch
        sync(scratch)
        scratch.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    """Wait until a file's contents, or a folder's list of names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locking(folder: Path, busy: str) -> Iterator[None]:
    """One program at a time, or a BusyError. The lock goes with the process that holds it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise BusyError(busy) from error
        yield
    finally:
        os.close(descriptor)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
