"""A saved view's file: a zip of `view.json` and a lossless PNG for each frame of the clip.

It holds pictures and no latent state, so it outlives the model that chose them.
"""

import datetime
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import PIL.Image
from pydantic import BaseModel, ConfigDict, Field

from sonocue.arrays import Image
from sonocue.errors import InputError
from sonocue.exam.clip import Clip
from sonocue.exam.record import SavedView
from sonocue.guide import IMAGE_MM, IMAGE_PIXELS

FORMAT = 1
_LABEL = "view.json"
_MOST_FRAMES = 64
_MOST_BYTES = 256 << 20

type _Length = Annotated[float, Field(ge=IMAGE_MM[0], le=IMAGE_MM[1])]


class Label(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    side: str
    view: str
    title: str
    date: datetime.date
    size_mm: tuple[_Length, _Length]
    best: int = Field(ge=0)
    frames: int = Field(ge=1, le=_MOST_FRAMES)


class NewerFormatError(InputError):
    pass


def png(image: Image) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def write_view(path: Path, saved: SavedView) -> None:
    label = Label(
        side=saved.side,
        view=saved.view,
        title=saved.title,
        date=saved.date,
        size_mm=saved.clip.size_mm,
        best=saved.clip.best,
        frames=len(saved.clip.images),
    )
    with ZipFile(path, "w") as archive:  # undated members, because the box's clock may be wrong
        archive.writestr(ZipInfo(_LABEL), label.model_dump_json(indent=2))
        for number, image in enumerate(saved.clip.images):
            archive.writestr(ZipInfo(_frame(number)), png(image))


def read_label(path: Path) -> Label:
    with _opened(path) as (_, label):
        return label


def read_view(path: Path) -> SavedView:
    with _opened(path) as (archive, label):
        images = tuple(_decoded(archive.read(_frame(number))) for number in range(label.frames))
        if label.best >= len(images) or len({image.shape for image in images}) > 1:
            raise ValueError("the frames are not one clip")
    clip = Clip(images, label.size_mm, label.best)
    return SavedView(label.side, label.view, label.title, label.date, clip)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Label]]:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
            if {member.compress_type for member in archive.infolist()} - {ZIP_STORED, ZIP_DEFLATED}:
                raise ValueError("it is compressed in an unknown way")
            text = archive.read(_LABEL)
            if json.loads(text)["format"] > FORMAT:
                raise NewerFormatError(
                    "This view was saved by a newer release of sonocue: update the box to use it."
                )
            yield archive, Label.model_validate_json(text)
    except NewerFormatError:
        raise
    except (
        *(OSError, EOFError, BadZipFile, zlib.error, PIL.Image.DecompressionBombError),
        *(KeyError, TypeError, ValueError, RuntimeError, SyntaxError),
    ) as error:
        raise InputError(
            "This saved view is damaged: delete it, and save the view afresh in a new exam."
        ) from error


def _decoded(data: bytes) -> Image:
    with PIL.Image.open(io.BytesIO(data), formats=["PNG"]) as picture:
        least, most = IMAGE_PIXELS
        if picture.mode != "L" or not all(least <= pixels <= most for pixels in picture.size):
            raise ValueError("it is not a cropped grey image")
        return np.array(picture)


def _frame(number: int) -> str:
    return f"{number:02}.png"
