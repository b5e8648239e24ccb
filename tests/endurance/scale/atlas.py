"""Builds one side's atlas, as training does, from a few subjects' frames seen again and again."""

from dataclasses import fields

import numpy as np
import typer
from rich.progress import Progress

from sonocue.bundle.archive import open_bundle
from sonocue.encoder.preprocess import Canvas
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.scans import write_subject
from sonocue.scans.format import scan_folders
from sonocue_train.atlas import build_atlas
from sonocue_train.frames import Frames
from sonocue_train.prepare import Split, prepare

from .cache import cached

_SUBJECTS = 6
_SHIFTS = 15  # each way


class Shifted:
    """Each time round they lie elsewhere, since an index of equal states is not a fair one."""

    def __init__(self, canvases):
        self._canvases = canvases

    def __getitem__(self, row):
        lap, row = divmod(row, self._canvases.shape[0])
        return np.roll(self._canvases[row], divmod(lap, _SHIFTS), (0, 1))


@cached
def prepared(folder):
    for number in range(_SUBJECTS):
        write_subject(folder / "scans", 0, "tour", number)
    split = Split.of(scan_folders(folder / "scans"), PROTOCOL)
    prepare(split, PROTOCOL, Canvas(), 0, folder / "frames", Progress())


def build(states: int) -> None:
    few = Frames.open(prepared() / "frames", Canvas().shape)
    lap, row = np.divmod(np.arange(states), len(few.scan))
    columns = {column.name: getattr(few, column.name)[row] for column in fields(Frames)[1:]}
    columns["scan"] += lap * (few.scan[-1] + 1)
    columns["side"][:] = columns["held_out"][:] = 0
    frames = Frames(Shifted(few.canvases), **columns)
    build_atlas(open_bundle().encoder, frames, 0, states, Progress())


if __name__ == "__main__":
    typer.run(build)
