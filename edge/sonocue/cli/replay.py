"""`sonocue replay`."""

import json as json_module
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress

from sonocue.cli.console import BundleOption, notes, results
from sonocue.cli.screen import parse_box, parse_marker, parse_size
from sonocue.device.files import require_new
from sonocue.errors import InputError

if TYPE_CHECKING:
    from sonocue.capture.recording import Recording
    from sonocue.screen.profile import Profile
    from sonocue.snapshot import Snapshot


def replay(
    file: Annotated[Path, typer.Argument(help="MP4, MOV, AVI, DICOM, an image or a folder.")],
    side: Annotated[str, typer.Option(help="The side of the neck: right or left.")],
    target: Annotated[str, typer.Option(help="The view to guide to, such as sax_cca.")],
    profile: Annotated[Path | None, typer.Option(help="The scanner's profile.")] = None,
    marker: Annotated[
        str | None, typer.Option(help="With no profile: the marker's side, left or right.")
    ] = None,
    size_mm: Annotated[
        str | None, typer.Option(metavar="WxD", help="With no profile: the image's size, as 38x40.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="L,T,W,H", help="The image's pixels, if it is not found.")
    ] = None,
    fps: Annotated[
        float, typer.Option(min=3, max=240, help="For a folder, or a file that states no times.")
    ] = 30,
    out: Annotated[
        Path | None, typer.Option(metavar="MP4", help="Write the crop with the ring beside it.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --out replace a file.")] = False,
    bundle: BundleOption = None,
    json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a frame.")] = False,
) -> None:
    """Run a recording through the whole pipeline, and say what the collar would have shown."""
    from sonocue.bundle.archive import open_bundle
    from sonocue.capture.recording import open_recording
    from sonocue.guide import Guide
    from sonocue.replay.copy import ringed_copy
    from sonocue.replay.play import play

    if out:
        require_new(out, force)
        if out.suffix.lower() != ".mp4" or out.resolve() == file.resolve():
            raise InputError(f"Cannot write the copy to {out}: name another file, ending in .mp4.")
    if not fps >= 3:
        raise InputError("--fps is not a number: give the frames in a second.")
    opened = open_bundle(bundle)
    opened.manifest.protocol.require(side, [target])
    recording = open_recording(file, fps)
    known = _screen(recording, profile, marker, size_mm, region)
    snapshots = play(Guide(opened), recording, known, side, target)
    with ringed_copy(out) if out else nullcontext(lambda _: None) as add:

        def copied(now: Snapshot) -> Snapshot:
            add(now)
            return now

        states = _report(map(copied, snapshots), recording.count, json)
    notes.print(_summary(states, known, surveyed=profile is None))


def _screen(
    recording: Recording, path: Path | None, marker: str | None, size: str | None, box: str | None
) -> Profile | None:
    from sonocue.replay.play import survey
    from sonocue.screen.profile import read_profile

    if path and (marker or size or box):
        raise InputError("A profile has the marker, size and region: give it or them, not both.")
    if path:
        return read_profile(path)
    if not marker or not size:
        raise InputError(
            "The marker's side and the scale are never guessed: "
            "give --profile, or both --marker left|right and --size-mm WIDTHxDEPTH."
        )
    return survey(
        recording, parse_marker(marker), parse_size(size), parse_box(box) if box else None
    )


def _report(snapshots: Iterable[Snapshot], count: int, json: bool) -> Counter[str]:
    """Each frame as JSON, or else each change in words."""
    from sonocue.guidance.wording import headline

    states, last = Counter[str](), None
    # Lines on a terminal are progress enough.
    hidden = results.is_terminal or not notes.is_terminal
    with Progress(console=notes, transient=True, redirect_stdout=False, disable=hidden) as progress:
        for now in progress.track(snapshots, count, description="Frames"):
            advice = now.advice
            states[advice.state] += 1
            if json:
                cue = asdict(advice.cue) if advice.cue else None
                line = {"t": round(now.t, 4), "state": advice.state, "reason": advice.reason}
                print(json_module.dumps({**line, "cue": cue}))
            elif advice != last:
                detail = f"size {advice.cue.size}" if advice.cue else advice.reason
                print(f"{now.t:7.2f} s  {headline(advice)}: {detail}")
            last = advice
    return states


def _summary(states: Counter[str], known: Profile | None, surveyed: bool) -> str:
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    lines = [f"Frames: {counts}."]
    if known and surveyed:
        lines += [f"The image was taken to be at {known.depths[0].image} (see --region)."]
    if known and known.problems():
        lines += [
            "Without a profile that passes its check, a cine loop or a flip can pass as live."
        ]
    return "\n".join(lines)
