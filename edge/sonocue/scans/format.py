"""The tracked-scan format: a folder with `protocol.json` and one subfolder for each scan."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, PositiveFloat

from sonocue.arrays import Floats, Image, Ints
from sonocue.errors import InputError, one_line
from sonocue.exam.protocol import Protocol
from sonocue.scans.extras import Extras, write_extras

UNLABELLED = -1
PROTOCOL_FILE = "protocol.json"
_INFO_FILE = "scan.json"
_ARRAYS = ("images", "poses", "times_s", "labels")


class ScanInfo(BaseModel):
    format: Literal[1] = 1
    subject: str
    side: str
    size_mm: tuple[PositiveFloat, PositiveFloat]
    simulated: bool


@dataclass(frozen=True)
class Scan:
    info: ScanInfo
    images: Image  # (frame, row, column), with the marker on the left
    poses: Floats  # (frame, 4, 4), from the probe to any one fixed reference
    times_s: Floats
    labels: Ints  # an index into the protocol's labels, or UNLABELLED


def write_protocol(root: Path, protocol: Protocol) -> None:
    if (root / PROTOCOL_FILE).exists() and read_protocol(root) != protocol:
        raise InputError(f"{root} holds scans of other views: choose another folder.")
    root.mkdir(parents=True, exist_ok=True)
    (root / PROTOCOL_FILE).write_text(protocol.model_dump_json(indent=2), "utf-8")


def read_protocol(root: Path) -> Protocol:
    try:
        return Protocol.model_validate_json((root / PROTOCOL_FILE).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"{root} needs a valid {PROTOCOL_FILE} to be a folder of scans: {one_line(error)}"
        ) from error


def write_scan(folder: Path, scan: Scan, extras: Extras | None = None) -> None:
    """The folder appears whole or not at all."""
    with drafting(folder, scan.info) as draft:
        for name in _ARRAYS:
            np.save(draft / f"{name}.npy", getattr(scan, name))
        if extras:
            write_extras(draft, extras)


@contextmanager
def drafting(folder: Path, info: ScanInfo) -> Iterator[Path]:
    """A hidden folder to fill with arrays, which is renamed if all goes well."""
    draft = folder.with_name(f".{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        (draft / _INFO_FILE).write_text(info.model_dump_json(indent=2), "utf-8")
        yield draft
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_images(draft: Path, shape: tuple[int, int, int], images: Iterable[Image]) -> None:
    """One frame at a time. A full disk raises here, where it would kill the writer of a map."""
    with (draft / "images.npy").open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(image.tobytes() for image in images)


def read_scan(folder: Path) -> Scan:
    """The images stay on disk until they are used."""
    try:
        info = ScanInfo.model_validate_json((folder / _INFO_FILE).read_bytes())
        images = np.load(folder / "images.npy", mmap_mode="r")
        poses, times_s, labels = (np.load(folder / f"{name}.npy") for name in _ARRAYS[1:])
        if images.ndim != 3 or images.dtype != np.uint8 or not len(images):
            raise ValueError("the images are not a stack of 8-bit grey frames")
        count = len(images)
        if (poses.shape, times_s.shape, labels.shape) != ((count, 4, 4), (count,), (count,)):
            raise ValueError("each frame needs one 4x4 pose, one time and one label")
        if not np.isfinite(poses).all() or not np.allclose(np.linalg.det(poses), 1, atol=0.01):
            raise ValueError("a pose is not a rigid, right-handed transform")
        if labels.dtype.kind != "i":
            raise ValueError("the labels are not signed integers")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Rewrite or remove the scan {folder}: {one_line(error)}") from error
    return Scan(info, images, poses, times_s, labels)


def scan_folders(root: Path) -> list[Path]:
    folders = sorted(path for path in root.iterdir() if path.is_dir() and path.name[0] != ".")
    if not folders:
        raise InputError(f"{root} holds no scans: each needs a folder of its own there.")
    return folders
