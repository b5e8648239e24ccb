"""Write a file so that a pulled plug leaves the old one or the new one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonocue.errors import InputError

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
