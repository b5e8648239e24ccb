"""A profile in the making. Its recordings are whole screens, so they stay in memory."""

import base64
import re
import threading
from dataclasses import dataclass, replace
from typing import Literal

from sonocue.arrays import Image
from sonocue.errors import InputError, NotFoundError
from sonocue.exam.view_file import png
from sonocue.screen.box import Box
from sonocue.screen.crop import Marker
from sonocue.screen.learn import Live, NotLive, learn, on_screen
from sonocue.screen.profile import MOST_DEPTHS, Mode, Profile
from sonocue.screen.verify import faults

Part = Literal["image", "marker", "ruler"]


@dataclass(frozen=True)
class DepthSeen:
    width_mm: float
    depth_mm: float
    image: Box | None
    marker: Box | None
    ruler: Box | None


@dataclass(frozen=True)
class ModeSeen:
    mode: Mode
    box: Box | None


@dataclass(frozen=True)
class MarkSeen:
    name: str
    png: str


@dataclass(frozen=True)
class DraftSeen:
    marker: Marker | None
    depths: list[DepthSeen]
    modes: list[ModeSeen]
    marks: list[MarkSeen]
    problems: list[str]
    saved: bool = False  # nothing has changed since a profile was saved or imported


class Draft:
    """Each change learns the profile afresh. One that fails is kept, to be mended by dragging."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._marker: Marker | None = None
        self._lives: list[Live] = []
        self._others: dict[Mode, NotLive] = {}
        self._learnt: Profile | None = None  # the last that could be made
        self.seen: DraftSeen = self._relearn()

    def set_marker(self, side: Marker) -> DraftSeen:
        with self._lock:
            self._marker = side
            return self._relearn()

    def add_depth(self, size_mm: tuple[float, float], screens: list[Image]) -> DraftSeen:
        with self._lock:
            others = [live for live in self._lives if live.size_mm[1] != size_mm[1]]
            if len(others) >= MOST_DEPTHS:
                raise InputError(f"A profile holds {MOST_DEPTHS} depths at most: remove one first.")
            self._lives = [*others, Live(size_mm, screens)]
            return self._relearn()

    def place(self, index: int, part: Part, box: Box) -> DraftSeen:
        with self._lock:
            live = self._live(index)
            boxes = {**live.boxes, part: on_screen(box, live.screens[0])}
            self._lives[index] = replace(live, boxes=boxes)
            return self._relearn()

    def remove_depth(self, index: int) -> DraftSeen:
        with self._lock:
            self._live(index)
            del self._lives[index]
            return self._relearn()

    def add_mode(self, mode: Mode, screens: list[Image]) -> DraftSeen:
        with self._lock:
            self._others[mode] = NotLive(mode, screens)
            return self._relearn()

    def place_mode(self, mode: Mode, box: Box) -> DraftSeen:
        with self._lock:
            if (other := self._others.get(mode)) is None:
                raise NotFoundError(f"The box has not seen {mode} yet: teach it first.")
            self._others[mode] = replace(other, box=on_screen(box, other.screens[0]))
            return self._relearn()

    def remove_mode(self, mode: Mode) -> DraftSeen:
        with self._lock:
            self._others.pop(mode, None)
            return self._relearn()

    def profile(self) -> Profile:
        with self._lock:
            if self.seen.problems or self._learnt is None:
                raise InputError(f"Nothing was saved. {self.seen.problems[0]}")
            return self._learnt

    def settle(self) -> None:
        with self._lock:
            self.seen = replace(self.seen, saved=True)

    def _live(self, index: int) -> Live:
        if index not in range(len(self._lives)):
            raise NotFoundError("That depth has been removed: reload the page.")
        return self._lives[index]

    def _relearn(self) -> DraftSeen:
        others, marks = list(self._others.values()), {}
        try:
            if self._marker is None:
                raise InputError("Say which side of the image has the marker.")
            if not self._lives:
                raise InputError("Teach at least one depth.")
            self._learnt = learnt = learn(self._marker, self._lives, others)
            problems, marks = faults(learnt, self._lives, others) + learnt.problems(), learnt.marks
        except InputError as error:
            problems = [str(error)]
        signs = {sign.mode: sign.live.box for sign in self._learnt.signs} if self._learnt else {}
        self.seen = DraftSeen(
            self._marker,
            [self._depth_seen(live) for live in self._lives],
            [ModeSeen(other.mode, other.box or signs.get(other.mode)) for other in others],
            [MarkSeen(name, _data_url(mark.pixels)) for name, mark in marks.items()],
            [for_the_page(problem) for problem in problems],
        )
        return self.seen

    def _depth_seen(self, live: Live) -> DepthSeen:
        found: dict[str, Box | None] = dict.fromkeys(("image", "marker", "ruler"))
        for depth in self._learnt.depths if self._learnt else ():
            if depth.size_mm == live.size_mm:
                marker, ruler = (mark.box if mark else None for mark in (depth.marker, depth.ruler))
                found = {"image": depth.image, "marker": marker, "ruler": ruler}
        return DepthSeen(live.size_mm[0], live.size_mm[1], **{**found, **live.boxes})


def for_the_page(problem: str) -> str:
    """Its fix ends by naming an option of the command, where the page has a control."""
    return re.sub(r" with --.*", ".", problem)


def _data_url(pixels: Image) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(pixels)).decode()}"
