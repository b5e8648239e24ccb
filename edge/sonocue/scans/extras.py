"""The optional files of a scan, for tracked mode: a force and a photograph for each frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.errors import InputError, one_line

FORCES, PHOTOGRAPHS, SPANS = "forces_n.npy", "camera.mjpeg", "camera_spans.npy"


@dataclass(frozen=True)
class Extras:
    forces_n: Floats  # (frame, 3) in the probe frame, and NaN where there is none
    photographs: Sequence[Image | None]


def write_extras(draft: Path, extras: Extras) -> None:
    jpegs = [b"" if p is None else cv2.imencode(".jpg", p)[1].tobytes() for p in extras.photographs]
    edges = np.cumsum([0, *map(len, jpegs)])
    np.save(draft / FORCES, extras.forces_n)
    np.save(draft / SPANS, np.column_stack([edges[:-1], edges[1:]]))
    (draft / PHOTOGRAPHS).write_bytes(b"".join(jpegs))


def read_forces(folder: Path, count: int) -> Floats:
    return _rows(folder / FORCES, np.full((count, 3), np.nan))


def read_photographs(folder: Path, count: int, rows: Sequence[int]) -> Iterator[Image | None]:
    """Those of these frames, in grey, one at a time."""
    for start, end in _rows(folder / SPANS, np.zeros((count, 2), int)).take(rows, 0).tolist():
        if end <= start:
            yield None
        else:
            jpeg = np.fromfile(folder / PHOTOGRAPHS, np.uint8, end - start, offset=start)
            grey = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE) if len(jpeg) else None
            yield None if grey is None else np.asarray(grey, np.uint8)


def _rows[Table: np.ndarray](path: Path, absent: Table) -> Table:
    if not path.exists():
        return absent
    try:
        table: Table = np.load(path).astype(absent.dtype, casting="same_kind")
        if table.shape != absent.shape:
            raise ValueError(f"its shape is {table.shape}, and the scan needs {absent.shape}")
    except (ValueError, TypeError, EOFError) as error:
        raise InputError(f"Rewrite or remove {path}: {one_line(error)}") from error
    return table
