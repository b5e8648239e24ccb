"""The two containers of a PLUS sequence, MetaImage and NRRD, read one frame at a time.

SimpleITK would load the whole sequence, and takes the frames of PLUS's NRRD for colours.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.capture.frame import MAX_PIXELS
from sonocue.errors import InputError
from sonocue.scans.source import MOST_FRAMES
from sonocue.screen.box import Size
from sonocue.screen.profile import SMALLEST_IMAGE

_FIELD = re.compile(r"(?:Seq_Frame(\d{1,9})_)?([^=:#]+)(?::=|=|:)(.*)")
_BYTES = {"MET_UCHAR", "uint8", "uint8_t", "uchar", "unsigned char"}
_LONGEST_LINE = 1 << 16
_CHUNK = 1 << 18


@dataclass(frozen=True)
class Sequence:
    path: Path
    fields: dict[str, str]  # named in lower case and with no spaces, as the containers differ
    per_frame: dict[str, dict[int, str]]
    size: Size
    count: int
    channels: int
    compressed: bool
    offset: int

    def images(self) -> Iterator[Image]:
        width, height = self.size
        length, pending, done = width * height * self.channels, bytearray(), 0
        try:
            for chunk in self._chunks():
                pending += chunk
                while len(pending) >= length:
                    image = np.frombuffer(pending[:length], np.uint8).reshape(height, width, -1)
                    del pending[:length]
                    done += 1
                    if done > self.count:
                        raise InputError("It holds more images than it says: save it again.")
                    grey = image if self.channels == 1 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
                    yield np.asarray(grey, np.uint8).reshape(height, width)
        except zlib.error as error:
            raise InputError(f"Its images are damaged ({error}): copy it again.") from error
        if done < self.count:
            raise InputError(f"It is cut short after {done} of {self.count} frames: copy it again.")

    def _chunks(self) -> Iterator[bytes]:
        inflater = zlib.decompressobj(32 + zlib.MAX_WBITS)  # zlib's header or gzip's
        with self.path.open("rb") as file:
            file.seek(self.offset)
            if not self.compressed:
                yield from iter(lambda: file.read(_CHUNK), b"")
                return
            while not inflater.eof:
                packed = inflater.unconsumed_tail or file.read(_CHUNK)
                chunk = inflater.decompress(packed, _CHUNK)
                if not packed and not chunk:
                    raise InputError("It is cut short: copy it again.")
                yield chunk


def read_sequence(path: Path) -> Sequence:
    fields: dict[str, str] = {}
    per_frame = defaultdict[str, dict[int, str]](dict)
    with path.open("rb") as file:
        nrrd = file.peek().startswith(b"NRRD")
        while "elementdatafile" not in fields:
            raw = file.readline(_LONGEST_LINE)
            if not raw.endswith(b"\n"):
                raise InputError("It is cut short, or is not a PLUS sequence: copy it again.")
            line = raw.decode(errors="replace").strip()
            if nrrd and not line:
                break
            if match := _FIELD.fullmatch(line):
                frame, name, value = match[1], match[2].replace(" ", ""), match[3].strip()
                if frame:
                    per_frame[name][int(frame)] = value
                else:
                    fields[name.lower()] = value
        offset = file.tell()

    channels, width, height, count = _shape(fields)
    if min(width, height) < SMALLEST_IMAGE:
        raise InputError(
            f"It holds poses but no images ({width}x{height} pixels): import a file with both."
        )
    if max(width, height) > MAX_PIXELS or not 0 < count <= MOST_FRAMES:
        raise InputError(
            f"It has {count:,} frames of {width}x{height} pixels: "
            f"save 1 to {MOST_FRAMES:,} frames, of up to {MAX_PIXELS} pixels each way."
        )
    encoding = fields.get("encoding", "raw")
    if (
        fields.get("elementtype", fields.get("type")) not in _BYTES
        or channels not in (1, 3)
        or fields.get("ultrasoundimagetype", "").startswith("RF")
        or encoding not in ("raw", "gz", "gzip")
    ):
        raise InputError("Its images are not 8-bit B-mode, raw or gzipped: save them as that.")
    if fields.get("elementdatafile", fields.get("datafile", "LOCAL")) != "LOCAL":
        raise InputError("Its images are in another file: save it as one .mha or .nrrd.")
    compressed = encoding != "raw" or fields.get("compresseddata", "").lower() == "true"
    return Sequence(
        path, fields, dict(per_frame), (width, height), count, channels, compressed, offset
    )


def _shape(fields: dict[str, str]) -> tuple[int, int, int, int]:
    """Channels, width, height and frames."""
    try:
        sizes = [int(size) for size in fields.get("dimsize", fields.get("sizes", "")).split()]
        channels = int(fields.get("elementnumberofchannels", "1"))
        if "sizes" in fields and not fields.get("kinds", "domain").startswith(("domain", "space")):
            channels, *sizes = sizes
        if len(sizes) == 4 and sizes[2] == 1:
            del sizes[2]
        width, height, count = sizes
    except ValueError:
        raise InputError("It is not a sequence of 2-D images: save it as one.") from None
    return channels, width, height, count
