"""A few bytes that the soak and the service both map: the cable between scanner and grabber."""

import ctypes
import mmap
from enum import IntEnum, auto


class Scene(IntEnum):
    LIVE = 0
    LATE = auto()  # live, but held up in the driver
    AIR = auto()
    FINGER = auto()
    FROZEN = auto()
    STUCK = auto()  # the grabber repeats a picture, with nothing to say so
    CARD = auto()  # "No Signal"
    SILENT = auto()
    UNPLUGGED = auto()


class Panel(ctypes.Structure):
    _fields_ = (
        ("scene", ctypes.c_int64),
        ("clock_ahead_s", ctypes.c_double),  # read at SIGUSR1
        ("frames", ctypes.c_int64),  # that the loop has taken
        ("fresh_at", ctypes.c_double),  # when the newest picture that was not a repeat was captured
    )


def open_panel(folder):
    with (folder / "panel").open("a+b") as file:
        file.truncate(ctypes.sizeof(Panel))
        return Panel.from_buffer(mmap.mmap(file.fileno(), 0))
