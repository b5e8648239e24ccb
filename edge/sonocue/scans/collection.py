"""Adds to a folder of scans, without changing the meaning of anything in it."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from sonocue.arrays import Floats
from sonocue.device.files import locking, replacing, sync
from sonocue.errors import InputError, one_line
from sonocue.exam.protocol import Protocol
from sonocue.scans.format import (
    PROTOCOL_FILE,
    UNLABELLED,
    Scan,
    read_protocol,
    read_scan,
    write_images,
    write_scan,
)
from sonocue.scans.pieces import Piece

ORIGIN_FILE = "source.json"


class Origin(BaseModel):
    """Which file a scan came from, so that importing that again adds nothing.

    Scans with one `sha256` are parts of one file, with its reference frame and its clock.
    """

    sha256: str
    name: str  # of the file's scan, or the stem of its parts' names
    frames: list[int]


class Collection:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.scratch = root, scratch
        self.protocol = read_protocol(root) if (root / PROTOCOL_FILE).exists() else None
        self._names = {o.sha256: o.name for o in map(_origin, root.glob(f"[!.]*/{ORIGIN_FILE}"))}
        names = *self._names.values(), PROTOCOL_FILE, *(path.name for path in root.iterdir())
        self._taken = set(map(str.casefold, names))

    def views_with(self, views: tuple[str, ...]) -> tuple[str, ...]:
        """The folder's views, then any new ones. `no_view` is numbered after them all."""
        old = tuple(self.protocol.views) if self.protocol else ()
        new = tuple(view for view in views if view not in old)
        if new and any((scan.labels >= len(old)).any() for scan in self._scans()):
            raise InputError(
                f"{self.root} lacks the view {new[0]!r}, and adding it would change what its "
                "no_view labels mean: mend the spelling, or import everything into a new folder."
            )
        return old + new

    def widen(self, views: tuple[str, ...], side: str, given: Protocol | None) -> None:
        old = self.protocol or given
        if not views:
            return
        sides = old.sides if old else sorted({scan.info.side for scan in self._scans()})
        wanted = Protocol(
            views={view: old.views.get(view, view) if old else view for view in views},
            home=old.home if old else views[0],
            sides=tuple(dict.fromkeys([*sides, side])),
        )
        if wanted != self.protocol:
            with replacing(self.root / PROTOCOL_FILE) as draft:
                draft.write_text(wanted.model_dump_json(indent=2), "utf-8")
            self.protocol = wanted

    def name_for(self, sha256: str, *choices: str) -> str:
        """The name that this file has here already, or else the first that is free."""
        free = [name for name in choices if name.casefold() not in self._taken]
        if sha256 not in self._names and not free:
            raise InputError(
                f"{self.root} has another scan named {choices[-1]}: rename this file, "
                "or name its subject with --subject."
            )
        return self._names.get(sha256) or free[0]

    def require_fit(self, name: str, scan: Scan) -> None:
        if not (self.root / name).exists():
            return
        old = read_scan(self.root / name)
        same = old.info == scan.info and old.images.shape == scan.images.shape
        if not (same and _close(old.poses, scan.poses) and _close(old.times_s, scan.times_s)):
            raise InputError(
                f"It is in {self.root / name} already, with other options: "
                "give the same ones, or remove its folders there first."
            )

    def add(self, name: str, scan: Scan, piece: Piece, origin: Origin) -> str:
        """Says what happened. A scan that is there takes new labels, and keeps its others."""
        folder, draft = self.root / name, self.scratch / "scan"
        if folder.exists():
            old = read_scan(folder).labels
            merged = np.where(scan.labels == UNLABELLED, old, scan.labels)
            if np.array_equal(merged, old):
                return "unchanged"
            with replacing(folder / "labels.npy") as labels:
                np.save(labels, merged)
            return "relabelled"
        write_scan(draft, replace(scan, images=scan.images[:0]))  # which follow, streamed
        write_images(draft, scan.images.shape, piece.streamed())
        (draft / ORIGIN_FILE).write_text(origin.model_dump_json(), "utf-8")
        for path in draft.iterdir():
            sync(path)
        draft.rename(folder)
        self._names[origin.sha256] = origin.name
        self._taken |= {name.casefold(), origin.name.casefold()}
        return "added"

    def _scans(self) -> Iterator[Scan]:
        return map(read_scan, self.root.glob("[!.]*/"))


@contextmanager
def open_collection(root: Path) -> Iterator[Collection]:
    """One import at a time, so that the next can clear away what a killed one left."""
    was_there, scratch = root.exists(), root / ".importing"
    if root.is_file():
        raise InputError(f"{root} is a file: give --out a folder.")
    root.mkdir(parents=True, exist_ok=True)
    with locked(root):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield Collection(root, scratch)
        finally:
            shutil.rmtree(scratch)
            if not was_there and not any(root.iterdir()):
                root.rmdir()


def locked(root: Path) -> AbstractContextManager[None]:
    """While it is held, nothing else adds a view or a label to the folder."""
    return locking(root, f"Another command is filling {root}: wait for it to end.")


def _origin(path: Path) -> Origin:
    try:
        return Origin.model_validate_json(path.read_bytes())
    except ValueError as error:
        raise InputError(f"Remove {path.parent} and import it again: {one_line(error)}") from error


def _close(one: Floats, other: Floats) -> bool:
    return np.allclose(one, other, rtol=0, atol=1e-6)
