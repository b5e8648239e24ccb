"""Whether a crop that someone has placed holds the whole image, and nothing else.

Too little gives a wrong scale or centre, and so wrong cues. Too much lets a patient's name through,
even if that part of the screen was blank when it was placed. The image is the part that moves.
"""

from dataclasses import replace

from sonocue.screen.box import Box
from sonocue.screen.sample import Sample

_MOVING = 16  # grey levels, from least to most
_LIT = 24  # grey levels above black
_SLACK = 0.025  # of the crop's size
_STRETCH = 1.5  # a grabber may stretch a 5:4 screen to 16:9, which is 1.42


def misfit(live: Sample, crop: Box, size_mm: tuple[float, float]) -> str | None:
    """What is wrong with it, and the fix. A still picture can show only a wrong shape."""
    if how := _how(live, crop, size_mm):
        return (
            f"The crop at {size_mm[1]:g} mm {how}: fit it to the whole image, "
            "or check the size and record again with the probe moving."
        )
    return None


def _how(live: Sample, crop: Box, size_mm: tuple[float, float]) -> str | None:
    if not 1 / _STRETCH < (crop.width / size_mm[0]) / (crop.height / size_mm[1]) < _STRETCH:
        return "is not the shape of its millimetres"
    moving = live.swing > _MOVING
    if moving[crop.pixels].mean() < 0.05:
        return None
    lit, screen = live.typical > live.black + _LIT, Box(0, 0, *live.size)
    for side, (inside, outside) in _strips(crop).items():
        if (beyond := moving[outside.overlap(screen).pixels]).size and beyond.mean() > 0.25:
            return f"cuts off the {side} of the image"
        if side == "top" and lit[inside.pixels].mean() > 0.5:  # the lens's echo keeps still
            inside = replace(inside, top=inside.top + inside.height)
        dark = side == "bottom" and lit[inside.pixels].mean() < 0.005  # as deep tissue often is
        if moving[inside.pixels].mean() < 0.05 and not dark:
            return f"reaches past the {side} of the moving image"
    return None


def _strips(crop: Box) -> dict[str, tuple[Box, Box]]:
    """At each edge, a strip just inside it, and one a little way outside."""
    x, y = (max(round(_SLACK * length), 2) for length in (crop.width, crop.height))
    left, top, right, bottom = crop.left, crop.top, crop.right, crop.bottom

    def rows(first: int) -> Box:
        return Box(left, first, crop.width, y)

    def columns(first: int) -> Box:
        return Box(first, top, x, crop.height)

    return {
        "top": (rows(top), rows(top - y - y // 2)),
        "left": (columns(left), columns(left - x - x // 2)),
        "right": (columns(right - x), columns(right + x // 2)),
        "bottom": (rows(bottom - y), rows(bottom + y // 2)),
    }
