"""Finding a USB grabber, and agreeing a mode with it, through OpenCV's V4L2 back end."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import cv2

from sonocue.arrays import Image

LINKS = Path("/dev/v4l")
_FORMATS = ("MJPG", "YUYV")  # over USB 2, raw 1080p comes at 5 frames a second
_FPS, _ENOUGH_FPS = 30, 24
_BUFFERS = 3  # with fewer, some grabbers drop every other frame


class GrabberError(OSError):
    """Its message is for the operator."""


class Capture(Protocol):
    """What is used of `cv2.VideoCapture`."""

    def isOpened(self) -> bool: ...  # noqa: N802
    def set(self, key: int, value: float, /) -> bool: ...
    def get(self, key: int, /) -> float: ...
    def read(self) -> tuple[bool, Any]: ...
    def release(self) -> None: ...


@dataclass(frozen=True)
class Mode:
    fourcc: str
    width: int
    height: int
    fps: float

    def __str__(self) -> str:
        return f"{self.fourcc} {self.width}x{self.height} at {self.fps:g} frames a second"

    def unpack(self, raw: Image) -> Image | bytes:
        """OpenCV gives undecoded frames as rows of pixels or as one flat row, by release."""
        if self.fourcc == "MJPG":
            return raw.tobytes()
        if raw.size != 2 * self.width * self.height:
            raise GrabberError("The video's size has changed. Wait while the grabber restarts.")
        return raw.reshape(self.height, self.width, 2)


def open_v4l2(path: Path) -> Capture:
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "2")  # or a stall lasts 10 s
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # or each retry is logged
    return cv2.VideoCapture(str(path), cv2.CAP_V4L2)


def grabbers(name: str | None = None, links: Path = LINKS) -> list[Path]:
    """Those with this in a stable name. Numbers change with each replugging."""
    # Two of a kind share one name by id, so only their ports tell them apart.
    named = [*sorted(links.glob("by-path/*usb*-index0")), *sorted(links.glob("by-id/*-index0"))]
    found = {link.resolve(): link for link in named if (name or "").lower() in str(link).lower()}
    return list(found.values())


def find_grabber(name: str | None, links: Path = LINKS) -> Path:
    found = grabbers(name, links)
    if len(found) > 1:
        names = " or ".join(link.name for link in found)
        raise GrabberError(
            f"There is more than one grabber. Choose in set-up, or with --grabber: {names}."
        )
    if not found:
        which = f"named {name!r} in {links}" if name else "connected"
        raise GrabberError(f"No video grabber is {which}. Plug it in.")
    return found[0]


def negotiate(capture: Capture, size: tuple[int, int]) -> Mode:
    """A refused setting can still report success, so only what is read back counts."""
    if not capture.isOpened():
        raise GrabberError(
            "The grabber will not open. Close whatever is using it, and join the video group."
        )
    capture.set(cv2.CAP_PROP_BUFFERSIZE, _BUFFERS)
    slow: dict[str, float] = {}
    for fourcc in _FORMATS:
        mode = _ask(capture, fourcc, size)
        if mode.fourcc in _FORMATS:
            if mode.fps >= _ENOUGH_FPS:
                return mode
            slow[mode.fourcc] = mode.fps
    if not slow:
        raise GrabberError("The grabber offers neither MJPEG nor YUYV. Use another.")
    return _ask(capture, max(slow, key=slow.__getitem__), size)


def _ask(capture: Capture, fourcc: str, size: tuple[int, int]) -> Mode:
    keys = (
        cv2.CAP_PROP_FOURCC,
        cv2.CAP_PROP_FRAME_WIDTH,
        cv2.CAP_PROP_FRAME_HEIGHT,
        cv2.CAP_PROP_FPS,
    )
    for key, value in zip(
        keys, (int.from_bytes(fourcc.encode(), "little"), *size, _FPS), strict=True
    ):
        capture.set(key, value)
    capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    code, width, height, fps = (capture.get(key) for key in keys)
    name = (int(code) & 0xFFFFFFFF).to_bytes(4, "little").decode("latin-1")
    return Mode(name, int(width), int(height), fps)
