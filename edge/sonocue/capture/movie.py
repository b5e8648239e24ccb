"""MP4, MOV and AVI files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from sonocue.capture.frame import Frame
from sonocue.errors import InputError

# FFmpeg also opens playlists, which can name other files and addresses.
_ONLY_FILES = {"format_whitelist": "mov,avi"}


def count(path: Path) -> int:
    """Reads the file through without decoding it, because a decoder stops quietly at a cut."""
    with _opened(path) as container:
        stream, frames, end, broken = container.streams.video[0], 0, 0, False
        for packet in container.demux(stream):
            if packet.size:
                frames, broken = frames + (not packet.is_discard), broken or packet.is_corrupt
                end = max(end, (packet.pts or packet.dts or 0) + 2 * (packet.duration or 1))
        # An AVI counts its length in frames, and FFmpeg scales its duration to what is left.
        stated = stream.frames if container.format.name == "avi" else stream.duration or 0
        short = frames < stream.frames and end - (stream.start_time or 0) <= stated
        if broken or short or not frames:
            raise InputError(f"{path} is cut short after {frames} frames: copy it again.")
        return frames


def read(path: Path, fps: float) -> Iterator[Frame]:
    with _opened(path) as container:
        start, t = None, -1.0
        for frame in container.decode(video=0):
            stated = 0.0 if frame.time is None else frame.time
            start = stated if start is None else start
            t = stated - start if stated - start > t else t + 1 / fps
            pixels = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
            yield Frame(np.ascontiguousarray(pixels, np.uint8), t)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(path, options=_ONLY_FILES) as container:
            if not container.streams.video:
                raise InputError(f"{path} has no video in it: export it again.")
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is damaged, cut short, or not MP4, MOV, AVI, DICOM or an image: "
            "copy or export it again."
        ) from error
