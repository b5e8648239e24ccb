"""Make a profile from a few seconds of each thing that the scanner can show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pydantic import ValidationError

from sonocue.arrays import Image
from sonocue.errors import InputError, field_problem
from sonocue.screen import propose
from sonocue.screen.box import Box
from sonocue.screen.crop import Marker
from sonocue.screen.edges import Found, Shape
from sonocue.screen.find import find_image
from sonocue.screen.marks import UNKNOWN, Mark
from sonocue.screen.profile import SMALLEST_IMAGE, Depth, Mode, Profile, Sign
from sonocue.screen.sample import Sample

_STRAY_INK = 20  # pixels, which is less than a letter
_LARGEST_MARKER = 1 / 6  # of the screen's height, each way
_TICK_MM = 5.5  # an image ends no further than this past its ruler's last tick


class NoImageError(InputError):
    pass


@dataclass(frozen=True)
class Live:
    """Live scanning at one depth. `boxes` may choose its "image", "marker" and "ruler"."""

    size_mm: tuple[float, float]
    screens: list[Image] = field(repr=False)
    boxes: Mapping[str, Box] = field(default_factory=dict)

    @cached_property
    def located(self) -> tuple[Sample, Found]:
        """Kept, because set-up learns afresh at each change and this is most of the work."""
        return _locate(self.screens)


@dataclass(frozen=True)
class NotLive:
    mode: Mode
    screens: list[Image] = field(repr=False)
    box: Box | None = None


def learn(marker: Marker, lives: Sequence[Live], others: Sequence[NotLive] = ()) -> Profile:
    """A mark that cannot be found is left out, for `Profile.problems` to report."""
    recordings = [live.screens for live in lives] + [other.screens for other in others]
    if not all(recordings):
        raise NoImageError("A recording has no signal: check the video cable, and record it again.")
    if len({screens[0].shape for screens in recordings}) > 1:
        raise InputError("The recordings differ in size: make them all through the same grabber.")
    height, width = recordings[0][0].shape
    for box in [*(b for live in lives for b in live.boxes.values()), *(o.box for o in others)]:
        if box:
            on_screen(box, recordings[0][0])
    try:
        samples, depths = zip(*(_depth(live, marker) for live in lives), strict=True)
        signs = (_sign(other, samples, depths) for other in others)
        return Profile(
            screen=(width, height),
            marker=marker,
            black=min(samples[0].black, 127),
            depths=depths,
            signs=tuple(sign for sign in signs if sign),
        )
    except ValidationError as error:
        cause = field_problem(error.errors()[0])
        raise InputError(f"That makes no profile ({cause}): change it.") from error


def on_screen(box: Box, screen: Image) -> Box:
    height, width = screen.shape
    if not box.fits((width, height)):
        raise InputError(f"The box {box} is not on the {width}x{height} screen: move it.")
    return box


def _depth(live: Live, side: Marker) -> tuple[Sample, Depth]:
    found = None
    if image := live.boxes.get("image"):
        sample = Sample.of(live.screens)
    else:
        sample, found = live.located
        image = found.box
    drawn = propose.ink(sample, image)
    if found and not found.bottom_seen:
        image = _deepened(image, live.size_mm, drawn)
    ruler = live.boxes.get("ruler") or propose.ruler(drawn, image)
    marker = live.boxes.get("marker") or propose.marker(drawn, image, side, ruler)
    if marker and max(marker.width, marker.height) > _LARGEST_MARKER * sample.size[1]:
        raise InputError(
            f"The marker's box at {live.size_mm[1]:g} mm could hold a name: fit it to the glyph."
        )
    known = sample.steady
    known[image.grown(2, sample.size).pixels] = False
    known |= drawn
    return sample, Depth(
        image=image,
        size_mm=live.size_mm,
        marker=_mark(sample, marker, known) if marker else None,
        ruler=_mark(sample, ruler, known) if ruler else None,
        margins=propose.margins(sample.brightest, image),
    )


def _locate(screens: list[Image]) -> tuple[Sample, Found]:
    """Use the screens that agree on where the image is. Together they light more of it."""
    seen = [(screen, find_image(screen)) for screen in screens]
    linear = [(screen, found) for screen, found in seen if found and _is_usable(found)]
    if not linear:
        raise NoImageError(
            "No image from a linear probe was found: record with the probe on the skin, "
            "or give its place with --box image=LEFT,TOP,WIDTH,HEIGHT."
        )
    edges = np.array([(found.box.left, found.box.right, found.box.top) for _, found in linear])
    agree = (np.abs(edges[:, None] - edges) <= len(screens[0]) / 100).all(axis=2)
    usual = int(agree.sum(axis=1).argmax())
    sample = Sample.of([screen for (screen, _), ok in zip(linear, agree[usual], strict=True) if ok])
    together = find_image(sample.brightest)
    return sample, together if together and _is_usable(together) else linear[usual][1]


def _is_usable(found: Found) -> bool:
    return found.shape is Shape.LINEAR and min(found.box.width, found.box.height) >= SMALLEST_IMAGE


def _deepened(image: Box, size_mm: tuple[float, float], drawn: propose.Mask) -> Box:
    """The image fades to black before it ends. Go by square pixels, unless the ruler disagrees."""
    mm_pixels = image.width / size_mm[0]
    height = round(size_mm[1] * mm_pixels)
    if ruler := propose.ruler(drawn, replace(image, height=max(height, image.height))):
        last_tick = ruler.top + int(drawn[ruler.pixels].nonzero()[0].max()) - image.top
        height = last_tick if height > last_tick + _TICK_MM * mm_pixels else height
    deep, rim = replace(image, height=max(height, image.height)), image.width // 16
    added = drawn[image.bottom : deep.bottom, image.left + rim : image.right - rim]
    if deep.bottom > len(drawn) or added.sum() > _STRAY_INK:
        raise InputError(
            "The image's bottom is too dark to find: check its size, raise the gain, "
            "or give its place with --box image=, or in replay with --region."
        )
    return deep


def _sign(other: NotLive, lives: Sequence[Sample], depths: Sequence[Depth]) -> Sign | None:
    sample, images = Sample.of(other.screens), [depth.image for depth in depths]
    taken = images + [m.box for depth in depths for m in (depth.marker, depth.ruler) if m]
    box = other.box or propose.sign(lives, sample, taken, min(image.top for image in images))
    if box is None:
        return None
    outside = np.ones(sample.typical.shape, bool)
    for image in images:
        outside[image.pixels] = False
    live, shown = (_mark(one, box, one.steady & outside) for one in (lives[0], sample))
    return Sign(mode=other.mode, live=live, shown=shown)


def _mark(sample: Sample, box: Box, known: propose.Mask) -> Mark:
    pixels = np.maximum(sample.typical[box.pixels], UNKNOWN + 1)
    if not known[box.pixels].any():
        raise InputError(f"Nothing keeps still in the box at {box}: move it off the image.")
    return Mark.of(box, np.where(known[box.pixels], pixels, UNKNOWN).astype(np.uint8))
