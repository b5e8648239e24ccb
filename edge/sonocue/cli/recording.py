"""What the commands that read a recording share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.screen import parse_box, parse_marker, parse_size
from sonocue.device.files import require_new
from sonocue.errors import InputError

if TYPE_CHECKING:
    from sonocue.capture.recording import Recording
    from sonocue.screen.box import Box
    from sonocue.screen.crop import Marker
    from sonocue.screen.profile import Profile


def _a_number(fps: float) -> float:
    if not fps >= 3:
        raise InputError("--fps is not a number: give the frames in a second.")
    return fps


FileArgument = Annotated[Path, typer.Argument(help="MP4, MOV, AVI, DICOM, an image or a folder.")]
SideOption = Annotated[str, typer.Option(help="The side of the neck: right or left.")]
TargetOption = Annotated[str, typer.Option(help="The view, such as sax_cca.")]
ProfileOption = Annotated[Path | None, typer.Option(help="The scanner's profile.")]
MarkerOption = Annotated[
    str | None, typer.Option(help="With no profile: the marker's side, left or right.")
]
SizeOption = Annotated[
    str | None, typer.Option(metavar="WxD", help="With no profile: the image's size, as 38x40.")
]
RegionOption = Annotated[
    str | None, typer.Option(metavar="L,T,W,H", help="The image's pixels, if it is not found.")
]
FpsOption = Annotated[
    float,
    typer.Option(
        min=3, max=240, callback=_a_number, help="For a folder, or a file that states no times."
    ),
]


def require_output(out: Path, what: str, suffix: str, source: Path, force: bool) -> None:
    require_new(out, force)
    if out.suffix.lower() != suffix or out.resolve() == source.resolve():
        raise InputError(
            f"Cannot write the {what} to {out}: name another file, ending in {suffix}."
        )


def known_screen(
    recording: Recording, path: Path | None, marker: str | None, size: str | None, box: str | None
) -> Profile | None:
    from sonocue.replay.survey import profile_for

    return profile_for(recording, path, *screen_by_hand(path, marker, size, box))


def screen_by_hand(
    profile: Path | None, marker: str | None, size: str | None, box: str | None
) -> tuple[Marker | None, tuple[float, float] | None, Box | None]:
    if profile and (marker or size or box):
        raise InputError("A profile has the marker, size and region: give it or them, not both.")
    return (
        parse_marker(marker) if marker else None,
        parse_size(size) if size else None,
        parse_box(box) if box else None,
    )
