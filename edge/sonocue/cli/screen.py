"""The options that describe a scanner's screen, and the box that reads it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.errors import InputError
from sonocue.screen.box import Box

if TYPE_CHECKING:
    from sonocue.screen.crop import Marker

DEFAULT_STATE = Path("~/.local/state/sonocue")
StateOption = Annotated[
    Path, typer.Option(metavar="DIR", envvar="SONOCUE_STATE", help="This box's own files.")
]
OwnProfileOption = Annotated[
    Path | None, typer.Option(help="The scanner's profile.", show_default="the box's own")
]
CollarOption = Annotated[
    str | None,
    typer.Option(metavar="PORT", help="The collar's serial port.", show_default="found by USB"),
]
GrabberOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Part of its name under /dev/v4l, if there are several."),
]


def own_profile(state: Path) -> Path:
    return state.expanduser() / "profile.json"


def parse_marker(text: str) -> Marker:
    if text not in ("left", "right"):
        raise InputError(f"The marker cannot be {text!r}: say left or right, as on the screen.")
    return "left" if text == "left" else "right"


def parse_size(text: str) -> tuple[float, float]:
    from sonocue.screen.profile import SIZE_MM

    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?x ?(\d+(?:\.\d+)?)", text.strip().lower())
    if not match or not all(SIZE_MM[0] <= float(mm) <= SIZE_MM[1] for mm in match.groups()):
        raise InputError(
            f"{text!r} is not the image's size: give its width and depth in millimetres, "
            f"each from {SIZE_MM[0]:g} to {SIZE_MM[1]:g}, such as 38x40."
        )
    return float(match[1]), float(match[2])


def parse_box(text: str) -> Box:
    if not re.fullmatch(r"\d{1,5}(, ?\d{1,5}){3}", text):
        raise InputError(f"{text!r} is not a box: give LEFT,TOP,WIDTH,HEIGHT in pixels.")
    return Box(*map(int, text.split(",")))
