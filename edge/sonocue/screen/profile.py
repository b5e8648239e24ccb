"""What a box knows about one scanner's screen, and the file that carries it to other boxes."""

import json
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sonocue.capture.frame import MAX_PIXELS
from sonocue.errors import InputError, field_problem
from sonocue.screen.box import Box
from sonocue.screen.crop import Marker
from sonocue.screen.marks import UNKNOWN, Mark

FORMAT = 1
MAX_BYTES = 4 << 20
MOST_DEPTHS = 16
SIZE_MM = (10.0, 300.0)
SMALLEST_IMAGE = 32  # pixels each way
LARGEST_MARK = 0.06  # of the screen

Mode = Literal["frozen", "cine", "zoom", "doppler"]
MODES: tuple[Mode, ...] = get_args(Mode)
NEEDED: tuple[Mode, ...] = ("frozen", "cine")
_FIX = "make one in set-up on the page, or with `sonocue profile learn`."
Length = Annotated[float, Field(ge=SIZE_MM[0], le=SIZE_MM[1])]
_Pixels = Annotated[int, Field(ge=SMALLEST_IMAGE, le=MAX_PIXELS)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Depth(_Part):
    """One depth setting."""

    image: Box
    size_mm: tuple[Length, Length]
    marker: Mark | None = Field(None, description="The glyph on the marker's side of the image")
    ruler: Mark | None = Field(None, description="The ruler or label that shows this depth")
    margins: tuple[Box, ...] = Field((), max_length=3, description="Blank strips round the image")


class Sign(_Part):
    """A patch that changes when the scanner leaves live B-mode."""

    mode: Mode
    live: Mark
    shown: Mark


class Profile(_Part):
    format: Literal[1] = 1
    screen: tuple[_Pixels, _Pixels]
    marker: Marker
    black: int = Field(ge=0, le=127)
    depths: tuple[Depth, ...] = Field(min_length=1, max_length=MOST_DEPTHS)
    signs: tuple[Sign, ...] = Field((), max_length=len(MODES))

    @model_validator(mode="after")
    def _lies_on_its_screen(self) -> Profile:
        images = [depth.image for depth in self.depths]
        margins = [margin for depth in self.depths for margin in depth.margins]
        marks = [mark.box for mark in self.marks.values()]
        for box in images + margins + marks:
            if not box.fits(self.screen):
                raise ValueError(f"the box {box} is not on a screen of {self.screen}")
        if min(min(box.width, box.height) for box in images) < SMALLEST_IMAGE:
            raise ValueError(f"an image is at least {SMALLEST_IMAGE} pixels each way")
        if any(box.area > LARGEST_MARK * self.screen[0] * self.screen[1] for box in marks):
            raise ValueError(f"a mark may cover no more than {LARGEST_MARK:.0%} of the screen")
        if any(sign.live.box != sign.shown.box for sign in self.signs):
            raise ValueError("a sign's two looks must share one box")
        if len({depth.size_mm for depth in self.depths}) < len(self.depths):
            raise ValueError("a depth is given twice")
        if len({sign.mode for sign in self.signs}) < len(self.signs):
            raise ValueError("a mode has two signs")
        for depth in self.depths:
            on_left = depth.marker and depth.marker.box.centre[0] < depth.image.centre[0]
            if depth.marker and on_left != (self.marker == "left"):
                raise ValueError(f"the marker's box is not on the {self.marker} of the image")
        return self

    @property
    def marks(self) -> dict[str, Mark]:
        """Every pixel that the profile holds, by name."""
        marks: dict[str, Mark | None] = {}
        for depth in self.depths:
            size = "{:g}x{:g} mm".format(*depth.size_mm)
            marks |= {f"marker at {size}": depth.marker, f"ruler at {size}": depth.ruler}
        for sign in self.signs:
            marks |= {f"{sign.mode} mark when live": sign.live, f"{sign.mode} mark": sign.shown}
        return {name: mark for name, mark in marks.items() if mark}

    def problems(self) -> list[str]:
        """Why it cannot be trusted with a live scanner."""
        signs = {sign.mode: sign for sign in self.signs}
        found = [
            f"No mark tells live from {mode}: learn it with --{mode}."
            for mode in NEEDED
            if mode not in signs
        ]
        found += [
            f"The {mode} mark looks the same when live: move its box with --box {mode}=..."
            for mode, sign in signs.items()
            if _alike(sign.live, sign.shown)
        ]
        for depth in self.depths:
            found += [
                f"No {name} was found at {depth.size_mm[1]:g} mm: "
                f"place its box yourself with --box {name}=..."
                for name, mark in (("marker", depth.marker), ("ruler", depth.ruler))
                if mark is None or mark.is_blank
            ]
        found += [
            f"Nothing tells {one.size_mm[1]:g} mm from {other.size_mm[1]:g} mm: "
            "place the ruler's box over the depth's label with --box ruler=..."
            for one, other in combinations(self.depths, 2)
            if one.ruler and other.ruler and _alike(one.ruler, other.ruler)
        ]
        return found

    def trusted(self, name: str) -> Profile:
        if problems := self.problems():
            raise InputError(f"{name} fails its check. {problems[0]}")
        return self


def _alike(one: Mark, other: Mark) -> bool:
    if one.box != other.box:
        return False
    known = (one.pixels != UNKNOWN) & (other.pixels != UNKNOWN)
    return bool((np.abs(one.pixels.astype(int) - other.pixels)[known] > 24).sum() < 8)


def read_profile(path: Path) -> Profile:
    try:
        with path.open("rb") as file:
            return parse_profile(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot open the profile {path} ({error.strerror}): {_FIX}") from error


def parse_profile(data: bytes, name: str) -> Profile:
    try:
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
        fields = json.loads(data)
        if isinstance(fields, dict) and fields.get("format") != FORMAT:
            raise ValueError(f"its format is {fields.get('format')!r}; this release reads {FORMAT}")
        return Profile.model_validate(fields)
    except (ValueError, RecursionError) as error:
        cause = field_problem(error.errors()[0]) if isinstance(error, ValidationError) else error
        brief = " ".join(str(cause).split())[:200]  # it may quote the file
        raise InputError(f"{name} is not a scanner profile ({brief}): {_FIX}") from error
