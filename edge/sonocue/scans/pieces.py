"""Cuts a file into scans, so that none runs across a hole. Its images wait on disk."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from sonocue.arrays import Floats, Image, Ints
from sonocue.scans.source import Tracked

BAD_TIME = "missing or repeated time"
_SLOW_FRAMES = 2.5  # however slow the video, one lost frame is no hole


@dataclass(frozen=True)
class Piece:
    numbers: Ints  # of its frames, in the file
    poses: Floats
    times_s: Floats
    size_mm: tuple[float, float]
    shape: tuple[int, ...]
    spool: Path
    offset: int

    def images(self) -> Image:
        return np.memmap(self.spool, np.uint8, "r", self.offset, (len(self.numbers), *self.shape))

    def streamed(self) -> Iterator[Image]:
        """A frame at a time: reading them through their map would page them all in."""
        with self.spool.open("rb") as spool:
            spool.seek(self.offset)
            for _ in self.numbers:
                yield np.frombuffer(spool.read(math.prod(self.shape)), np.uint8).reshape(self.shape)


def cut(
    frames: Iterable[Tracked | str], spool: Path, longest_gap_s: float
) -> tuple[list[Piece], Counter[str]]:
    """The pieces, and how many frames were dropped for each reason."""
    dropped = Counter[str]()
    numbers, times, formats, offsets = [], list[float](), [], []
    poses = array("d")  # small arrays kept between large frames would fragment the heap
    with spool.open("wb") as file:
        for number, frame in enumerate(frames):
            if isinstance(frame, str):
                dropped[frame] += 1
            elif not math.isfinite(frame.t) or times[-1:] == [frame.t]:
                dropped[BAD_TIME] += 1
            else:
                numbers.append(number)
                poses.extend(frame.pose.ravel().tolist())
                times.append(frame.t)
                formats.append((frame.picture.size_mm, frame.picture.image.shape))
                offsets.append(file.tell())
                file.write(frame.picture.image.tobytes())
    if not numbers:
        return [], dropped

    steps_s = np.diff(times)
    frame_s = np.median(steps_s / np.diff(numbers)) if len(steps_s) else 0
    changed = np.array([one != other for one, other in pairwise(formats)], bool)
    holes = changed | (steps_s < 0) | (steps_s > max(longest_gap_s, _SLOW_FRAMES * float(frame_s)))
    return [
        Piece(
            np.array(numbers[start:end]),
            np.reshape(poses[16 * start : 16 * end], (-1, 4, 4)),
            np.array(times[start:end]),
            *formats[start],
            spool,
            offsets[start],
        )
        for start, end in pairwise([0, *(np.flatnonzero(holes) + 1).tolist(), len(numbers)])
    ], dropped
