"""`sonocue profile learn`, `show` and `check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import JsonOption, notes, print_json, results
from sonocue.cli.screen import (
    DEFAULT_STATE,
    GrabberOption,
    StateOption,
    own_profile,
    parse_box,
    parse_marker,
    parse_size,
)
from sonocue.device.files import replacing, require_new
from sonocue.errors import InputError, require_one_of
from sonocue.screen.box import Box

if TYPE_CHECKING:
    from sonocue.screen.profile import Profile

profile_app = typer.Typer(help="Learn, show and check what the box knows of a scanner's screen.")

_File = Annotated[Path | None, typer.Argument(help="The profile.", show_default="the box's own")]
_Clip = Annotated[
    str | None, typer.Option(metavar="CLIP", help="A recording of that mode, or the word grabber.")
]
_OF_A_DEPTH = ("image", "marker", "ruler")
_ASKS = {
    "frozen": "Freeze the scanner",
    "cine": "Play back a cine loop",
    "zoom": "Scan live, zoomed in",
    "doppler": "Scan live, with colour Doppler on",
}


@profile_app.command()
def learn(
    marker: Annotated[str, typer.Option(help="The marker's side of the image: left or right.")],
    depth: Annotated[
        list[str],
        typer.Option(
            metavar="WxD[=CLIP]",
            help="The image's millimetres, once for each depth. With no clip, the grabber is used.",
        ),
    ],
    file: _File = None,
    frozen: _Clip = None,
    cine: _Clip = None,
    zoom: _Clip = None,
    doppler: _Clip = None,
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART=L,T,W,H",
            help="Place the image, marker, ruler or a mode's mark yourself. "
            "Repeat one of the first three to give it for each depth in turn.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the marks unseen.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file.")] = False,
    grabber: GrabberOption = None,
    state: StateOption = DEFAULT_STATE,
) -> None:
    """Propose a profile from a few seconds of each depth and mode, for you to confirm."""
    from sonocue.cli.footage import GRABBER, Footage
    from sonocue.cli.marks import describe
    from sonocue.screen.learn import Live, NotLive
    from sonocue.screen.learn import learn as learn_profile
    from sonocue.screen.profile import MODES
    from sonocue.screen.verify import faults

    side, boxes = parse_marker(marker), _boxes(box or [], len(depth))
    settings = [text.partition("=")[::2] for text in depth]
    sizes = [parse_size(size) for size, _ in settings]
    if not all(clip for _, clip in settings):
        frozen, cine = frozen or GRABBER, cine or GRABBER
    clips = dict(zip(MODES, (frozen, cine, zoom, doppler), strict=True))
    if stray := [mode for mode in MODES if mode in boxes and not clips[mode]]:
        raise InputError(f"--box {stray[0]} has no recording to go with it: add --{stray[0]}.")
    if file is None:
        file = own_profile(state)
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
    require_new(file, force)

    with Footage(grabber) as footage:
        lives = [
            Live(
                size,
                footage.screens(clip or GRABBER, f"Scan live at {size[1]:g} mm, moving the probe"),
                {part: boxes[part][n % len(boxes[part])] for part in _OF_A_DEPTH if part in boxes},
            )
            for n, (size, (_, clip)) in enumerate(zip(sizes, settings, strict=True))
        ]
        others = [
            NotLive(
                mode, footage.screens(clip, _ASKS[mode]), boxes[mode][0] if mode in boxes else None
            )
            for mode, clip in clips.items()
            if clip
        ]
    profile = learn_profile(side, lives, others)
    if wrong := faults(profile, lives, others):
        raise InputError(f"Nothing was saved. {wrong[0]}")
    describe(profile, notes, marks=not yes)
    question = "Is each mark what its name says, with no name, date or time in it?"
    if not yes and not typer.confirm(question, err=True):
        raise InputError("Nothing was saved: place the wrong mark yourself with --box.")
    with replacing(file) as scratch:
        scratch.write_text(profile.model_dump_json(indent=2), "utf-8")
    results.print(f"Saved {file}.", soft_wrap=True)
    if problems := profile.problems():
        notes.print("It will do for replay, but fails its check:", *problems, sep="\n  ")


def _boxes(texts: list[str], depths: int) -> dict[str, list[Box]]:
    boxes: dict[str, list[Box]] = {}
    for text in texts:
        part, _, place = text.partition("=")
        require_one_of("part", part, (*_OF_A_DEPTH, *_ASKS))
        boxes.setdefault(part, []).append(parse_box(place))
    for part, given in boxes.items():
        if len(given) not in (1, depths if part in _OF_A_DEPTH else 1):
            raise InputError(f"--box {part} is given {len(given)} times: give one, or one a depth.")
    return boxes


@profile_app.command()
def show(file: _File = None, state: StateOption = DEFAULT_STATE, json: JsonOption = False) -> None:
    """Print a profile, and draw every pixel that it holds."""
    from sonocue.cli.marks import describe

    profile = _read(file, state)
    if json:
        print_json(profile.model_dump(mode="json"))
    else:
        describe(profile, results, marks=True)


@profile_app.command()
def check(
    file: _File = None,
    video: Annotated[
        str | None,
        typer.Option(metavar="CLIP", help="Live scanning to try it on, or the word grabber."),
    ] = None,
    grabber: GrabberOption = None,
    state: StateOption = DEFAULT_STATE,
    json: JsonOption = False,
) -> None:
    """Say whether a profile can be trusted with a live scanner. It exits with 1 if not."""
    from sonocue.cli.footage import Footage
    from sonocue.screen.verify import tally

    profile = _read(file, state)
    problems, lines, figures = profile.problems(), [], {}
    if video:
        with Footage(grabber, profile.screen) as footage:
            counts = tally(profile, footage.frames(video))
        passed = counts.passed.total()
        figures = {"frames": counts.frames, "passed": passed, "images_per_s": counts.images_per_s}
        lines = [f"{n} frames passed at {size[1]:g} mm." for size, n in counts.passed.items()]
        lines += [f"{counts.images_per_s:.0f} new images a second."]
        if not counts.mostly_passed:
            problems += [
                f"{n} of {counts.frames} frames: {why}" for why, n in counts.refused.items()
            ]
    if json:
        print_json({"ok": not problems, "problems": problems, **figures})
    else:
        verdict = "The profile fails its check." if problems else "The profile passes its check."
        results.print(*lines, *problems, verdict, sep="\n", soft_wrap=True)
    if problems:
        raise typer.Exit(1)


def _read(file: Path | None, state: Path) -> Profile:
    from sonocue.screen.profile import read_profile

    return read_profile(file or own_profile(state))
