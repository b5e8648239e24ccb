"""The folder of finished stages.

A stage leaves a file named for everything that went into it. So a second run skips what is done,
and a change of scans or recipe redoes just what it affects.
"""

import hashlib
import io
import shutil
from collections.abc import Callable
from pathlib import Path

import torch

from sonocue.device.files import replacing
from sonocue_train import cluster


class Work:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._history = folder, hashlib.sha256()

    def next(self, name: str, *inputs: object) -> Path:
        """Where a stage goes. It depends on its inputs and on those of every stage before."""
        self._history.update(repr(inputs).encode())
        return self._folder / f"{name}-{self._history.hexdigest()[:12]}"


def once(path: Path, make: Callable[[Path], object]) -> Path:
    """Make a file or folder unless it exists. It takes its name only when it is whole."""
    if cluster.is_leader() and not path.exists():
        draft = path.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        make(draft)
        draft.rename(path)
    cluster.meet()
    return path


def save(tensors: object, path: Path) -> None:
    """Through memory, since torch's own writer hides that a disk is full."""
    torch.save(tensors, buffer := io.BytesIO())
    with replacing(path) as draft:
        draft.write_bytes(buffer.getbuffer())
