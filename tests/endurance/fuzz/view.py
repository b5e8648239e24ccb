"""A saved view, with true CRCs on its zip's members and its PNGs' chunks."""

import json
import zlib

import numpy as np

from sonocue.exam.view_file import Label, png, read_label, read_view

from .inputs import edited, patched, perhaps_refused, zipped

_LABEL = Label(
    side="left", view="v", title="V", date="2027-01-07", size_mm=(38, 40), best=1, frames=2
)
_PNG = png(np.eye(16, dtype=np.uint8))
_CHUNKS = [_PNG[12:29], _PNG[37:-16], b"tEXta\0b", b"IEND"]  # each one's type and contents


def attempt(dice, folder):
    label, path = edited(dice, _LABEL.model_dump(mode="json")), folder / "view"
    members = {"view.json": json.dumps(label), "00.png": _PNG, "01.png": _png(dice)}
    path.write_bytes(patched(dice, zipped(dice, members)))
    with perhaps_refused():
        read_label(path).model_dump_json()
        clip = read_view(path).clip
        assert {(image.shape, image.dtype.name) for image in clip.images} == {
            (clip.image.shape, "uint8")
        }


def _png(dice):
    chunks = [patched(dice, chunk).ljust(4) for chunk in _CHUNKS]
    return _PNG[:8] + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
