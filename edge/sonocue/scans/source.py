"""What every kind of file is turned into, and what the user says about it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sonocue.arrays import Floats
from sonocue.screen.box import Box
from sonocue.screen.crop import Marker
from sonocue.screen.gate import Picture

MOST_FRAMES = 500_000
BAD_IMAGE = "invalid image"


@dataclass(frozen=True)
class Options:
    side: str | None = None
    subject: str | None = None
    simulated: bool | None = None
    calibration: Path | None = None
    reference: str | None = None
    region: Box | None = None
    marker: Marker | None = None
    size_mm: tuple[float, float] | None = None
    profile: Path | None = None
    poses: Path | None = None
    start_s: float | None = None
    fps: float | None = None
    longest_gap_s: float = 0.5


@dataclass(frozen=True)
class Tracked:
    """One frame, in our conventions."""

    picture: Picture
    pose: Floats
    t: float


@dataclass(frozen=True)
class Source:
    """`frames` gives each frame of the file in turn, or why it is dropped."""

    count: int
    frames: Callable[[], Iterator[Tracked | str]]
    side: str | None = None
    subject: str | None = None
    simulated: bool | None = None
    gated: bool = False  # its frames have been cropped and checked as a screen's are


def scan_name(file_name: str) -> str:
    """Without extensions, but with any other dots: `fCal2.0.igs.mha` is `fCal2.0`."""
    return Path(file_name).stem.removesuffix(".igs").removesuffix(".seq")
