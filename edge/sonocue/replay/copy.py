"""A copy of a recording that shows only what the page would: the crop, the ring and the words."""

import math
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from sonocue.arrays import Image
from sonocue.device.files import replacing
from sonocue.guidance.wording import headline
from sonocue.snapshot import Snapshot

WIDTH, HEIGHT = 880, 520
PICTURE = 480  # the side of the square that the crop is fitted into
RING_CENTRE, RING_RADIUS = (700, 170), 110
_MARGIN = 20
_UNLIT, _TEXT = (45, 45, 45), (235, 235, 235)


@contextmanager
def ringed_copy(path: Path) -> Iterator[Callable[[Snapshot], None]]:
    """Yield a function that adds a frame. The MP4 appears only when it is whole."""
    with replacing(path) as scratch, av.open(scratch, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast", "crf": "20"})
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        codec.time_base = Fraction(1, 1000)
        last_ms = -1

        def add(now: Snapshot) -> None:
            nonlocal last_ms
            frame = av.VideoFrame.from_ndarray(draw(now), format="rgb24")
            frame.pts = last_ms = max(round(1000 * now.t), last_ms + 1)
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode(None))


def draw(now: Snapshot) -> Image:
    """In RGB. The ring is seen from the cable end, with the marker on the left as in the crop."""
    canvas = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    if now.image is not None:
        width, depth = (round(PICTURE * mm / max(now.size_mm)) for mm in now.size_mm)
        picture = cv2.resize(now.image, (width, depth), interpolation=cv2.INTER_AREA)
        canvas[_MARGIN : _MARGIN + depth, _MARGIN : _MARGIN + width] = picture[..., None]
    lights = now.ring()
    for number, light in enumerate(lights):
        turn = 2 * math.pi * number / len(lights)
        x, y = np.round(RING_CENTRE - RING_RADIUS * np.array([math.cos(turn), math.sin(turn)]))
        # An LED's value is linear light, and a screen's is not.
        colour = [255 * (level / 255) ** 0.45 for level in light] if any(light) else _UNLIT
        cv2.circle(canvas, (int(x), int(y)), 14, colour, -1, cv2.LINE_AA)
    left = RING_CENTRE[0] - RING_RADIUS
    _write(canvas, "marker", left + 24, RING_CENTRE[1] + 5)
    lines = [*textwrap.wrap(headline(now.advice), 34), "", *textwrap.wrap(now.advice.reason, 34)]
    for number, line in enumerate(lines):
        _write(canvas, line, left - 50, 340 + 24 * number)
    return canvas


def _write(canvas: Image, text: str, x: int, y: int) -> None:
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _TEXT, 1, cv2.LINE_AA)
